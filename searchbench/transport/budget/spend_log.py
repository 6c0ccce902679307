"""The log of what a run has spent over all its sessions. It survives crashes."""

import itertools
from collections import Counter
from pathlib import Path

from searchbench.files import append_line, dumps, read_log, write_whole

FORMAT = "searchbench-spend-v1"


class SpendLog:
    """Reservations and their settlements. One that was never settled counts at its worst case."""

    def __init__(self, path: Path | None) -> None:
        """Read the log at `path`. With no path, the log is kept only in memory."""
        self.spent = 0.0
        """Dollars spent, including `unconfirmed`."""
        self.unconfirmed = 0.0
        """The worst case of calls that were cut off, timed out or gave no usage."""
        self.uncounted: Counter[str] = Counter()
        """By row or model, the calls that had no price and reported no cost. They are not in `spent`."""
        self.reservations: dict[int, float] = {}
        self._path = path
        self._ids = itertools.count(1)
        self._logging = False
        for entry in read_log(path, FORMAT) if path else []:
            if isinstance(calls := entry.get("uncounted"), dict):
                self.uncounted.update({name: n for name, n in calls.items() if isinstance(n, int)})
            match entry:
                case {"spent": float() | int() as spent, "unconfirmed": float() | int() as unconfirmed}:
                    self.spent, self.unconfirmed = max(spent, 0), max(unconfirmed, 0)
                case {"hold": int(key), "at_most": float() | int() as usd}:
                    self.reservations[key] = max(usd, 0)
                case {"hold": int(key), "usd": float() | int() | None as usd} if key in self.reservations:
                    self._settle(key, usd)
        self.close()

    def reserve(self, usd: float) -> int:
        self._open()
        reservation = next(self._ids)
        self._log({"hold": reservation, "at_most": usd})
        self.reservations[reservation] = usd
        return reservation

    def settle(self, reservation: int, usd: float | None) -> float:
        """Replace a reservation by the call's cost (None for its worst case), and return that amount."""
        amount = self._settle(reservation, usd)
        self._log({"hold": reservation, "usd": usd})
        return amount

    def note_uncounted(self, name: str) -> None:
        self._open()
        self.uncounted[name] += 1
        self._log({"uncounted": {name: 1}})

    def close(self) -> None:
        for reservation in list(self.reservations):
            self._settle(reservation, None)
        if self._logging:
            self._summarise()

    def _open(self) -> None:
        if not self._logging:
            self._summarise()
            self._logging = True

    def _settle(self, reservation: int, usd: float | None) -> float:
        worst = self.reservations.pop(reservation)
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
