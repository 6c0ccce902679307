"""`load_run`, the public way to read a run's trial records."""

import warnings
from pathlib import Path

from searchbench.config.suite import Suite
from searchbench.report.load.labelled import with_labels
from searchbench.report.load.run import load_boards, no_trial_files, unread_notes
from searchbench.storage.trial_record import TrialRecord


def load_run(name: str | None = None, suite: Path | str = ".") -> list[TrialRecord]:
    """Return the trial records that a run's report is made of, with the metrics that its boards show.

    The run is `main` by default, or the demo while that is empty. Cases that are left out cause a warning.
    """
    run = Suite.around(Path(suite).resolve()).run_to_read(name)
    loaded = load_boards(run, run.read_manifest())
    trials = [
        with_labels(TrialRecord.read(run.reports / summary.path), data.mode, summary.labels).model_copy(
            update={"metrics": summary.metrics}
        )
        for data in loaded
        for summary in data.all_records()
    ]
    if not trials:
        raise no_trial_files(run.name)
    for note in unread_notes(loaded, run.name):
        warnings.warn(note, stacklevel=2)
    return trials
