"""What a live session changes in how a board is decided: its race, and the looks that it has had."""

from collections import Counter
from collections.abc import Callable, Sequence

from searchbench.config.options import RunOptions
from searchbench.errors import UsageError
from searchbench.planning import sampling
from searchbench.planning.case import Case
from searchbench.stats import DEFAULT_MARGIN
from searchbench.stats.intervals import ALPHA, MIN_UNTIED
from searchbench.stats.looks import Looks
from searchbench.stats.racing import schedule
from searchbench.storage.index import Index
from searchbench.storage.manifest import BoardSpec, Manifest
from searchbench.storage.race import Drop, Race


def places_in_races(manifest: Manifest) -> dict[tuple[str, str], dict[str, int]]:
    """Return the place of each question, from 0, for each board that has a race."""
    return {(board.dataset, board.mode): board.race.places() for board in manifest.boards if board.race}


def out_of_race(manifest: Manifest) -> Callable[[Case], bool]:
    """Return a test of whether a race has already decided that a case is not needed."""
    races = {(board.dataset, board.mode): board.race for board in manifest.boards if board.race}
    places = places_in_races(manifest)

    def is_out(case: Case) -> bool:
        race = races.get(case.board)
        return race is not None and places[case.board].get(case.question, 0) >= race.reach(case.row)

    return is_out


def note_look(manifest: Manifest, board: BoardSpec, index: Index, *, partial: bool) -> None:
    """Count the verdict that a board has now, if it is finished or, with `partial`, if it is not.

    A kill or an outage is no look: it is not the user's choice, and must change no verdict.
    """
    trials = Counter(
        (entry.row, entry.question)
        for entry in index.cases.values()
        if entry.board == (board.dataset, board.mode)
    )
    whole = (
        sum(trials[key, id_] >= n for id_, n in board.trials.items()) for key in _providers(manifest, board)
    )
    size = sorted([0, 0, *whole])[-2]  # a verdict needs two rows
    if size >= MIN_UNTIED and (size < len(board.trials)) == partial and not board.race:
        board.looks = list(Looks(tuple(board.looks)).then(size, partial=partial).history)


def update_race(manifest: Manifest, board: BoardSpec, options: RunOptions, replaced: Sequence[Case]) -> None:
    """Start, extend or end the board's race. `replaced` are the cases that are recorded or judged again."""
    old = board.race
    if options.no_race and old:
        used = [look for look in schedule(old.horizons, old.alpha) if look[0] <= old.looked][-1:]
        board.looks = [(size, spent + ALPHA - old.alpha) for size, spent in used] or board.looks
        board.race = None
    if not (options.race or board.race):
        return
    if options.no_judge and manifest.mode(board.dataset, board.mode).judged:
        raise UsageError(f"A race on {board.mode} needs its grades as it goes; drop --no-judge.")
    race = _as_asked(manifest, board, options)
    withdrawn = [key for key in race.rows if _is_withdrawn(key, old, options)]
    if len(race.rows) - len(withdrawn) < 2:
        raise UsageError(f"A race on {board.mode} needs two providers or more; name them all with --vendors.")
    if old and not _has_looked_at(old, replaced) and _goes_on(manifest, board, old, race, withdrawn):
        race = old.model_copy(update={"questions": race.questions, "horizons": race.horizons})
    drops = {key: Drop(after=race.looked) for key in withdrawn if key not in race.dropped}
    board.race = race.model_copy(update={"dropped": race.dropped | drops})
    if len(board.race.survivors) < 2:
        board.race.settled = True


def _as_asked(manifest: Manifest, board: BoardSpec, options: RunOptions) -> Race:
    """Return the race with this session's rows, questions and options, and no decision yet."""
    old, mode = board.race, manifest.mode(board.dataset, board.mode)
    name = options.rank_by if options.rank_by in mode.rankable else old.metric if old else mode.primary.name
    metric = next(metric for metric in mode.metrics if metric.name == name)
    margin = old.margin if old else DEFAULT_MARGIN
    if options.margin is not None:
        margin = metric.margin_share(options.margin)
    kept = [id_ for id_ in old.questions if id_ in board.trials] if old else []
    questions = kept + sorted(board.trials.keys() - set(kept), key=sampling.place)
    earlier = old.horizons if old and kept == old.questions else []
    return Race(
        rows=_providers(manifest, board),
        questions=questions,
        horizons=sorted({*earlier, len(questions)}),
        metric=name,
        margin=margin,
        alpha=ALPHA - Looks(tuple(board.looks)).spent,
    )


def _has_looked_at(race: Race, cases: Sequence[Case]) -> bool:
    places, looked = race.places(), race.looked
    return any(places.get(case.question, looked) < min(looked, race.reach(case.row)) for case in cases)


def _goes_on(manifest: Manifest, board: BoardSpec, old: Race, new: Race, withdrawn: Sequence[str]) -> bool:
    """Return whether the old race's decisions stand. If not, it is run again on its recordings."""
    rejoined = any(drop.beaten_by is None and key not in withdrawn for key, drop in old.dropped.items())
    leaving = set(withdrawn) - set(old.dropped)  # the drops that these rows caused say nothing of the rest
    if any(drop.beaten_by in leaving for drop in old.dropped.values()):
        return False
    same_scores = not old.looked or old.inputs == manifest.race_inputs(board, old.questions[: old.looked])
    same_race = (old.rows, old.metric, old.margin) == (new.rows, new.metric, new.margin)
    return same_race and same_scores and not rejoined and new.questions[: len(old.questions)] == old.questions


def _is_withdrawn(key: str, old: Race | None, options: RunOptions) -> bool:
    if options.race and options.vendors:
        return key not in options.vendors
    drop = old.dropped.get(key) if old else None
    return drop is not None and drop.beaten_by is None and key not in options.vendors


def _providers(manifest: Manifest, board: BoardSpec) -> list[str]:
    return sorted(key for key in board.rows if manifest.rows[key].kind in ("search", "answer"))
