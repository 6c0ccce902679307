"""What scoring one case gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from searchbench.judging.verdicts import Verdict


@dataclass(frozen=True, kw_only=True)
class Target:
    """One thing that the case should have found: a gold company, or the answer."""

    name: str
    found: bool
    phrases: Sequence[str] = ()
    """Any of these, as whole words in a hit or page, is evidence of it."""
    domain: str | None = None
    """So is a URL on this domain."""
    urls: Sequence[str] = ()
    """Pages that are known to hold it."""


@dataclass(frozen=True, kw_only=True)
class Score:
    metrics: Mapping[str, float | None]
    """None is unknown or does not apply, and is left out of a mean."""
    targets: Sequence[Target] = ()
    verdicts: Sequence[Verdict] = ()
    ungraded: bool = False
    """It needed a verdict and has none: there was no judge, or none could be read."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """Added up on the board, such as `blocked_pages`."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """More top-level fields for the trial file."""
