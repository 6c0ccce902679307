"""The score of one case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from searchbench.judging.verdicts import PanelVerdict, Verdict, count_ungraded

Evidence = Literal["shown", "retrieved", "none"]


@dataclass(frozen=True, kw_only=True)
class Target:
    """One thing that the case should have found: a gold company, or the answer."""

    name: str
    found: bool
    phrases: Sequence[str] = ()
    """Any of these, as whole words in a hit or page, is evidence of it."""
    domain: str | None = None
    """A URL on this domain is evidence of it too."""
    urls: Sequence[str] = ()
    """Pages that are known to hold it."""
    evidence: Evidence | None = None
    """How far it got, where the benchmark has looked by rules of its own. `phrases` then find only leaks."""


@dataclass(frozen=True, kw_only=True)
class Score:
    """What a test records for its case."""

    metrics: Mapping[str, float | None]
    """Values by name. None is unknown or does not apply, and is left out of a mean."""
    targets: Sequence[Target] = ()
    verdicts: Sequence[Verdict] = ()
    ungraded: bool = False
    """Whether it needed a verdict and has none, because there was no judge or none could be read."""
    proven: Mapping[str, float | None] = field(default_factory=dict)
    """The metrics that would be lower if evidence that could not be checked were counted as wrong."""
    ranked: Sequence[tuple[str, float]] | None = None
    """For one search, each hit's page and worth, best first. `Mode.score_ranked` can score such a list."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """Counts that the board adds up, such as `blocked_pages`."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """More fields for the trial file, as JSON. `Mode.view` and `Mode.review` are given them."""

    @classmethod
    def judged(cls, metrics: Mapping[str, float | None], *panels: PanelVerdict, **fields: Any) -> Self:
        """Return a score that keeps the judges' verdicts, and is ungraded if any is missing."""
        verdicts = [verdict for panel in panels for verdict in panel.verdicts]
        ungraded = any(panel.value is None for panel in panels)
        fields["counts"] = {"ungraded_verdicts": count_ungraded(verdicts), **fields.get("counts", {})}
        return cls(metrics=metrics, verdicts=verdicts, ungraded=ungraded, **fields)
