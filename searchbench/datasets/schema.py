"""What a benchmark needs of its datasets."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from searchbench.datasets.model import Question

Gold = Literal["company_sets", "short_answers", "references", "judgments", "pages"]
Content = Literal[Gold, "categories", "questions", "queries"]
"""What a file holds: a kind of gold, questions with categories, only questions, or queries to grade."""


@dataclass(frozen=True)
class Column:
    """A column of a benchmark's own. Each question has its value in `metadata[name]`."""

    name: str
    required: bool = True
    """Whether every question must have a value."""
    validate: Callable[[Any], object] | None = None
    """Raises ValueError for a bad value, as `int` does, so that the file is refused before any spending."""
    is_list: bool = False
    """Whether its value is a list of texts, which a sheet writes between `;` or on lines of their own."""


@dataclass(frozen=True, kw_only=True)
class DatasetSchema:
    """The part of a benchmark that decides how its files are read."""

    name: str
    """The benchmark's marker, and the prefix that assigns a file to it."""
    gold: Gold | None = None
    """The standard columns that hold its gold, if it has any."""
    columns: Sequence[Column] = ()
    default_for: Sequence[Content] = ()
    """The files that feed it when they name no benchmark."""
    hints: Sequence[str] = ()
    """Columns that its scores read from `metadata`, and that count in no receipt."""
    validate: Callable[[Question], object] | None = None
    """Raises ValueError, with the cause and the fix, for a question whose columns do not fit together."""
    only_when_named: bool = False
    """Whether it must be named to take a file that may be another benchmark's, so that older files stay."""

    def scored_part(self, question: Question) -> Question:
        """Return the question without its frequency and undeclared metadata, which change no verdict."""
        if not question.metadata and question.frequency == 1:
            return question
        declared = {c.name: question.metadata[c.name] for c in self.columns if c.name in question.metadata}
        return question.model_copy(update={"metadata": declared, "frequency": 1})


def default_schema(schemas: Iterable[DatasetSchema], content: Content) -> DatasetSchema:
    return next(schema for schema in schemas if content in schema.default_for)
