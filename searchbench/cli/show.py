"""`searchbench show`: what happened in one case."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from searchbench.benchmarks.definition import GradedHit
from searchbench.benchmarks.registry import benchmarks
from searchbench.config.suite import Suite
from searchbench.errors import UsageError
from searchbench.files import inside, parse_lines
from searchbench.formatting import count, dollars, join_names, printable, seconds
from searchbench.judging.verdicts import Verdict
from searchbench.report import wording
from searchbench.report.load.labelled import with_labels
from searchbench.report.load.run import load_boards
from searchbench.report.load.upstream import MALFORMED, read_any_trial
from searchbench.report.render.screen import BOLD, DIM, RED, Screen
from searchbench.storage.labels import read_labels
from searchbench.storage.run import Run
from searchbench.storage.trial_record import ResultRecord, TrialRecord

_PARAMETERS = re.compile(r"\[(.+)\]")
_EXCERPT_CHARS = 200


def show(
    case: Annotated[str, typer.Argument(metavar="CASE", help="A case's id, part of one, or a trial file.")],
    run: Annotated[str | None, typer.Option(metavar="NAME", help="The run. By default, main.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Also print each snippet and page, whole.")] = False,
) -> None:
    """Print one case's searches, answer, misses and verdicts."""
    suite, screen = Suite.around(Path.cwd()), Screen.of_stdout()
    owner = None if case.endswith(".json") else suite.run_to_read(run)
    path = _find(owner, case) if owner else Path(case)
    try:
        trial = read_any_trial(path)
        if trial and owner:
            mode = benchmarks()[trial.benchmark].mode(trial.research_mode)
            trial = with_labels(trial, mode, read_labels(owner.labels_file))
        lines = list(_describe(trial, screen, full)) if trial else None
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}); check it, or replay its run.") from None
    except MALFORMED:
        lines = None
    if lines is None:
        raise UsageError(f"{path} is not a whole trial file; replaying its run makes it again.")
    typer.echo("\n".join([*lines, "", *screen.say(f"Trial file: {path}")]))


def _find(run: Run, case: str) -> Path:
    wanted = found[1] if (found := _PARAMETERS.search(case)) else case
    manifest, listing = run.read_manifest(), run.reports / "records.jsonl"
    lines = parse_lines(listing.read_bytes()) if listing.is_file() else []
    # The listing is quick to read, but a session that was killed has trial files that it does not name.
    paths = _matching(((line.get("case_id"), line.get("trial_file")) for line in lines), wanted) or _matching(
        ((r.case_id, r.path) for data in load_boards(run, manifest) for r in data.all_records()), wanted
    )
    if not paths:
        raise UsageError(
            f"The run {run.name} has no trial file for {wanted!r}; "
            f"`pytest --run {run.name} -v` makes them and lists their ids."
        )
    if len(paths) > 1:
        examples = printable(join_names(sorted(paths), 3))
        raise UsageError(f"{wanted!r} is part of {len(paths):,} ids ({examples}); give more of the id.")
    return inside(run.reports, paths.popitem()[1])


def _matching(cases: Iterable[tuple[object, object]], wanted: str) -> dict[str, str]:
    """Return the matching trial files by id. An exact id wins, since `t1` is also part of `t10`."""
    paths = {id_: str(path) for id_, path in cases if isinstance(id_, str) and wanted in id_}
    return {wanted: paths[wanted]} if wanted in paths else paths


def _describe(trial: TrialRecord, screen: Screen, full: bool) -> Iterator[str]:
    title = trial.case_id or f"{trial.vendor_key}, {trial.research_mode}, trial {trial.trial_index}"
    yield from screen.say(title, style=BOLD)
    for label, words in _facts(trial):
        lead = f"{printable(label) + ':':<10} "
        yield from screen.say(words, lead=lead, style=RED if label == "Error" else "")
    answer, tagged, _, hits, is_code, _ = wording.view_of(trial)
    lists = {name: [f"{text}: {tag}" if tag else text for text, tag in tagged[name]] for name in tagged}
    lists |= {
        "Graded hits": [_graded(rank, hit) for rank, hit in enumerate(hits or (), 1)],
        "Misses": [f"{miss.name}: {miss.cause.replace('_', ' ')}" for miss in trial.misses],
        "Leaks": [f"{leak.url}: {leak.kind}" for leak in trial.leaks],
        "Verdicts": list(map(_verdict, trial.verdicts)),
    }
    sections = {
        "Searches": list(_steps(trial.result, screen, full)),
        "Answer": list(_answer(answer, screen, is_code=is_code)),
    }
    for heading, items in lists.items():
        for item in items:
            sections.setdefault(heading, []).extend(screen.say(item, lead="  - "))
    for heading, lines in sections.items():
        if lines:
            yield from ["", *screen.say(heading, style=BOLD), *lines]


def _answer(answer: str, screen: Screen, *, is_code: bool) -> Iterator[str]:
    for line in answer.expandtabs(4).splitlines():
        if is_code:
            yield " " * (2 + len(line) - len(line.lstrip())) + printable(line, screen.encoding)
        else:
            yield from screen.say(line, lead="  ")


def _facts(trial: TrialRecord) -> Iterator[tuple[str, str]]:
    result = trial.result
    scores = [f"{name} {value:.4g}" for name, value in trial.metrics.items() if value is not None]
    model, provider = dollars(result.model_cost_usd), dollars(result.provider_cost_usd)
    yield "Dataset", f"{trial.dataset.slug}, question {trial.case.case_key}"
    yield "Question", trial.case.question
    yield from wording.expected(trial.question, benchmarks()[trial.benchmark])
    yield "Scores", ", ".join(["ungraded", *scores] if trial.ungraded else scores)
    yield "Took", f"{_seconds(result.latency_ms)}, {count(result.model_turn_count or 0, 'turn')}"
    yield "Cost", f"{model} model, {provider} provider, {dollars(result.judge_cost_usd)} judge"
    if result.failed:
        yield "Error", wording.error(result.error_cause, result.error)


def _steps(result: ResultRecord, screen: Screen, full: bool) -> Iterator[str]:
    for step in result.steps:
        call, hits = step.call, step.call.hits or []
        page = (call.page.text if call.page else None) or ""
        asked = f"fetch {step.url}" if step.query is None else f'search "{step.query}"'
        got = count(len(page), "character") if step.query is None else count(len(hits), "hit")
        outcome = got if call.status == "ok" else f"failed ({call.error or call.status})"
        turn = f"turn {step.turn_index}: " if step.turn_index else ""
        yield from screen.say(f"{turn}{asked}: {outcome}, {_seconds(call.latency_ms)}", lead="  ")
        for rank, hit in enumerate(hits, 1):
            yield from screen.say(f"{hit.url or hit.id} {hit.title or ''}", lead=f"{rank:>6}. ", style=DIM)
            yield from screen.say(hit.snippet or "" if full else "", lead=" " * 8)
        yield from screen.say(page if full else "", lead=" " * 8)


def _graded(rank: int, hit: GradedHit) -> str:
    grade = [] if hit.grade is None else [f"grade {hit.grade:g}"]
    return f"{rank}. {hit.document}: {', '.join(filter(None, [*grade, hit.remark]))}"


def _verdict(verdict: Verdict) -> str:
    about = f" ({verdict.about[:_EXCERPT_CHARS]})" if verdict.about else ""
    if verdict.value is None:
        replied = f" It replied: {verdict.raw[:_EXCERPT_CHARS]}" if verdict.raw else ""
        said = f"ungraded, as {verdict.reason}.{replied}"
    else:
        said = f"{verdict.label or format(verdict.value, 'g')}. {verdict.reason}"
    return f"{verdict.judge} on {verdict.subject}{about}: {said}"


def _seconds(milliseconds: float | None) -> str:
    return seconds(None if milliseconds is None else milliseconds / 1000)
