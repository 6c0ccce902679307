"""The seeded random order of questions for `--sample`, races, and runs that the cap may stop."""

from searchbench.files import digest


def place(question_id: str) -> str:
    """Return a question's sort key. It depends on no other question, so a larger sample holds a smaller."""
    return digest(f"sample {question_id}")
