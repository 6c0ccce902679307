"""Hundreds of cases share a process, so each keeps little while it runs and nothing afterwards."""

import gc

import pytest
from support.line import line
from support.world import LIVE

from searchbench.errors import CassetteError
from searchbench.transport.calls import Reply


def replies():
    return sum(type(each) is Reply for each in gc.get_objects())


def test_a_finished_case_frees_its_replies_without_the_garbage_collector(suite, world):
    flags = (suite.dataset(), "--vendors", "exa_auto", "-m", "search_only", "--no-controls", *LIVE)
    gc.disable()
    try:
        before = replies()
        assert suite.pytest(*flags, env=world.env).ret == 0
        assert replies() == before
    finally:
        gc.enable()


async def test_a_journal_that_was_removed_in_mid_case_is_not_sealed_as_a_short_cassette(tmp_path, world):
    async def record():
        async with line(tmp_path, "exa_auto", world.env) as case:
            await case.adapter.search("widget 1")
            (tmp_path / "case.journal").unlink()
            await case.adapter.search("widget 2")

    with pytest.raises(CassetteError, match="lost its journal"):
        await record()
    assert not (tmp_path / "case.json.zst").exists()
