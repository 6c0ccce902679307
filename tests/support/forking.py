"""Runs of pytest that a test can kill or suspend, each forked from one process."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
from pathlib import Path


class Forker:
    def __init__(self):
        self.folder = self.pid = None
        command = [sys.executable, "-P", "-Wignore", Path(__file__).with_name("forker.py")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self._process = subprocess.Popen(command, start_new_session=True, **pipes)

    def start(self, *args, env):
        plugins = [
            "-p",
            "asyncio",
            "-p",
            "no:cacheprovider",
            "-W",
            "ignore::pytest.PytestAssertRewriteWarning",
        ]
        self.folder = Path.cwd()
        order = {"args": [*plugins, *args], "cwd": str(self.folder), "env": os.environ | env}
        self._process.stdin.write(json.dumps(order).encode() + b"\n")
        self.pid = int(self._process.stdout.readline())

    def wait(self, seconds=300):
        """Return the run's exit status, or None if it is still going."""
        if not select.select([self._process.stdout], [], [], seconds)[0]:
            return None
        self.pid = None
        return int(self._process.stdout.readline())

    def signal(self, number):
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, number)

    @property
    def output(self):
        return (self.folder / "pytest.log").read_text()

    def end_run(self):
        if self.pid:
            self.signal(signal.SIGKILL)
            self.wait()

    def close(self):
        self._process.communicate()
