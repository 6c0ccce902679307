"""The identity of a case: one trial of one row on one question in one mode."""

from dataclasses import dataclass
from functools import cached_property

from searchbench.files import safe_name

CONTRACT = "contract"


@dataclass(frozen=True, kw_only=True)
class CaseKey:
    """Identifies a case in a run, independently of the test's name and the question's position."""

    dataset: str
    mode: str
    row: str
    question: str
    trial: int

    @cached_property
    def name(self) -> str:
        """The path of the case's cassette in the run, without the suffix."""
        return f"{self._folder}-t{self.trial}"

    @property
    def board(self) -> tuple[str, str]:
        return self.dataset, self.mode

    @property
    def trial_file(self) -> str:
        """The path of the case's trial record in the run's report."""
        return f"trials/{self._folder}/trial-{self.trial}.json"

    def judge_cassette(self, judge: str) -> str:
        return f"{self.name}.{safe_name(judge)}"

    @property
    def _folder(self) -> str:
        return "/".join(map(safe_name, (self.dataset, self.mode, self.row, self.question)))


def shared_verdicts_folder(judge: str) -> str:
    """Return the folder of a run that holds a judge's verdicts on what several cases have in common."""
    return f"_verdicts/{safe_name(judge)}"
