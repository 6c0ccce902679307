"""The cases that passed with today's code, recordings and trial file, which `--execute` does not replay."""

from dataclasses import replace
from functools import cache

from searchbench.files import digest
from searchbench.planning.builder import SessionBuilder
from searchbench.planning.case import Case
from searchbench.storage import stamps


class PassedCases:
    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self._cache = stamps.Cache(builder.run, "passed")
        self._code = stamps.of_code(builder.run)
        self._key = self._current_key()
        self._known: dict[str, str] = self._cache.read(self._key)
        self._changed = False
        self._fingerprint = cache(builder.spec.manifest.fingerprint)

    def mark(self) -> None:
        """Mark the session's cases that would pass again with the same result."""
        spec, options = self._builder.spec, self._builder.options
        if self._known and not (
            options.rerecord or options.retry_errors or self._builder.run.rerecord_log().pending
        ):
            spec.cases = [
                replace(case, is_unchanged=True)
                if not case.live and self._known.get(case.name) == self._stamp(case)
                else case
                for case in spec.cases
            ]

    def note(self, case: Case, *, passed: bool) -> None:
        before = self._known.pop(case.name, None)
        if passed:
            self._known[case.name] = self._stamp(case)
        self._changed |= before != self._known.get(case.name)

    def close(self) -> None:
        if (key := self._current_key()) != self._key or self._changed:
            self._cache.write(key, self._known)

    def _current_key(self) -> str:
        """Return a stamp of the code, and of the recordings that cases share."""
        folders = self._builder.run.cassettes.glob("_*")
        return self._code + stamps.stamp_all(file for folder in folders for file in stamps.files_in(folder))

    def _stamp(self, case: Case) -> str:
        cassettes = (case.name, *map(case.judge_cassette, case.judges))
        files = stamps.of_case(self._builder.run, case.trial_file, cassettes)
        return digest(f"{case.id} {self._fingerprint(*case.board, case.row)} {files}")
