"""A case: one row on one question in one mode, once."""

from dataclasses import dataclass
from functools import cached_property

from searchbench.files import safe_name

CONTRACT = "contract"


@dataclass(frozen=True, kw_only=True)
class CaseKey:
    """What identifies a case in a run. No test's name or question's position is part of it."""

    dataset: str
    mode: str
    row: str
    question: str
    trial: int

    @cached_property
    def name(self) -> str:
        """Its cassette's path in the run, without the suffix."""
        return f"{self._place}-t{self.trial}"

    @property
    def trial_file(self) -> str:
        """Its path in the run's report."""
        return f"trials/{self._place}/trial-{self.trial}.json"

    def judge_cassette(self, judge: str) -> str:
        return f"{self.name}.{safe_name(judge)}"

    @property
    def _place(self) -> str:
        return "/".join(map(safe_name, (self.dataset, self.mode, self.row, self.question)))


def shared_verdicts_folder(judge: str) -> str:
    """Return the folder of a run that holds a judge's verdicts on what several cases have in common."""
    return f"_verdicts/{safe_name(judge)}"
