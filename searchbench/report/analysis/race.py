"""A race on a board: the decision at one look, and the race as a report gives it."""

from collections import Counter

from searchbench.report.analysis.checks import diagnostics
from searchbench.report.analysis.eligibility import missing_grades, outside_filters, suspicion
from searchbench.report.analysis.ranking import Ranking
from searchbench.report.load.board_data import BoardData
from searchbench.report.model import DroppedRow, RaceResult
from searchbench.stats.looks import Looks
from searchbench.stats.racing import is_settled, schedule
from searchbench.storage.race import Drop, Race


def looks_up_to(race: Race, questions: int) -> Looks:
    """Return the race's looks with at most so many questions, or else its first."""
    looks = schedule(race.horizons, race.alpha)
    return Looks(tuple(look for look in looks if look[0] <= questions) or (looks[0],))


def lacking(data: BoardData, race: Race, size: int) -> dict[str, set[str]]:
    """Return the survivors that lack results or verdicts on the first questions, and their missing ids."""
    ids, found = set(race.questions[:size]), {}
    for key in race.survivors:
        records = [record for record in data.records[key] if record.question in ids]
        asked = Counter(id_ for id_, _ in data.cells(data.rows[key]) if id_ in ids)
        if (absent := asked - Counter(record.question for record in records)) or missing_grades(records):
            found[key] = set(absent)
    return found


def look(data: BoardData, race: Race, size: int) -> Race:
    """Return the race after its look at the first questions. Nothing else has a bearing on the result."""
    ids = set(race.questions[:size])
    records = {key: [r for r in data.records[key] if r.question in ids] for key in race.survivors}
    records = {key: cases for key, cases in records.items() if not outside_filters(cases)}
    ranking = Ranking(data, records, sorted(ids), race.margin, looks_up_to(race, size))
    contest, clean = ranking.contest, diagnostics.error_free(ranking).contest.means
    dropped = {}
    for key, winner in contest.beaten_by.items():
        gap = contest.means[winner] - contest.means[key]
        # A row is dropped as soon as it can be, so one case less often undoes that, and proves nothing.
        by_errors = key not in clean or clean.get(winner, 0) - clean[key] < gap / 2
        if not suspicion(records[winner]):  # the board would not rank it
            had_error = any(record.had_error for record in records[key])
            difference = round(gap, 9)
            dropped[key] = Drop(
                after=size, beaten_by=winner, difference=difference, by_errors=had_error and by_errors
            )
    is_whole = len(contest.means) == len(records) and len(dropped) == len(contest.beaten_by)
    settled = is_whole and is_settled(contest, race.margin)
    return race.model_copy(update={"looked": size, "dropped": race.dropped | dropped, "settled": settled})


def result(data: BoardData) -> RaceResult | None:
    if (race := data.race) is None:
        return None
    horizon = min(size for size in race.horizons if size >= race.looked) if race.settled else None
    return RaceResult(
        stale=data.race_is_stale,
        ended=race.ended,
        settled=race.settled,
        metric=race.metric,
        dropped=[DroppedRow(row=key, **drop.model_dump()) for key, drop in race.dropped.items()],
        cases=sum(len(data.records.get(key, ())) for key in race.rows),
        cases_of_grid=len(race.rows) * sum(data.trials.get(id_, 0) for id_ in race.questions[:horizon]),
    )
