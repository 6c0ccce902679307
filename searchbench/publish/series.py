"""Adding a release to those already published at a destination."""

import re
from collections.abc import Collection

from searchbench.datasets.hub import CARD
from searchbench.errors import UsageError
from searchbench.files import dumps
from searchbench.publish.card import Card
from searchbench.publish.destinations import Destination
from searchbench.publish.openapi import Latest, describe
from searchbench.publish.release import Release
from searchbench.report.model import Estimate, Leaderboard
from searchbench.report.render import openapi

_DATED = re.compile(r"(?:scoreboards|results|questions)/(\d{4}-\d\d-\d\d)(?:/[\w-]+)?\.jsonl?")


def add_release(release: Release, destination: Destination, *, replace: bool) -> list[str]:
    """Write the release, the card and the indexes. Return all the dates, oldest first."""
    known = destination.paths()
    card = Card.parse(destination.read(CARD) if CARD in known else b"", destination.name)
    dated = {path: found[1] for path in known if (found := _DATED.fullmatch(path))}
    same_day = {path for path, date in dated.items() if date == release.date}
    own = _scoreboard(release.date)
    if same_day and not replace and not (own in known and _is_same_run(destination.read(own), release)):
        raise UsageError(
            f"{destination.name} has other results for {release.date}; add --replace to overwrite them."
        )
    paths = sorted(dated.keys() - same_day | release.files.keys())
    days = {release.date, *dated.values()}
    dates = sorted(day for day in days if _scoreboard(day) in paths and f"results/{day}.jsonl" in paths)
    newest = _scoreboard(dates[-1])
    try:
        latest = Leaderboard.model_validate_json(release.files.get(newest) or destination.read(newest))
    except ValueError:
        raise UsageError(
            f"{newest} in {destination.name} cannot be read; upgrade searchbench, or publish that run again."
        ) from None
    files = {**release.files, "latest.json": _latest(dates, paths), CARD: card.render(dates, paths, latest)}
    if openapi.FILE not in known or openapi.is_ours(destination.read(openapi.FILE)):
        files[openapi.FILE] = describe([*paths, "latest.json"])
    destination.commit(files, sorted(same_day - files.keys()), f"Publish the results of {release.date}")
    return dates


def _is_same_run(scoreboard: bytes, release: Release) -> bool:
    """Return whether the scoreboard has the release's measurements. Its wording changes with searchbench."""
    try:
        published = _figures(Leaderboard.model_validate_json(scoreboard))
    except ValueError:
        return False
    return published == _figures(release.leaderboard)


def _figures(leaderboard: Leaderboard) -> dict[tuple[str, ...], tuple[object, ...]]:
    return {
        (leaderboard.run, board.receipt, board.mode, row.provider, *board.judges): (
            row.metrics.get(board.primary_metric, Estimate()).mean,
            row.cases,
            row.median_seconds,
        )
        for board in leaderboard.boards
        for row in board.rows
    }


def _scoreboard(date: str) -> str:
    return f"scoreboards/{date}.json"


def _latest(dates: list[str], paths: Collection[str]) -> bytes:
    date = dates[-1]
    files = {kind: f"{kind}/{date}.jsonl" for kind in ("results", "questions")}
    present = {kind: path if path in paths else None for kind, path in files.items()}
    latest = Latest(date=date, scoreboard=_scoreboard(date), **present, dates=dates)
    return dumps(latest.model_dump(), pretty=True)
