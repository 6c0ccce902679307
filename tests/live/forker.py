"""Runs pytest on one line of input and kills it on the next. Forking saves importing openai 20 times."""

import os
import signal
import sys

import openai  # noqa: F401
import pytest
import vcr.cassette  # noqa: F401

import searchbench.runs.trial  # noqa: F401

while sys.stdin.readline():
    if (pid := os.fork()) == 0:
        os.dup2(2, 1)
        os._exit(pytest.main(sys.argv[1:]))
    sys.stdin.readline()
    os.kill(pid, signal.SIGKILL)
    print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
