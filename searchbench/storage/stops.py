"""Why rows were left unfinished. No cassette holds a refused key, yet the report must give the cause."""

from collections.abc import Collection, Mapping
from pathlib import Path

from searchbench.files import dumps, loads, write_whole


def read_stops(path: Path) -> dict[str, str]:
    """Return each row's reason, by its key. A damaged file has none, as no score depends on it."""
    try:
        return {row: str(reason) for row, reason in loads(path.read_bytes()).items()}
    except (OSError, ValueError, AttributeError):
        return {}


def update_stops(path: Path, tried: Collection[str], reasons: Mapping[str, str]) -> None:
    """Replace the reasons of the rows that a live session tried."""
    stops = {row: reason for row, reason in read_stops(path).items() if row not in tried} | dict(reasons)
    if stops:
        write_whole(path, dumps(dict(sorted(stops.items())), pretty=True))
    else:
        path.unlink(missing_ok=True)
