"""What a live session says while it runs, on a terminal and through a pipe."""

import contextlib
import os
import re
import subprocess
import sys
import threading

import pytest
from support.server import Send
from support.world import LIVE, companies

ROWS = ("--vendors", "exa_auto,tavily_basic", "-m", "search_only", "--trials", "1", "--no-controls")


def screen(stream):
    """The lines that a tall terminal would show after this stream."""
    lines, row, column, saved = [""], 0, 0, None
    for token in re.findall(r"\x1b\[[\d;]*[A-Za-z]|\x1b.|.", stream, re.DOTALL):
        match token:
            case "\r":
                column = 0
            case "\n" | "\x1bD" | "\x1b[B":
                row += 1
                lines += [""] * (row == len(lines))
            case "\x1b[A":
                row -= 1
            case "\x1b7":
                saved = row, column
            case "\x1b8":
                row, column = saved
            case "\x1b[K":
                lines[row] = lines[row][:column]
            case "\x1b[J":
                lines[row:] = [lines[row][:column]]
            case _ if len(token) == 1:
                lines[row] = lines[row][:column].ljust(column) + token + lines[row][column + 1 :]
                column += 1
    return [line.rstrip() for line in lines]


def break_tavily_on(world, *numbers):
    tavily = world.tavily
    world.tavily = lambda seen: Send({}, 400) if seen.json["query"][-1] in numbers else tavily(seen)


def test_a_terminal_has_one_live_line_below_pytests_own_and_none_at_the_end(suite, world):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    break_tavily_on(world, "1")
    model, seen_it = world.model, threading.Event()

    def last_question_waits(seen):
        if seen.json["input"][0]["content"].endswith("3"):
            seen_it.wait(60)
        return model(seen)

    world.model = last_question_waits
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command = [sys.executable, "-m", "pytest", suite.dataset(companies(3)), *ROWS, *LIVE, "--max-spend", "50"]
    environ = (
        {k: v for k, v in os.environ.items() if k not in ("CI", "COLUMNS")} | world.env | {"TERM": "xterm"}
    )
    stream, midway = "", None
    with subprocess.Popen(command, cwd=suite.path, env=environ, stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(65536):
                stream += chunk.decode(errors="replace")
                if not midway and (drawn := re.match(r".*4/6 cases.*?\x1b8", stream, re.DOTALL)):
                    midway, spent = screen(drawn[0]), world.bill
                    seen_it.set()

    assert midway, stream
    assert re.fullmatch(r"benchmarks/test_companies.py [.F]{4}", midway[-2])
    assert re.fullmatch(
        r"4/6 cases, \$(\S+) of \$50.00, about \d+ s left, errors: tavily_basic 1", midway[-1]
    )
    assert float(midway[-1].split()[2][1:]) == pytest.approx(spent, abs=0.006)
    assert sum("/6 cases" in line for line in midway) == 1
    final = screen(stream)
    assert not any("/6 cases" in line or " left" in line for line in final)
    assert any(re.fullmatch(r"benchmarks/test_companies.py [.F]{6} +\[100%\]", line) for line in final)


def test_a_pipe_gets_a_plain_line_and_not_one_for_each_case(suite, world):
    flags = (suite.dataset(companies(4)), *ROWS, *LIVE, "-q", "--no-header")

    result = suite.process(*flags, env=world.env | {"TERM": "xterm"})

    assert result.ret == 0, result
    assert "\x1b" not in result.out
    lines = [line for line in result.out.splitlines() if "/8 cases" in line]
    assert 1 <= len(lines) < 7
    assert re.fullmatch(r"searchbench: 1/8 cases, \$\S+ of \$10.00, about \d+ \w+ left, no errors", lines[0])


def test_plain_lines_count_dollars_and_errors_by_row_and_a_replay_has_none(suite, world, monkeypatch):
    monkeypatch.setattr("searchbench.plugin.progress._PLAIN_SECONDS", 0)
    break_tavily_on(world, "1", "2")
    flags = (*ROWS, *LIVE, "--concurrency", "1", "--max-spend=99")

    result = suite.pytest(suite.dataset(companies(3)), *flags, env=world.env)

    lines = [line for line in result.out.splitlines() if "/6 cases" in line]
    assert [line.split()[1] for line in lines] == [f"{n}/6" for n in range(1, 6)]
    assert lines[0].startswith("searchbench: 1/6 cases, $0.025 of $99.00")
    assert lines[-1].endswith("errors: tavily_basic 2")
    assert "/6 cases" not in suite.pytest(*ROWS).out
