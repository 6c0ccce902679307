"""Questions as every benchmark sees them, whatever file they came from.

A run's manifest stores these models as JSON, so no field may be renamed or removed. See `Stored` to add one.
"""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from searchbench.files import digest, dumps
from searchbench.stored import Stored


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Company(_Frozen, Stored):
    """One member of a gold set."""

    original_fields = ("entity_key", "name", "domain", "aliases")

    entity_key: str
    name: str
    domain: str | None = None
    aliases: tuple[str, ...] = ()


class Question(_Frozen, Stored):
    original_fields = (
        *("id", "text", "gold", "constraints", "answers", "answer_is_set"),
        *("urls", "reference", "category", "difficulty"),
    )

    id: str
    """The dataset's own id, else a hash of the text; never a position."""
    text: str
    gold: tuple[Company, ...] = ()
    """The whole set of companies that answers the question."""
    constraints: tuple[str, ...] = ()
    """The conditions that the question states."""
    answers: tuple[str, ...] = ()
    """The short answer, then others that are also right."""
    answer_is_set: bool = False
    """Whether the answer lists several items, all of which are needed."""
    urls: tuple[str, ...] = ()
    """Pages known to hold the answer."""
    reference: str | None = None
    """A good answer, for the judges to compare with."""
    category: str | None = None
    difficulty: str | None = None
    metadata: dict[str, Any] = Field(default={}, exclude_if=lambda metadata: not metadata)
    """The file's other columns by header, as text; lists and objects stay as they are."""

    frequency: int = Field(default=1, exclude_if=lambda frequency: frequency == 1)
    """How many times a log holds the question."""
    judgments: dict[str, int] | None = Field(default=None, exclude_if=lambda judgments: judgments is None)
    """People's grade of each document, by its id or URL, where the dataset came with qrels."""

    def __hash__(self) -> int:
        return hash((self.id, self.text))

    def gold_digest(self) -> str:
        """Return a digest of the question and its gold, which tells whether a verdict still applies."""
        return digest(dumps(self.stable_dump()).decode())


class Dataset(_Frozen):
    slug: str
    """Names the dataset in a run: a new file with a known slug supersedes the old one."""
    name: str
    benchmark: str
    """The one benchmark that these questions feed."""
    receipt: str
    """`sha256:` and a digest of the content."""
    questions: tuple[Question, ...]
    notice: str | None = None
    """What a reader of the scores must know, such as that the references are model-labelled."""
    private: bool = False
    """Whether its authors forbid publishing its plain text."""


def with_domain(name: str, domain: str | None) -> str:
    """Return a company as it is shown to a reader."""
    return f"{name} ({domain})" if domain else name
