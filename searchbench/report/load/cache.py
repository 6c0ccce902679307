"""The summaries of the trial files that a report has read, so that the next reads only those that changed."""

import contextlib
from collections.abc import Collection
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from searchbench.files import digest
from searchbench.report.load.summary import CaseSummary
from searchbench.storage import stamps
from searchbench.storage.run import Run


@cache
def _adapter() -> TypeAdapter[CaseSummary]:
    return TypeAdapter(CaseSummary)


class SummaryCache:
    def __init__(self, run: Run, code: str) -> None:
        self._run = run
        self._cache = stamps.Cache(run, "summaries")
        self._key = f"{code} {stamps.stamp(run.labels_file)}"
        self._old = self._cache.read(self._key)
        self._new: dict[str, Any] = {}

    def get(self, path: str, context: str) -> CaseSummary | None:
        """Return a trial file's summary, if the file, its cassettes and its `context` are as they were."""
        with contextlib.suppress(LookupError, TypeError, ValueError):
            stamp, cassettes, fields = self._old[path]
            if stamp == self._stamp(path, cassettes, context):
                summary = _adapter().validate_json(fields)
                summary.stamp, self._new[path] = stamp, self._old[path]
                return summary
        return None

    def put(self, summary: CaseSummary, cassettes: Collection[str], context: str) -> None:
        summary.stamp = self._stamp(summary.path, cassettes, context)
        with contextlib.suppress(ValueError):  # text that JSON cannot hold, such as half an emoji
            self._new[summary.path] = [summary.stamp, list(cassettes), _adapter().dump_json(summary).decode()]

    def close(self) -> None:
        self._cache.write(self._key, self._new)

    def _stamp(self, path: str, cassettes: Collection[str], context: str) -> str:
        return digest(f"{self._key} {context} {stamps.of_case(self._run, path, cassettes)}", 16)
