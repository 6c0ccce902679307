"""What a run has spent, over all its sessions, kept so that no crash can lose a dollar of it."""

import itertools
from collections import Counter
from pathlib import Path

from searchbench.files import append_line, dumps, read_log, write_whole

FORMAT = "searchbench-spend-v1"


class Bill:
    """A log of holds and their settlements. A hold that was never settled may have been billed in full."""

    def __init__(self, path: Path | None) -> None:
        """With no path, nothing outlives the session."""
        self.spent = 0.0
        """Dollars, `unconfirmed` included."""
        self.unconfirmed = 0.0
        """The worst case of calls that were cut off, timed out or gave no usage."""
        self.uncounted: Counter[str] = Counter()
        """By row or model, the calls that had no price and reported no cost. They are not in `spent`."""
        self.holds: dict[int, float] = {}
        self._path = path
        self._ids = itertools.count(1)
        self._logging = False
        for entry in read_log(path, FORMAT) if path else []:
            if isinstance(calls := entry.get("uncounted"), dict):
                self.uncounted.update({name: n for name, n in calls.items() if isinstance(n, int)})
            match entry:
                case {
                    "spent": float(spent) | int(spent),
                    "unconfirmed": float(unconfirmed) | int(unconfirmed),
                }:
                    self.spent, self.unconfirmed = max(spent, 0), max(unconfirmed, 0)
                case {"hold": int(hold), "at_most": float(usd) | int(usd)}:
                    self.holds[hold] = max(usd, 0)
                case {"hold": int(hold), "usd": float() | int() | None as usd} if hold in self.holds:
                    self._settle(hold, usd)
        for hold in list(self.holds):
            self._settle(hold, None)

    def hold(self, usd: float) -> int:
        self._open()
        hold = next(self._ids)
        self._log({"hold": hold, "at_most": usd})
        self.holds[hold] = usd
        return hold

    def settle(self, hold: int, usd: float | None) -> float:
        """Replace a hold by the call's cost, or with None by its worst case. Returns the amount."""
        amount = self._settle(hold, usd)
        self._log({"hold": hold, "usd": usd})
        return amount

    def note_uncounted(self, name: str) -> None:
        self._open()
        self.uncounted[name] += 1
        self._log({"uncounted": {name: 1}})

    def close(self) -> None:
        for hold in list(self.holds):
            self._settle(hold, None)
        if self._logging:
            self._summarise()

    def _open(self) -> None:
        if not self._logging:
            self._summarise()
            self._logging = True

    def _settle(self, hold: int, usd: float | None) -> float:
        worst = self.holds.pop(hold)
        amount = worst if usd is None else max(usd, 0)
        self.spent += amount
        self.unconfirmed += worst if usd is None else 0
        return amount

    def _log(self, entry: dict[str, object]) -> None:
        if self._path:
            append_line(self._path, dumps(entry))

    def _summarise(self) -> None:
        if self._path:
            totals = {
                "format": FORMAT,
                "spent": round(self.spent, 10),
                "unconfirmed": round(self.unconfirmed, 10),
                **({"uncounted": self.uncounted} if self.uncounted else {}),
            }
            write_whole(self._path, dumps(totals), durable=True)
