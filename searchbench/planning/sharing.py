"""The share of a case's verdicts that will be new, where the cases of a question share them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from searchbench.planning.case import Case
from searchbench.storage.index import IndexEntry

_NEW_IN_A_TRIAL = 0.25
"""The assumed share of a row's hits that differ when it is asked again."""


class Sharing:
    """Sharing as measured on a board's judged cases. Rows are assumed to share none until two have some."""

    def __init__(self, recorded: Sequence[IndexEntry], judges: Sequence[str]) -> None:
        judged = [entry for entry in recorded if set(judges) <= set(entry.judges)]
        self._begun = {entry.question for entry in judged}
        rows: dict[str, list[IndexEntry]] = defaultdict(list)
        trials: dict[tuple[str, str], list[IndexEntry]] = defaultdict(list)
        for entry in judged:
            trials[entry.question, entry.row].append(entry)
            if entry.trial == 1:
                rows[entry.question].append(entry)
        uses = sum(len(entry.shared) for group in rows.values() for entry in group)
        distinct = sum(len({name for entry in group for name in entry.shared}) for group in rows.values())
        self._of_new_question = distinct / uses if uses else 1.0
        self._of_new_row = _alone(rows.values(), 1.0)
        self._of_new_trial = _alone(trials.values(), _NEW_IN_A_TRIAL)

    def new_share(self, case: Case) -> float:
        if case.trial > 1:
            return self._of_new_trial
        return self._of_new_row if case.question in self._begun else self._of_new_question


def _alone(groups: Iterable[Sequence[IndexEntry]], otherwise: float) -> float:
    """Return the share of a case's verdicts that no other of its group uses, and so of one more case's."""
    counts = [Counter(name for entry in group for name in entry.shared) for group in groups if len(group) > 1]
    uses = sum(count.total() for count in counts)
    return sum(n == 1 for count in counts for n in count.values()) / uses if uses else otherwise
