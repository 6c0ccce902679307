"""Questions as every benchmark sees them, whatever file they came from.

A run's manifest stores these models as JSON, so a field with a default may be added, but none may be renamed
or removed.
"""

from pydantic import BaseModel, ConfigDict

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
    """companies: the whole set that answers the question."""
    constraints: tuple[str, ...] = ()
    """companies: the conditions that the question states."""
    answers: tuple[str, ...] = ()
    """lookup: the answer, then others that are also right."""
    answer_is_set: bool = False
    """lookup: the answer lists several items, and all are needed."""
    urls: tuple[str, ...] = ()
    """lookup: pages known to hold the answer."""
    reference: str | None = None
    """answers: a good answer, for the judges to compare with."""
    category: str | None = None
    difficulty: str | None = None

    def gold_digest(self) -> str:
        """Return a digest of the question with its gold, against which a verdict was given."""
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
    """Its authors forbid publishing its plain text."""
