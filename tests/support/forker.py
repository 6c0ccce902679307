"""Start pytest many times from one process, which saves importing the package each time.

For each line of input, a JSON object with `args`, `cwd` and `env`, it prints the child's id and status.
"""

import gc
import importlib
import json
import os
import socket
import sys
from pathlib import Path

import pytest

import searchbench.execution.session
import searchbench.execution.trial
import searchbench.plugin.controller
from searchbench.report.render import html

NO_DNS = Path("no-dns")
"""While this file exists, no name can be looked up."""


def getaddrinfo(host, *args, real=socket.getaddrinfo, **kwargs):
    if NO_DNS.exists() or host not in ("localhost", b"localhost", "127.0.0.1"):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")
    return real("127.0.0.1", *args, **kwargs)


async def no_browser():
    """No page of these runs needs Chromium, and launching it would take most of their time."""


for module in ("httpcore", "jinja2", "pytest_asyncio", "scipy.special", "trafilatura", "vcr.cassette"):
    importlib.import_module(module)
for path in Path(html.__file__).parent.glob("*.jinja"):
    html.templates().get_template(path.name)
gc.freeze()
socket.getaddrinfo = getaddrinfo
searchbench.execution.session._try_browser = no_browser

for line in sys.stdin:
    order = json.loads(line)
    if (pid := os.fork()) == 0:
        os.chdir(order["cwd"])
        os.environ.clear()
        os.environ.update(order["env"], PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
        log = os.open("pytest.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        os.dup2(log, 1)
        os.dup2(log, 2)
        status = pytest.main(order["args"])
        sys.stdout.flush()
        os._exit(status)
    print(pid, flush=True)
    print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
