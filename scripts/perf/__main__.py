"""Measure the lines that are asked for, print the table, and fail if a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from scripts.perf.lines import LINES, Figure
from scripts.perf.process import Unmeasured

_ROW = "{:8}{:52}{:16}{:>10}  {:9}{}"


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m scripts.perf",
        epilog="lines:\n" + "\n".join(f"  {name:8}{line.__doc__}" for name, line in LINES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("lines", nargs="*", metavar="LINE", help="the lines to measure; by default, all")
    names = parser.parse_args().lines or list(LINES)
    if unknown := [name for name in names if name not in LINES]:
        parser.error(f"there is no line called {unknown[0]}; choose from {', '.join(LINES)}")
    print(_ROW.format("Line", "Measure", "Target", "Measured", "", "").rstrip(), flush=True)
    return 0 if all([_measure(name) for name in names]) else 1  # noqa: C419 (a miss must not stop the rest)


def _measure(name: str) -> bool:
    """Print the line's figures, and return whether all are met."""
    try:
        with tempfile.TemporaryDirectory(prefix="searchbench-perf-") as folder:
            figures = list(LINES[name](Path(folder)))
    except Unmeasured as error:
        print(f"{name:8}NOT MEASURED. {error}", flush=True)
        return False
    for figure in figures:
        print(_row(name, figure), flush=True)
    return all(figure.met for figure in figures)


def _row(name: str, figure: Figure) -> str:
    target, measured = f"{figure.bound} {figure.target:g}{figure.unit}", f"{figure.measured:.4g}{figure.unit}"
    return _ROW.format(name, figure.name, target, measured, "met" if figure.met else "NOT MET", figure.detail)


if __name__ == "__main__":
    sys.exit(main())
