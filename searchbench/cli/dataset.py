"""`searchbench dataset`: check, freeze or generate a dataset."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from searchbench.benchmarks.registry import benchmarks
from searchbench.cli.generate import generate
from searchbench.config.suite import Suite
from searchbench.datasets.columns.roles import parse_columns
from searchbench.datasets.freezing import freeze as freeze_dataset
from searchbench.datasets.model import Question
from searchbench.datasets.reading import Reading, load_unverified, read_dataset
from searchbench.formatting import printable
from searchbench.storage.run import is_recorded_as

app = typer.Typer(help="Check, freeze and generate datasets.", no_args_is_help=True, rich_markup_mode=None)

Spec = Annotated[
    str,
    typer.Argument(metavar="DATASET", help="A file or hf:owner/name, after an optional BENCHMARK and colon."),
]
Column = Annotated[
    list[str] | None,
    typer.Option(metavar="ROLE=HEADER", help="Read a role, such as question or answer, from this column."),
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]
Qrels = Annotated[
    str | None, typer.Option(metavar="FILE", help="The queries' judgments, as TREC or BEIR keep them.")
]
_WIDTH = 300


@app.command()
def check(
    spec: Spec,
    column: Column = None,
    sheet: Sheet = None,
    qrels: Qrels = None,
    rows: Annotated[int, typer.Option(min=0, help="How many questions to show.")] = 3,
) -> None:
    """Show how a dataset is understood: its benchmark, columns and first questions."""
    reading = _read(read_dataset, spec, column, sheet, qrels)
    dataset = reading.dataset
    _say("dataset", dataset.slug if dataset.name == dataset.slug else f"{dataset.slug} ({dataset.name})")
    _say("read from", reading.table.source)
    _say("benchmark", dataset.benchmark)
    _say("questions", str(len(dataset.questions)))
    _say("receipt", dataset.receipt)
    headers, layout = reading.table.headers, reading.layout
    roles = layout.columns | {name: [position] for name, position in layout.own.items()}
    _say("columns", "; ".join(f"{role}={', '.join(headers[c] for c in at)}" for role, at in roles.items()))
    if any(question.metadata for question in dataset.questions):
        _say("metadata", ", ".join(headers[position] for position in layout.unused))
    for note in reading.notes:
        _say("note", note)
    for mode in benchmarks()[dataset.benchmark].modes:
        if left_out := mode.left_out(dataset.questions):
            first = next(question for question in dataset.questions if not mode.scorable(question))
            example = "" if dataset.private else f" The first is: {first.text[:_WIDTH]}"
            _say("left out", left_out + example)
    _say("notice", dataset.notice or "")
    if reading.table.document and not reading.table.document.get("content_sha256"):
        _say("not frozen", "It has no content_sha256; `searchbench dataset freeze` writes one.")
    if dataset.private:
        # Terminal output ends up in logs.
        _say("private", "Its authors forbid publishing its text, so no question is shown.")
        return
    for question in dataset.questions[:rows]:
        typer.echo()
        for label, text in _fields(layout.schema.scored_part(question)):
            _say(label, text if len(text) <= _WIDTH else text[: _WIDTH - 3] + "...")


@app.command()
def freeze(
    spec: Spec,
    to: Annotated[Path | None, typer.Option(metavar="FILE", help="Write any dataset here as JSON.")] = None,
    column: Column = None,
    sheet: Sheet = None,
    qrels: Qrels = None,
) -> None:
    """Write the hash of a company JSON file into it, or with --to write any dataset as JSON."""
    reading = _read(load_unverified, spec, column, sheet, qrels)
    _say("frozen", str(freeze_dataset(reading, to)))
    _say("questions", str(len(reading.dataset.questions)))
    _say("receipt", reading.dataset.receipt)
    for note in reading.notes:
        _say("note", note)


app.command()(generate)


def _read(
    read: Callable[..., Reading], spec: str, column: list[str] | None, sheet: str | None, qrels: str | None
) -> Reading:
    suite = Suite.around(Path.cwd())  # registers the suite's benchmarks
    columns = parse_columns(column or [], benchmarks().values())
    return read(spec, benchmarks(), columns, sheet, qrels=qrels, is_meant=partial(is_recorded_as, suite.root))


def _fields(question: Question) -> Iterator[tuple[str, str]]:
    yield "id", question.id
    yield "question", question.text
    yield "frequency", f"{question.frequency:,}" if question.frequency > 1 else ""
    if grades := question.judgments:
        yield (
            "judgments",
            f"{len(grades):,}, of which {sum(grade > 0 for grade in grades.values()):,} relevant",
        )
    yield "constraints", "; ".join(question.constraints)
    for company in question.gold:
        yield "gold", " | ".join(filter(None, (company.name, company.domain, *company.aliases)))
    for index, answer in enumerate(question.answers):
        yield "or" if index else "answer set" if question.answer_is_set else "answer", answer
    for url in question.urls:
        yield "url", url
    yield "reference", question.reference or ""
    yield "category", question.category or ""
    yield "difficulty", question.difficulty or ""
    for name, value in question.metadata.items():
        yield from ((name, str(item)) for item in (value if isinstance(value, list) else [value]))


def _say(label: str, text: str) -> None:
    if text:
        typer.echo(f"{label + ':':<12} {printable(text, sys.stdout.encoding or 'utf-8')}")
