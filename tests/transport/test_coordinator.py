"""What cases share, on a fake clock."""

import asyncio

import pytest
from support import clock

from searchbench.errors import Unfinished
from searchbench.transport.budget.cap import SpendCap
from searchbench.transport.budget.spend_log import SpendLog
from searchbench.transport.cassettes.store import Store
from searchbench.transport.coordinator import Coordinator


class Desk:
    """A coordinator, and calls through it that take a second."""

    def __init__(self, folder, cap=100, **options):
        self.spend_cap = SpendCap(SpendLog(folder / "spend.jsonl"), cap)
        self.coordinator = Coordinator(Store(folder), self.spend_cap, **options)
        self.starts = []

    async def call(self, row="a", role="search", rate=None, usd=0.1, fault=None, pause=0, stop=None):
        permit = await self.coordinator.admit("case", row, role, row, row[0], rate, 0.1)
        self.starts.append(round(clock.now(), 3))
        await asyncio.sleep(1)
        await self.coordinator.settle(permit, usd, fault, pause, stop)

    def together(self, *calls):
        async def main():
            return await asyncio.gather(*calls, return_exceptions=True), clock.now()

        outcomes, self.seconds = clock.run(main())
        assert all(isinstance(outcome, Unfinished | None) for outcome in outcomes), outcomes
        return [str(outcome) for outcome in outcomes if outcome]


def test_a_rows_first_call_goes_alone_so_a_bad_key_is_tried_once(tmp_path):
    desk = Desk(tmp_path)

    refusals = desk.together(*(desk.call(usd=0, fault="bad_key", stop="no") for _ in range(20)))

    assert (desk.starts, refusals, desk.spend_cap.spend_log.spent) == ([0], ["no"] * 19, 0)


@pytest.mark.parametrize("cap", [2, 5, 50])
def test_the_cap_holds_where_a_vendor_charges_ten_times_its_list_price(tmp_path, cap):
    desk = Desk(tmp_path, cap)

    desk.together(*(desk.call(usd=1) for _ in range(60)))

    assert desk.spend_cap.spend_log.spent == len(desk.starts) == cap


def test_a_fetchs_price_is_learnt_apart_from_a_searchs(tmp_path):
    desk = Desk(tmp_path, 3.1)
    desk.together(desk.call())

    desk.together(*(desk.call(role="fetch", usd=1) for _ in range(20)))

    assert desk.spend_cap.spend_log.spent == pytest.approx(3.1)


def test_vendor_concurrency_covers_all_of_a_vendors_rows_and_no_other_vendor(tmp_path):
    desk = Desk(tmp_path, vendor_concurrency=2)

    desk.together(*(desk.call(row) for row in ("a1", "a2", "a3", "a1", "a2", "a3", "b")))

    assert sorted(desk.starts) == [0, 0, 0, 1, 1, 2, 2]


def test_a_stopped_row_does_not_sit_out_its_queue(tmp_path):
    desk = Desk(tmp_path)
    calls = [desk.call(rate=0.1, stop="spent" if n == 1 else None) for n in range(30)]

    assert desk.together(*calls) == ["spent"] * 28
    assert desk.seconds < 15


def test_calls_that_only_wait_their_turn_are_not_on_the_bill(tmp_path):
    desk, on_disk = Desk(tmp_path), []

    async def look():
        await asyncio.sleep(5)
        on_disk.append(SpendLog(tmp_path / "spend.jsonl").spent)

    desk.together(look(), *(desk.call(rate=0.1) for _ in range(30)))

    assert on_disk == [0.1]


def test_ten_minutes_of_nothing_but_429_stop_the_row(tmp_path):
    desk = Desk(tmp_path)

    refusals = desk.together(*(desk.call(usd=0, fault="rate_limit", pause=30) for _ in range(100)))

    assert "a has answered only `too many requests` for 10 minutes" in refusals[0]
    assert 600 < desk.seconds < 700


def test_a_dead_workers_call_counts_at_its_worst_and_frees_what_it_held(tmp_path):
    desk = Desk(tmp_path, vendor_concurrency=1)

    async def main():
        await desk.coordinator.claim("dead", "page")
        await desk.coordinator.admit("dead", "a", "search", "a", "a", None, 0.5)
        desk.coordinator.close_case("dead", "a", failed=None, usd=None)
        await desk.coordinator.claim("case", "page")
        await desk.call()

    clock.run(main())

    assert (desk.spend_cap.spend_log.spent, desk.spend_cap.spend_log.unconfirmed) == (0.6, 0.5)


@pytest.mark.parametrize(
    ("outcomes", "stopped"),
    [([True] * 3, True), ([True, None, True, True], True), ([True, True, False, True, True], False)],
)
def test_only_three_failures_in_a_row_stop_a_row(tmp_path, outcomes, stopped):
    desk = Desk(tmp_path)
    for failed in outcomes:
        desk.coordinator.close_case("case", "a", failed=failed, usd=None)

    assert len(desk.together(desk.call("a"), desk.call("b"))) == stopped
