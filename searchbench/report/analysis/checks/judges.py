"""Checks on the judges: whether they grade their own answers, and how well they agree."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import correlation, fmean

from searchbench.judging.verdicts import PEOPLE
from searchbench.models.routes import specify
from searchbench.report.load.board_data import BoardData
from searchbench.report.load.summary import CaseSummary
from searchbench.report.model import Agreement
from searchbench.search.row import Row
from searchbench.stats import kappa


def own_judges(data: BoardData, row: Row) -> list[str]:
    """Return the judges that are the model which wrote this row's answers, through any gateway."""
    agent = {} if row.is_control else data.agent_used or {}
    writers = {_model(name) for name in (row.model, *str(agent.get("model", "")).split(", ")) if name}
    return [judge for judge in data.judges if _model(judge) in writers]


def agreement(records: Iterable[CaseSummary]) -> list[Agreement]:
    """Compare each two judges, and each judge with people. An item that cases share counts once."""
    pairs: dict[tuple[str, str, str], dict[object, tuple[float, float]]] = defaultdict(dict)
    for record in records:
        items = {item.subject: item for item in record.items}
        subjects: dict[str, dict[str, float]] = defaultdict(dict)
        for judge, subject, value in record.verdicts:
            subjects[subject][judge] = value
        for subject, values in subjects.items():
            item = items.get(subject)
            for a, b in combinations(sorted(values, key=lambda judge: (judge == PEOPLE, judge)), 2):
                rubric = item.rubric if item and b == PEOPLE else ""
                once = item.key if item and (rubric or record.shared_verdicts) else (record.path, subject)
                pairs[a, b, rubric][once] = values[a], values[b]
    return [_agreement(*names, list(values.values())) for names, values in sorted(pairs.items())]


def _agreement(a: str, b: str, rubric: str, values: Sequence[tuple[float, float]]) -> Agreement:
    ours, theirs = zip(*values, strict=True)
    return Agreement(
        a=a,
        b=b,
        rubric=rubric or None,
        subjects=len(values),
        exact=fmean(x == y for x, y in values),
        mean_difference=fmean(abs(x - y) for x, y in values),
        correlation=correlation(ours, theirs) if len(set(ours)) > 1 and len(set(theirs)) > 1 else None,
        kappa=kappa(values),
    )


def _model(name: str) -> str:
    """Return a model's name without its gateway's spelling: `openai/gpt-5.5:online` gives `gpt-5-5`."""
    if spec := specify(name, {}):
        name = spec.model
    return name.rpartition("/")[2].partition(":")[0].partition("@")[0].casefold().replace(".", "-")
