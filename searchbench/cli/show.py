"""`searchbench show`: what happened in one case."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from searchbench.config.suite import Suite
from searchbench.errors import UsageError
from searchbench.files import inside, loads, parse_lines
from searchbench.formatting import count, dollars, join_names, printable, seconds
from searchbench.report import wording
from searchbench.report.load.board_data import load_boards
from searchbench.report.load.upstream import MALFORMED, normalize_document
from searchbench.report.render.screen import BOLD, DIM, RED, Screen
from searchbench.storage.run import Run

_PARAMETERS = re.compile(r"\[(.+)\]")
_EXCERPT_CHARS = 200


def show(
    case: Annotated[str, typer.Argument(metavar="CASE", help="A case's id, part of one, or a trial file.")],
    run: Annotated[str | None, typer.Option(metavar="NAME", help="The run. By default, main.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Also print each snippet and page, whole.")] = False,
) -> None:
    """Print one case's searches, answer, misses and verdicts."""
    is_path = case.endswith(".json")
    path = Path(case) if is_path else _find(Suite.around(Path.cwd()).run_to_read(run), case)
    try:
        document = normalize_document(loads(path.read_bytes()))
        lines = list(_describe(document, Screen.of_stdout(), full)) if document else None
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}); check it, or replay its run.") from None
    except MALFORMED:
        lines = None
    if lines is None:
        raise UsageError(f"{path} is not a whole trial file; replaying its run makes it again.")
    typer.echo("\n".join([*lines, "", *Screen.of_stdout().say(f"Trial file: {path}")]))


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
        raise UsageError(f"{wanted!r} is part of {len(paths):,} ids ({examples}); give more of one.")
    return inside(run.reports, paths.popitem()[1])


def _matching(cases: Iterable[tuple[object, object]], wanted: str) -> dict[str, str]:
    """Paths by id. A whole id wins, since `t1` is also part of `t10`."""
    paths = {id_: str(path) for id_, path in cases if isinstance(id_, str) and wanted in id_}
    return {wanted: paths[wanted]} if wanted in paths else paths


def _describe(document: Mapping[str, Any], screen: Screen, full: bool) -> Iterator[str]:
    result = document["result"]
    place = (document["vendor_key"], document["research_mode"], f"trial {document['trial_index']}")
    yield from screen.say(document.get("case_id") or ", ".join(place), style=BOLD)
    for label, words in _facts(document):
        yield from screen.say(words, lead=f"{label + ':':<11}", style=RED if label == "Error" else "")
    sections = {
        "Searches": _steps(result, screen, full),
        "Answer": _answer(document, screen),
        "Misses": _items(
            screen, (f"{m['name']}: {m['cause'].replace('_', ' ')}" for m in document["misses"])
        ),
        "Not in the gold": _items(screen, map(_company, document.get("not_in_gold", []))),
        "Leaks": _items(screen, (f"{leak['url']}: {leak['kind']}" for leak in document["leaks"])),
        "Verdicts": _items(screen, map(_verdict, document.get("verdicts", []))),
    }
    for heading, section in sections.items():
        if lines := list(section):
            yield from ["", *screen.say(heading, style=BOLD), *lines]


def _facts(document: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """One with no words is not shown."""
    case, result = document["case"], document["result"]
    scores = [f"{name} {value:.4g}" for name, value in document["metrics"].items() if value is not None]
    costs = [f"{dollars(result.get(f'{who}_cost_usd'))} {who}" for who in ("model", "provider", "judge")]
    yield "Dataset", f"{document['dataset']['slug']}, question {case['case_key']}"
    yield "Question", case["question"]
    yield (
        "Gold",
        "; ".join([*map(_company, case.get("gold") or []), *case.get("answers", []), *case.get("urls", [])]),
    )
    yield "Reference", case.get("reference") or ""
    yield "Scores", ", ".join(["ungraded"] * document.get("ungraded", False) + scores)
    yield "Took", f"{_seconds(result)}, {count(result.get('model_turn_count') or 0, 'turn')}"
    yield "Cost", ", ".join(costs)
    yield "Error", f"{result['error_cause']}: {result['error']}" if result["status"] != "ok" else ""


def _steps(result: Mapping[str, Any], screen: Screen, full: bool) -> Iterator[str]:
    for step in sorted([*result["searches"], *result["fetches"]], key=lambda s: s.get("turn_index") or 0):
        call, hits = step["call"], step["call"].get("hits") or []
        page = (call.get("page") or {}).get("text") or ""
        asked = f'search "{step["query"]}"' if "query" in step else f"fetch {step['url']}"
        got = count(len(hits), "hit") if "query" in step else count(len(page), "character")
        outcome = got if call["status"] == "ok" else f"failed ({call.get('error') or call['status']})"
        turn = f"turn {step['turn_index']}: " if step.get("turn_index") else ""
        yield from screen.say(f"{turn}{asked}: {outcome}, {_seconds(call)}", lead="  ")
        for rank, hit in enumerate(hits, 1):
            yield from screen.say(f"{hit['url']} {hit.get('title') or ''}", lead=f"{rank:>6}. ", style=DIM)
            yield from screen.say(hit.get("snippet") or "" if full else "", lead=" " * 8)
        yield from screen.say(page if full else "", lead=" " * 8)


def _answer(document: Mapping[str, Any], screen: Screen) -> Iterator[str]:
    if companies := document.get("parsed_companies"):
        yield from _items(screen, map(_company, companies))
        return
    for paragraph in str(document["result"].get("final_response") or "").splitlines():
        yield from screen.say(paragraph, lead="  ")


def _items(screen: Screen, items: Iterable[str]) -> Iterator[str]:
    return (line for item in items for line in screen.say(item, lead="  - "))


def _company(company: Mapping[str, Any]) -> str:
    return wording.company(company.get("name"), company.get("domain"))


def _verdict(verdict: Mapping[str, Any]) -> str:
    about = f" ({verdict['about'][:_EXCERPT_CHARS]})" if verdict["about"] else ""
    if verdict["value"] is None:
        replied = f" It replied: {verdict['raw'][:_EXCERPT_CHARS]}" if verdict["raw"] else ""
        said = f"ungraded, as {verdict['reason']}.{replied}"
    else:
        said = f"{verdict['label'] or format(verdict['value'], 'g')}. {verdict['reason']}"
    return f"{verdict['judge']} on {verdict['subject']}{about}: {said}"


def _seconds(timed: Mapping[str, Any]) -> str:
    return seconds(None if timed.get("latency_ms") is None else timed["latency_ms"] / 1000)
