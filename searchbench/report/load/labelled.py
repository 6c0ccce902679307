"""Applying people's labels to a trial record. The file stays as the judges left it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from searchbench.benchmarks.definition import Mode
from searchbench.benchmarks.score import Score
from searchbench.benchmarks.score_check import check_score, scale_problem
from searchbench.errors import SearchbenchError
from searchbench.importing import describe_error
from searchbench.judging.verdicts import PEOPLE, PanelVerdict, Verdict
from searchbench.storage.trial_record import TrialRecord


class RescoreError(SearchbenchError):
    """A benchmark's `rescore` failed, which is not the trial file's fault."""


def with_labels(trial: TrialRecord, mode: Mode, labels: Mapping[str, str]) -> TrialRecord:
    """Return the record with a verdict for each of its labels, and the score that follows from them."""
    if not (people := list(_verdicts(trial, mode, labels))):
        return trial
    by_subject = defaultdict(list)
    for verdict in trial.verdicts:
        by_subject[verdict.subject].append(verdict)
    judges = {subject: PanelVerdict(verdicts) for subject, verdicts in by_subject.items()}
    panels = judges | {verdict.subject: PanelVerdict([verdict]) for verdict in people}
    score = Score(
        metrics=trial.metrics,
        ungraded=trial.ungraded,
        counts=trial.counts,
        proven=trial.proven,
        ranked=trial.ranked,
        details=trial.details,
    )
    if mode.rescore:
        try:
            check_score(score := mode.rescore(score, panels), mode)
        except Exception as error:
            raise RescoreError(
                f"`rescore` of {mode.name} failed ({describe_error(error)}); correct it."
            ) from error
    elif is_its_verdict(trial, mode):
        score = replace(score, metrics={**score.metrics, mode.primary.name: people[0].value}, ungraded=False)
    metrics, verdicts = {**trial.metrics, **score.metrics}, [*trial.verdicts, *people]
    changes = {"metrics": metrics, "ungraded": score.ungraded, "verdicts": verdicts}
    changes |= {"proven": score.proven, "ranked": score.ranked}
    return trial.model_copy(update={**score.details, **changes})


def is_its_verdict(trial: TrialRecord, mode: Mode) -> bool:
    """Return whether the case's score is plainly the value of its only verdict."""
    only_one = len({verdict.subject for verdict in trial.verdicts}) == 1
    # A 0 equals its value in any unit, so the rubric must be on the metric's scale too.
    values = [value for rubric in mode.rubrics for value in rubric.verdicts.values()]
    fits = not any(scale_problem({mode.primary.name: value}, mode) for value in values)
    return only_one and fits and trial.metrics.get(mode.primary.name) == PanelVerdict(trial.verdicts).value


def _verdicts(trial: TrialRecord, mode: Mode, labels: Mapping[str, str]) -> Iterator[Verdict]:
    choices = {rubric.name: rubric.verdicts for rubric in mode.rubrics}
    for item in trial.judged:
        if (label := labels.get(item.key, "")) in choices.get(item.rubric, ()):
            about = next(verdict.about for verdict in trial.verdicts if verdict.subject == item.subject)
            value, reason = choices[item.rubric][label], "This overrules the judge."
            yield Verdict(
                judge=PEOPLE, subject=item.subject, value=value, label=label, reason=reason, about=about
            )
