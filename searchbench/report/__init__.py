"""Reports: from a run's trial files to its boards, and from the boards to what a person reads.

A trial file becomes a `Record`, a board's records a `Sheet`, and a sheet a `Board` of the `Leaderboard`.
Renderers read only that last, which is also leaderboard.json.
"""

from searchbench.report.building import Incomplete, write_report
from searchbench.report.model import Leaderboard

__all__ = ["Incomplete", "Leaderboard", "write_report"]
