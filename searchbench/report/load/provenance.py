"""Whether a trial file was made from the cassettes that the run holds now."""

from collections.abc import Mapping
from typing import Any, Literal

from searchbench.storage.run import Run
from searchbench.transport.cassettes.store import Store


class Provenance:
    def __init__(self, run: Run) -> None:
        self._store = Store(run.cassettes)
        self._index = run.index()

    def is_recorded(self, case: str) -> bool:
        return case in self._index.cases

    def check(self, case: str, document: Mapping[str, Any]) -> Literal["current", "replaced", "missing"]:
        """Return whether the file's cassettes are the run's, have been replaced, or are gone."""
        recorded = self._index.cases.get(case)
        if recorded is None and self._index.cases:
            return "replaced"
        if "cassettes" in document:
            pairs = [(then, self._store.digest(name)) for name, then in dict(document["cassettes"]).items()]
            if any(now not in (then, None) for then, now in pairs):
                return "replaced"
            return "missing" if any(then and not now for then, now in pairs) else "current"
        if recorded is None:
            return "current"
        # An earlier release's file names no cassette, but no two recordings take the same time.
        result = document["result"]
        if (recorded.seconds, recorded.failed) != (
            round(result["latency_ms"] / 1000, 3),
            result["status"] != "ok",
        ):
            return "replaced"
        return "missing" if recorded.seconds and not self._store.has_cassette(case) else "current"
