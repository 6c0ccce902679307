"""Run Python as a process of its own, and take what it used from the system."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]

_INHERITED = ("PATH", "LANG", "LC_ALL", "TMPDIR")
"""No more, so that no real key, address or proxy can reach a measurement."""


class Unmeasured(Exception):
    """A run failed or did other work than it should, so its figures mean nothing."""


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    """User and system, in all threads."""
    megabytes: float
    """Resident, at the peak."""
    output: str


def python(*arguments: str, folder: Path, env: Mapping[str, str]) -> Usage:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    env = {**inherited, "HOME": str(folder), "PYTHONPATH": str(ROOT), **env}
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        ) as child:
            _, status, used = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - started
        log.seek(0)
        output = log.read().decode(errors="replace")
    if child.returncode:
        raise Unmeasured(f"`python {' '.join(arguments)}` ended with {child.returncode}:\n{output[-3000:]}")
    peak_bytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(seconds, used.ru_utime + used.ru_stime, peak_bytes / 1e6, output)
