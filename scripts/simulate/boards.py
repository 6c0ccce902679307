"""One look at a board: false winners, the coverage of intervals, and power."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import stats

from searchbench.stats import Comparison, Composite, Scores, compare_rows, interval, mean
from searchbench.stats.looks import Looks

Floats: TypeAlias = NDArray[np.float64]

SEED = 1
SCALE = (0.0, 1.0)
LEVELS = (0.1, 0.5, 0.8, 0.95)
QUESTIONS = (20, 45, 100, 250)
BOARDS = {2: 1000, 5: 150, 19: 30}  # by rows; a board of 19 rows has 171 pairs
LEAD = (0.6, 0.45)  # the levels of two rows that truly differ
QUESTIONS_FOR_TRUTH = 400_000
MAX_FALSE_WINNERS = 0.05
MIN_COVERAGE = 0.93

# A rate misses its target if one that met it would look as bad less often than this, over all checks.
SIMULATION_ERROR = 0.05


def right_or_wrong(rng: Generator, chance: Floats, trials: int) -> Scores:
    return list(rng.binomial(trials, chance) / trials)


def f1(rng: Generator, chance: Floats) -> Scores:
    """Draw F1 scores: gold sets of 2 to 15, more wrong names on harder questions, and 3% failed runs."""
    gold = rng.integers(2, 16, len(chance))
    found = rng.binomial(gold, chance)
    returned = found + rng.poisson(3 * (1 - chance))
    return list(2 * found / (gold + returned) * (rng.random(len(chance)) > 0.03))


def composite(rng: Generator, chance: Floats) -> Scores:
    """Draw the citations composite, with gaps from blocked pages and from declined hard questions."""
    declined = rng.random(len(chance)) < 0.05 + 0.2 * (1 - chance)
    blocked = rng.random(len(chance)) < 0.1
    claims = rng.integers(1, 13, len(chance))
    relevance = np.where(declined | blocked, np.nan, rng.binomial(10, chance) / 10)
    quality = np.where(declined, 1.0, rng.binomial(1, chance))
    groundedness = np.where(declined, np.nan, rng.binomial(claims, chance) / claims)
    return Composite([list(relevance), list(quality), list(groundedness)], [0.4, 0.3, 0.3])


KINDS: dict[str, Callable[[Generator, Floats], Scores]] = {
    "right or wrong, 1 trial": partial(right_or_wrong, trials=1),
    "right or wrong, 3 trials": partial(right_or_wrong, trials=3),
    "F1": f1,
    "composite": composite,
}


def draw_rows(rng: Generator, kind: str, levels: Sequence[float], questions: int) -> dict[str, Scores]:
    """Draw one row for each level, which is its mean chance of success over all possible questions.

    Questions range from easy to hard. A row finds 70% of them as hard as the other rows do.
    """
    common = rng.random(questions)
    rows = {}
    for index, level in enumerate(levels):
        ease = np.where(rng.random(questions) < 0.7, common, rng.random(questions))
        # A Beta(a, 1) or Beta(1, b) quantile, whichever has its weight at the nearer end.
        chance = ease ** (1 / level - 1) if level <= 0.5 else 1 - (1 - ease) ** (level / (1 - level))
        rows[str(index)] = KINDS[kind](rng, chance)
    return rows


@cache
def true_mean(kind: str, level: float) -> float:
    """Return the mean over so many questions that its error is small beside any interval's width."""
    truth = mean(draw_rows(np.random.default_rng(SEED), kind, [level], QUESTIONS_FOR_TRUTH)["0"])
    assert truth is not None
    return truth


@dataclass
class Rate:
    """How often something happened in independent tries."""

    hits: int = 0
    tries: int = 0

    def add(self, hit: bool) -> None:
        self.hits += hit
        self.tries += 1

    @property
    def share(self) -> float:
        return self.hits / self.tries

    def __str__(self) -> str:
        return f"{self.share:.1%}" if self.tries else "n/a"


def pooled(rates: Iterable[Rate]) -> Rate:
    hits, tries = zip(*((rate.hits, rate.tries) for rate in rates), strict=True)
    return Rate(sum(hits), sum(tries))


def covers(limits: tuple[float, float] | None, truth: float) -> bool:
    return limits is not None and limits[0] <= truth <= limits[1]


def has_winner(comparisons: Iterable[Comparison]) -> bool:
    return any(comparison.verdict in ("better", "worse") for comparison in comparisons)


@dataclass(frozen=True)
class Setting:
    """The results for equal rows of one kind, level and number of questions."""

    kind: str
    level: float
    questions: int
    false_winners: dict[int, Rate]
    """The rate of boards with a false winner, by the number of rows."""
    mean_covered: Rate
    mean_covered_by_t: Rate
    difference_covered: Rate


def simulate_equal_rows(rng: Generator, kind: str, level: float, questions: int, effort: float) -> Setting:
    setting = Setting(kind, level, questions, {rows: Rate() for rows in BOARDS}, Rate(), Rate(), Rate())
    truth = true_mean(kind, level)
    t = stats.t.ppf(0.975, questions - 1)
    for rows, boards in BOARDS.items():
        for _ in range(max(1, round(boards * effort))):
            board = draw_rows(rng, kind, [level] * rows, questions)
            comparisons = compare_rows(board, SCALE, looks=Looks().then(questions))
            setting.false_winners[rows].add(has_winner(comparisons))
            # One interval of each sort from a board, since its rows share questions.
            setting.mean_covered.add(covers(interval(board["0"], SCALE), truth))
            if not isinstance(board["0"], Composite):
                scores = np.array(board["0"])
                reach = t * scores.std(ddof=1) / questions**0.5
                setting.mean_covered_by_t.add(bool(abs(scores.mean() - truth) <= reach))
            setting.difference_covered.add(covers(comparisons[0].ci95, 0))
    return setting


@dataclass(frozen=True)
class Lead:
    """The results for two rows of which the first is truly better."""

    kind: str
    questions: int
    difference: float
    found: Rate
    found_by_t_test: Rate
    covered: Rate


def simulate_lead(rng: Generator, kind: str, questions: int, effort: float) -> Lead:
    truth = true_mean(kind, LEAD[0]) - true_mean(kind, LEAD[1])
    lead = Lead(kind, questions, truth, Rate(), Rate(), Rate())
    plain = []
    for _ in range(max(1, round(BOARDS[2] * effort))):
        board = draw_rows(rng, kind, LEAD, questions)
        [comparison] = compare_rows(board, SCALE, looks=Looks().then(questions))
        lead.found.add(comparison.verdict == "better")
        lead.covered.add(covers(comparison.ci95, truth))
        if not isinstance(board["0"], Composite):
            plain.append(list(board.values()))
    if plain:
        test = stats.ttest_rel(*np.array(plain).swapaxes(0, 1), axis=1)
        for won in (test.pvalue <= 0.05) & (test.statistic > 0):
            lead.found_by_t_test.add(bool(won))
    return lead


def misses(settings: Sequence[Setting], leads: Sequence[Lead]) -> list[str]:
    """Describe each rate that misses its target, in one setting or pooled, where a smaller fault shows."""
    winners: dict[str, Rate] = {}
    coverage: dict[str, Rate] = {}
    for s in settings:
        where = f"{s.kind}, level {s.level}, {s.questions} questions"
        winners |= {f"{where}, {rows} rows": rate for rows, rate in s.false_winners.items()}
        coverage |= {f"{where}, mean": s.mean_covered, f"{where}, difference": s.difference_covered}
    for kind, rows in product(KINDS, BOARDS):
        winners[f"{kind}, {rows} rows"] = pooled(s.false_winners[rows] for s in settings if s.kind == kind)
    coverage |= {f"{lead.kind}, {lead.questions} questions, real difference": lead.covered for lead in leads}

    unlikely = SIMULATION_ERROR / (len(winners) + len(coverage))
    return [
        f"false winners on {rate} of boards: {where}"
        for where, rate in winners.items()
        if stats.binom.sf(rate.hits - 1, rate.tries, MAX_FALSE_WINNERS) < unlikely
    ] + [
        f"coverage of {rate}: {where}"
        for where, rate in coverage.items()
        if stats.binom.cdf(rate.hits, rate.tries, MIN_COVERAGE) < unlikely
    ]


def table(header: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in [header, ["---"] * len(header), *lines])


def with_worst(rates: Sequence[Rate], worst: Callable[[Iterable[float]], float]) -> str:
    """Format the pooled rate, and the worst one if there are enough tries for it to be meaningful."""
    if rates[0].tries < 1000:
        return str(pooled(rates))
    return f"{pooled(rates)} ({worst(rate.share for rate in rates):.1%})"


def summary(settings: Sequence[Setting], leads: Sequence[Lead]) -> Iterator[str]:
    by_kind = {kind: [s for s in settings if s.kind == kind] for kind in KINDS}
    yield "Boards of equal rows with a false winner in any pair, over all settings (and in the worst):"
    yield table(
        ["Scores", *(f"{rows} rows" for rows in BOARDS)],
        (
            [kind, *(with_worst([s.false_winners[rows] for s in group], max) for rows in BOARDS)]
            for kind, group in by_kind.items()
        ),
    )
    yield "Coverage of 95% intervals, over all settings (and in the worst one):"
    yield table(
        ["Scores", "A row's mean", "The same by plain t", "No difference", "A real difference"],
        (
            [
                kind,
                with_worst([s.mean_covered for s in group], min),
                with_worst([s.mean_covered_by_t for s in group], min),
                with_worst([s.difference_covered for s in group], min),
                with_worst([lead.covered for lead in leads if lead.kind == kind], min),
            ]
            for kind, group in by_kind.items()
        ),
    )
    yield "Boards of two rows on which a real difference is called `better` (and by the plain t-test):"
    lines = []
    for kind in KINDS:
        group = [lead for lead in leads if lead.kind == kind]
        cells = [f"{lead.found} ({lead.found_by_t_test})" for lead in group]
        lines.append([kind, f"{group[0].difference:.2f}", *cells])
    yield table(["Scores", "Difference", *(f"{n} questions" for n in QUESTIONS)], lines)


def simulate(rng: Generator, effort: float) -> tuple[list[str], list[str]]:
    """Return paragraphs of Markdown, and the targets that were missed."""
    settings = [simulate_equal_rows(rng, *each, effort) for each in product(KINDS, LEVELS, QUESTIONS)]
    leads = [simulate_lead(rng, *each, effort) for each in product(KINDS, QUESTIONS)]
    return list(summary(settings, leads)), misses(settings, leads)
