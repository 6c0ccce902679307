"""How large a dataset may be. Each limit is far above real use, and is checked before the costly step."""

from searchbench.errors import UsageError

FILE_BYTES = 100_000_000
UNPACKED_BYTES = 200_000_000
"""Maximum uncompressed size of a workbook, a Parquet file or a gzip file."""
CELL_CHARACTERS = 1_000_000
NESTING = 50
QUESTIONS = 100_000
ROWS = 500_000
"""Higher than QUESTIONS, because a company sheet may give each company a row."""
RECORDS = 1_000_000
"""Of JSON or of a list. A test collection's query file holds all of its splits."""
COLUMNS = 1_000
CELLS = 10_000_000
HEADER_ROWS = 50
"""Number of leading non-empty rows that are searched for the header."""


def check(count: int, limit: int, what: str, where: str) -> None:
    if count > limit:
        raise exceeded(limit, what, where)


def exceeded(limit: int, what: str, where: str) -> UsageError:
    return UsageError(
        f"{where} is past the limit of {limit:,} {what}; split it or take out what is not needed."
    )
