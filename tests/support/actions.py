"""Runs a GitHub workflow's own commands as a runner would: each time in a new clone, which is then dropped.

Steps that use an action, and the installation, are only noted. All that lasts is what a step pushes.
"""

import contextlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from support import program

_GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_PYTEST = """\
import http.client, json, os, sys
connection = http.client.HTTPConnection("{address}")
connection.request("POST", "/", json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ)]))
status, output = json.load(connection.getresponse())
print(output)
sys.exit(status)
"""
"""Stands for `pytest`, and has it forked from a process that has done the imports."""
_TOKEN = re.compile(r"'[^']*'|(\w+)\(\)|([a-z][\w.]*)|&&|\|\||!(?!=)", re.IGNORECASE)


def git(folder, *args):
    command = [
        program("git", "install git"),
        "-c",
        "user.name=A",
        "-c",
        "user.email=a@example.invalid",
        *args,
    ]
    return subprocess.check_output(command, cwd=folder, env=os.environ | _GIT, text=True)


@dataclass
class Job:
    workspace: Path
    temp: Path
    context: dict
    """The values of expressions, by their dotted names."""
    failed: bool = False
    log: str = ""
    used: list = field(default_factory=list)
    """The actions that would have run."""

    @property
    def summary(self):
        return (self.temp / "summary").read_text(encoding="utf-8")

    def value(self, expression):
        def python(token):
            if token[1]:
                return repr({"always": True, "cancelled": False}[token[1]])
            if token[2]:
                return repr(self.context.get(token[2], ""))
            return {"&&": " and ", "||": " or ", "!": " not "}.get(token[0], token[0])

        return eval(_TOKEN.sub(python, expression.removeprefix("${{").removesuffix("}}")).strip())

    def expand(self, variables):
        return {
            name: re.sub(r"\$\{\{.*?}}", lambda found: str(self.value(found[0])), text)
            for name, text in variables.items()
        }

    def allows(self, step):
        condition = step.get("if", "'yes'")
        return self.value(condition) and (not self.failed or "()" in condition)


class Repository:
    def __init__(self, folder, root, serve, forker):
        """Commit the folder, and push it to a new remote under `root`."""
        self.folder, self.root, self.remote = folder, root, root / "remote.git"
        git(root, "init", "--quiet", "--bare", "--initial-branch=main", self.remote)
        git(folder, "init", "--quiet", "--initial-branch=main")
        self.push()
        self._forker, self._server = forker, serve(self._pytest)
        (root / "forked.py").write_text(_PYTEST.format(address=self._server.url.removeprefix("http://")))

    def push(self):
        git(self.folder, "add", "--all")
        git(self.folder, "commit", "--quiet", "--message=Change")
        git(self.folder, "push", "--quiet", self.remote, "main")

    def run(self, workflow, *, day="2027-01-04", context=None, env=None):
        """Run the workflow's first job. `env` is the runner's own, such as the addresses of servers."""
        home = Path(tempfile.mkdtemp(dir=self.root))
        job = Job(home / "work", home / "temp", dict(context or {}))
        git(home, "clone", "--quiet", "--depth=1", self.remote.as_uri(), job.workspace)
        job.temp.mkdir()
        forked = shlex.join([sys.executable, "-IS", str(self.root / "forked.py")])
        for name, script in {"date": f"echo {day}", "pytest": f'exec {forked} "$@"'}.items():
            (job.temp / name).write_text(f"#!/bin/sh\n{script}\n")
            (job.temp / name).chmod(0o755)
        files = {"GITHUB_ENV": job.temp / "env", "GITHUB_STEP_SUMMARY": job.temp / "summary"}
        for path in files.values():
            path.touch()
        path = os.pathsep.join([str(job.temp), str(Path(sys.executable).parent), os.environ["PATH"]])
        runner = os.environ | _GIT | (env or {}) | files | {"PATH": path, "RUNNER_TEMP": job.temp}
        document = yaml.safe_load((job.workspace / f".github/workflows/{workflow}").read_bytes())
        first = next(iter(document["jobs"].values()))
        for step in first["steps"] if job.allows(first) else ():
            exported = dict(line.split("=", 1) for line in files["GITHUB_ENV"].read_text().splitlines())
            variables = job.expand(document.get("env", {})) | exported
            job.context |= {f"env.{name}": value for name, value in variables.items()}
            outcome = _step(job, step, runner | variables) if job.allows(step) else "skipped"
            job.context[f"steps.{step.get('id')}.outcome"] = outcome
            job.failed |= outcome == "failure" and not step.get("continue-on-error")
        return job

    def _pytest(self, seen):
        args, folder, env = seen.json
        with contextlib.chdir(folder):
            self._forker.start(*args, env=env)
        return [self._forker.wait(), self._forker.output]


def _step(job, step, env):
    if "uses" in step or step["run"].startswith("pip install"):
        job.used.append(step.get("uses", "pip").partition("@")[0])
        return "success"
    result = subprocess.run(
        [program("bash", "install bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=job.workspace,
        env=env | job.expand(step.get("env", {})),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    job.log += result.stdout
    return "failure" if result.returncode else "success"
