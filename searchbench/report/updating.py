"""Bringing a run's report up to date after a session, with no more work than its changes need."""

import contextlib

from searchbench.report.analysis.board import ReportOptions
from searchbench.report.building import read_run, write
from searchbench.report.load.cache import SummaryCache
from searchbench.report.model import Leaderboard
from searchbench.report.render import summary
from searchbench.storage import stamps
from searchbench.storage.run import Run


def update_report(run: Run, options: ReportOptions) -> Leaderboard:
    """Return the run's leaderboard, and write what has changed. The caller holds the lock."""
    code, whole, pages = stamps.of_code(run), stamps.Cache(run, "report"), stamps.Cache(run, "questions")
    others = (
        str(path) for path in run.reports.parent.glob("*/leaderboard.json") if path.parent != run.reports
    )
    sources = [*stamps.files_in(run.cassettes), *stamps.files_in(run.reports / "trials"), *others]
    key = f"{code} {options} {stamps.stamp_all(sources)}"
    if whole.read(key).get("files") == _stamp_of_files(run):
        with contextlib.suppress(OSError, ValueError):
            return Leaderboard.model_validate_json((run.reports / "leaderboard.json").read_bytes())
    summaries, known = SummaryCache(run, code), pages.read(code)
    leaderboard = write(read_run(run, options, summaries), run.reports, known=known)
    summaries.close()
    pages.write(code, known)
    whole.write(key, {"files": _stamp_of_files(run)})
    return leaderboard


def _stamp_of_files(run: Run) -> str:
    # Each session writes its own summary.
    top = [path for path in run.reports.glob("[!.]*") if path.name not in ("trials", summary.FILE)]
    return stamps.stamp_all(
        file for path in top for file in (stamps.files_in(path) if path.is_dir() else [path])
    )
