"""The seeded random order in which live sessions take a dataset's questions."""

from searchbench.files import digest


def place(question_id: str) -> str:
    """Return a question's sort key. It depends on no other question, so a larger sample holds a smaller."""
    return digest(f"sample {question_id}")
