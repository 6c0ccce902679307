"""The judges of one case."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from searchbench.agent.model import Model
from searchbench.search.steps import Fetch


@dataclass(frozen=True, kw_only=True)
class Judges:
    models: Sequence[Model]
    """Empty under `--no-judge`. Each has a cassette of its own."""
    date: Callable[[], str]
    """The day on which the case's answer was recorded."""
    read_page: Callable[[str], Awaitable[Fetch]]
    """A cited page, fetched once for the whole run."""
