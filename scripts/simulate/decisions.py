"""The decisions that people take from a board: races, repeated looks, the best of many, and two rows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from statistics import fmean

import numpy as np
from numpy.random import Generator
from scipy import stats

from scripts.simulate import users
from scripts.simulate.boards import SCALE, SIMULATION_ERROR, table
from scripts.simulate.users import Draw, Rows, failing, graded, right_or_wrong
from searchbench.stats import Pair, compare_pairs, holdout
from searchbench.stats.looks import Looks

PUBLISHED = (
    *(0.465, 0.454, 0.442, 0.433, 0.411, 0.411, 0.406, 0.386, 0.381, 0.380),
    *(0.378, 0.347, 0.307, 0.304, 0.280, 0.266, 0.241, 0.145, 0.004),
)
"""The search-only F1 means of OpenBenchmarks' company board."""
SAVINGS = {45: 0.15, 300: 0.55, 1000: 0.8}
EQUAL = {
    "right or wrong": right_or_wrong(0.5, 0.5),
    "graded": graded(0.45, 0.45),
    "one fails on 5%": failing(0.05, 0.1),
}
_SETTINGS = 60
"""About how many rates are checked, which share the chance of a false alarm."""


@dataclass(frozen=True)
class Line:
    measure: str
    target: float
    is_ceiling: bool
    settings: Mapping[str, list[float]]
    """Each setting's outcome on each of its boards."""

    @property
    def worst(self) -> str:
        return (max if self.is_ceiling else min)(self.settings, key=lambda name: fmean(self.settings[name]))

    @property
    def is_missed(self) -> bool:
        """Whether the worst setting misses the target by more than simulation error."""
        values = np.array(self.settings[self.worst])
        excess = (values.mean() - self.target) * (1 if self.is_ceiling else -1)
        return bool(excess > stats.norm.isf(SIMULATION_ERROR / _SETTINGS) * values.std() / len(values) ** 0.5)

    @property
    def cells(self) -> list[str]:
        means = [fmean(values) for values in self.settings.values()]
        figure = f"{fmean(means):.1%}"
        if len(means) > 1:
            figure += f" ({fmean(self.settings[self.worst]):.1%}: {self.worst})"
        return [self.measure, f"at {'most' if self.is_ceiling else 'least'} {self.target:.0%}", figure]


def _lines(rng: Generator, effort: float) -> Iterator[Line]:
    def repeat(boards: int, outcome: Callable[[Rows], float], draw: Draw, questions: int) -> list[float]:
        return [outcome(draw(rng, questions)) for _ in range(max(2, round(boards * effort)))]

    def false_winners(measure: str, use: Callable[[Rows], list[str]], questions: int) -> Line:
        found = {
            name: repeat(4000, lambda r: len(use(r)) == 1, each, questions) for name, each in EQUAL.items()
        }
        return Line(f"A false winner among equal rows: {measure}", 0.05, True, found)

    lost = {}
    for questions, target in SAVINGS.items():
        races = [users.race(graded(*PUBLISHED)(rng, questions)) for _ in range(max(2, round(250 * effort)))]
        lost[f"{questions:,} questions"] = [float("0" not in left) for left, _ in races]
        saved = {"": [share for _, share in races]}
        yield Line(
            f"Cases saved by a race of the 19 published rows, at {questions:,} questions",
            target,
            False,
            saved,
        )
    yield Line("The true best is dropped in those races", 0.01, True, lost)
    yield false_winners("in a race of 300 questions", lambda rows: users.race(rows)[0], 300)
    yield false_winners(
        "following our advice, from 45 questions", partial(users.follow_advice, questions=45), 2000
    )
    yield false_winners("over 30 raises of the cap", partial(users.look_often, times=30, capped=True), 300)
    yield false_winners(
        "over 10 raises of `--sample`", partial(users.look_often, times=10, capped=False), 300
    )
    rare = {
        f"{rate:.0%} of {questions}": repeat(2000, _has_winner, failing(rate, noise), questions)
        for (rate, noise), questions in product([(0.03, 0.02), (0.05, 0.1), (0.1, 0.2)], (20, 45, 100, 300))
    }
    yield Line("A false winner among equal rows: with rare failures, at one look", 0.05, True, rare)
    named = repeat(500, lambda rows: _at_one_look(rows) == ["0"], graded(0.48, *[0.4] * 18), 150)
    yield Line("One of 19 rows, 0.08 ahead on 150 questions, is named", 0.65, False, {"": named})
    leads = {
        "right or wrong, 100 questions": (right_or_wrong(0.55, 0.45), 100),
        "graded, 100 questions": (graded(0.5, 0.45), 100),
        "right or wrong, 400 questions": (right_or_wrong(0.5, 0.45), 400),
    }
    power = {name: repeat(3000, _power_lost, *lead) for name, lead in leads.items()}
    yield Line("Power for two rows at one look, below the t-test's at 0.05", 0.05, True, power)
    pairs = {str(n): repeat(1000, _names_a_pair, right_or_wrong(0.6, 0.4, *[0.6] * 12), n) for n in (40, 300)}
    pairs = {f"{questions} questions": values for questions, values in pairs.items()}
    yield Line("A pair is recommended that is no better than the best row", 0.05, True, pairs)
    alarms = repeat(1000, _raises_an_alarm, graded(*[0.5] * 30), 100)
    yield Line("`--baseline` fails on five unchanged boards of three rows", 0.05, True, {"": alarms})


def _at_one_look(rows: Rows) -> list[str]:
    questions = len(rows["0"])
    return users.contest(rows, questions, Looks().then(questions)).contenders


def _has_winner(rows: Rows) -> bool:
    return len(_at_one_look(rows)) == 1


def _power_lost(rows: Rows) -> float:
    gaps = np.subtract(rows["0"], rows["1"])
    by_t = gaps.mean() / gaps.std(ddof=1) * len(gaps) ** 0.5 > stats.t.isf(0.025, len(gaps) - 1)
    return float(by_t) - (_at_one_look(rows) == ["0"])


def _names_a_pair(rows: Rows) -> bool:
    """Take two single rows, then six merges and six fallbacks that are each just as good as the first row."""
    values = list(rows.values())
    choosing, looks = [n % 2 == 0 for n in range(len(values[0]))], Looks().then(len(values[0]))
    kinds = [dict(enumerate(kind)) for kind in (values[2:8], values[8:])]
    chosen = (kind[holdout.choose(kind, choosing)[0]] for kind in kinds)
    return any(holdout.beats_every_row(each, values[:2], choosing, SCALE, looks) for each in chosen)


def _raises_an_alarm(rows: Rows) -> bool:
    values = list(rows.values())
    pairs = [
        Pair("now", "then", now, then, SCALE) for now, then in zip(values[::2], values[1::2], strict=True)
    ]
    return any(comparison.verdict == "worse" for comparison in compare_pairs(pairs))


def simulate(rng: Generator, effort: float) -> tuple[list[str], list[str]]:
    """Return paragraphs of Markdown, and the targets that were missed."""
    lines = list(_lines(rng, effort))
    header = ["Measure", "Target", "Over its settings (and in the worst)"]
    return [table(header, (line.cells for line in lines))], [
        ": ".join(each.cells) for each in lines if each.is_missed
    ]
