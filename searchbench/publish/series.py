"""Adding an edition to those that a destination already holds."""

import re
from collections.abc import Collection

from searchbench.errors import UsageError
from searchbench.files import dumps
from searchbench.publish.card import CARD, Card
from searchbench.publish.destinations import Destination
from searchbench.publish.release import Release
from searchbench.report.model import Leaderboard

_DATED = re.compile(r"(?:scoreboards|results|questions)/(\d{4}-\d\d-\d\d)(?:/[\w-]+)?\.jsonl?")


def add_release(release: Release, destination: Destination, *, replace: bool) -> list[str]:
    """Write the edition, the card and `latest.json`. Returns all the dates, oldest first."""
    held = destination.paths()
    card = Card.parse(destination.read(CARD) if CARD in held else b"", destination.name)
    dated = {path: found[1] for path in held if (found := _DATED.fullmatch(path))}
    same_day = {path for path, date in dated.items() if date == release.date}
    own = _scoreboard(release.date)
    if same_day and not replace and not (own in held and destination.read(own) == release.files[own]):
        raise UsageError(
            f"{destination.name} has other results for {release.date}; add --replace to overwrite them."
        )
    paths = sorted(dated.keys() - same_day | release.files.keys())
    days = {release.date, *dated.values()}
    dates = sorted(day for day in days if _scoreboard(day) in paths and f"results/{day}.jsonl" in paths)
    newest = _scoreboard(dates[-1])
    leaderboard = _parse(release.files.get(newest) or destination.read(newest), newest, destination)
    files = {
        **release.files,
        "latest.json": _latest(dates, paths),
        CARD: card.render(dates, paths, leaderboard),
    }
    destination.commit(files, sorted(same_day - files.keys()), f"Publish the results of {release.date}")
    return dates


def _scoreboard(date: str) -> str:
    return f"scoreboards/{date}.json"


def _parse(data: bytes, path: str, destination: Destination) -> Leaderboard:
    try:
        return Leaderboard.model_validate_json(data)
    except ValueError:
        raise UsageError(
            f"{path} in {destination.name} cannot be read; upgrade searchbench, or publish that run again."
        ) from None


def _latest(dates: list[str], paths: Collection[str]) -> bytes:
    date = dates[-1]
    files = {kind: f"{kind}/{date}.jsonl" for kind in ("results", "questions")}
    present = {kind: path if path in paths else None for kind, path in files.items()}
    return dumps({"date": date, "scoreboard": _scoreboard(date), **present, "dates": dates}, pretty=True)
