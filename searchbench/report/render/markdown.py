"""leaderboard.md: every board in full, for a wiki or a language model."""

import re
from collections.abc import Iterable, Iterator, Sequence

from searchbench.formatting import UNKNOWN, printable
from searchbench.report import filtering
from searchbench.report.model import Board, Leaderboard
from searchbench.report.render import tables

_SECTIONS = {
    "The bill": tables.bill,
    "Two rows together": tables.combinations,
    "Time and cost per score": tables.rankings,
    "Comparisons": tables.comparisons,
    "Adjusted scores": tables.adjusted,
    "The share of each row's hits that each other row also has": tables.overlap,
    "Time": tables.time,
    "What this run cost": tables.cost,
    "Faults": tables.faults,
    "Misses": tables.misses,
    "Categories": tables.categories,
    "Verdicts by category": tables.category_verdicts,
    "Judges' agreement": tables.agreement,
    "Leaks": tables.leaks,
    "Possible errors in the gold": tables.gold_errors,
    "Trend": tables.trend,
}

# An underscore inside a word is plain. `://`, `www.` and `@` would become links, and `$` a formula.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARK = re.compile(r"^(\d+(?=[.)] )|(?=[-+=]))")
_COMMAND = re.compile(r"\\`([\w .,()/=-]+)\\`")


def escape(words: str) -> str:
    """Escape text so that no Markdown renderer reads a link, a tag, a cell border or emphasis in it."""
    return _MARKUP.sub(r"\\\g<0>", printable(words))


def render(leaderboard: Leaderboard) -> str:
    blocks = [f"# searchbench: {escape(leaderboard.run)}", bullets(leaderboard.notes)]
    for board in leaderboard.boards:
        blocks += _board(board)
    blocks.append(f"Unknown figures are shown as `{UNKNOWN}`. leaderboard.json holds them all unrounded.")
    return "\n\n".join(filter(None, blocks)) + "\n"


def guide(leaderboard: Leaderboard) -> str:
    """Return llms.txt: the verdicts, and links to the other files."""
    verdicts = [" ".join([f"{b.title}:", *b.conclusion.sentences, *b.notes]) for b in leaderboard.boards]
    blocks = [
        f"# searchbench: {escape(leaderboard.run)}",
        "> Web search APIs compared on the same questions. Go by each board's conclusion, which names the "
        "rows that may be the best; a rank alone shows nothing.",
        bullets([*verdicts, *leaderboard.notes]),
        "## Files",
        "- [summary.md](summary.md): a line for each board\n"
        "- [leaderboard.md](leaderboard.md): every board in full\n"
        "- [leaderboard.json](leaderboard.json): the same, unrounded; shares are 0 to 1 and unknown is null\n"
        "- [leaderboard.schema.json](leaderboard.schema.json): what each field means\n"
        "- [openapi.json](openapi.json): these files as an API\n"
        "- [records.jsonl](records.jsonl): each case's question, answer, scores, time and cost",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _board(board: Board) -> Iterator[str]:
    yield f"## {escape(board.title)}"
    yield prose(" ".join(board.conclusion.sentences))
    facts = [f"{board.dataset_name}: {board.coverage}.", f"Controls: {board.controls.status}."]
    if board.agent and "model" in board.agent:
        facts.append(f"Model: {board.agent['model']}.")
    if board.judges:
        facts.append(f"Judges: {', '.join(board.judges)}.")
    yield bullets([" ".join(facts), *board.notes])
    yield _table(tables.scores(board))
    yield bullets(f"{share.label} is {share.meaning}." for share in filtering.columns(board))
    for heading, section in _SECTIONS.items():
        if table := section(board):
            yield f"### {heading}\n\n{_table(table)}"


def table_lines(header: Sequence[str], rows: Iterable[Iterable[str]]) -> list[str]:
    first, *rest = (f"| {' | '.join(map(escape, cells))} |" for cells in (header, *rows))
    return [first, "|" + "---|" * len(header), *rest]


def _table(table: tables.DisplayTable) -> str:
    lines = table_lines(table.header, ((cell.text for cell in cells) for cells in table.lines))
    if table.more:
        lines += ["", f"leaderboard.json has {table.more:,} more."]
    return "\n".join(lines)


def prose(words: str) -> str:
    """Escape a sentence, but keep code spans that contain only plain words."""
    return _LIST_MARK.sub(r"\1\\", _COMMAND.sub(r"`\1`", escape(words)))


def bullets(notes: Iterable[str]) -> str:
    return "\n".join(f"- {prose(note)}" for note in notes)
