"""Run as `python -m scripts.simulate`. It is seeded, prints Markdown, and exits 1 if a target is missed."""

import argparse
import sys
from collections.abc import Sequence

import numpy as np

from scripts.simulate import boards, decisions

PARTS = {"boards": boards.simulate, "decisions": decisions.simulate}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies the number of boards")
    parser.add_argument("--only", choices=PARTS)
    options, missed = parser.parse_args(arguments), []
    for name in [options.only] if options.only else PARTS:
        paragraphs, misses = PARTS[name](np.random.default_rng(boards.SEED), options.effort)
        print(*paragraphs, sep="\n\n", end="\n\n", flush=True)
        missed += misses
    print("\n".join(f"MISSED: {miss}" for miss in missed) or "Every target is met within simulation error.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
