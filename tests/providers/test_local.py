import asyncio
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import ROOT
from support.line import line

from searchbench.search.discovery import discover

CATALOG = discover([ROOT / "providers"])
ROWS = {key: row for key, row in CATALOG.rows.items() if row.provider == "local"}
HISTORY = "https://demo.invalid/blackrock/history"


async def search(folder, row, query, limit=10, *, record=True):
    async with line(folder, row, {} if record else None, name=row, catalog=CATALOG) as case:
        return await case.adapter.search(query, limit)


def test_every_row_is_free_and_needs_no_key():
    assert len(ROWS) == 5
    assert not any(row.paid or CATALOG.provider(row).needs(row) for row in ROWS.values())


@pytest.mark.parametrize("row", [key for key, row in ROWS.items() if row.kind == "search"])
async def test_a_search_finds_the_page_and_replays(tmp_path, row):
    live = await search(tmp_path, row, "When was BlackRock founded?", 2)
    assert live.hits[0].url == HISTORY
    assert len(live.hits) <= 2
    assert (live.usd, len(live.calls)) == (0, 1)
    assert (await search(tmp_path, row, "When was BlackRock founded?", 2, record=False)).hits == live.hits


async def test_only_the_stemmed_row_matches_another_form_of_a_word(tmp_path):
    assert (await search(tmp_path, "local_bm25", "headquartering")).hits
    assert not (await search(tmp_path, "local_brief", "headquartering")).hits


async def test_the_strict_row_gives_up_words_from_the_end(tmp_path):
    hits = (await search(tmp_path, "local_strict", "BlackRock founded Microsoft")).hits
    assert [hit.url for hit in hits] == [HISTORY]


async def test_a_fetch_gives_what_a_snippet_cut_off(tmp_path):
    async with line(tmp_path, "local_brief", {}, catalog=CATALOG) as case:
        [hit] = (await case.adapter.search("BlackRock Fink", 1)).hits
        assert "1988" not in hit.snippet
        assert "founded in 1988" in (await case.adapter.fetch(f"{hit.url}#top")).page.text
        assert (await case.adapter.fetch("https://demo.invalid/nothing")).cause == "page_failed"


@pytest.mark.parametrize(("row", "has_the_year"), [("local_answer", True), ("local_opening", False)])
async def test_an_answer_quotes_the_pages_that_it_marks(tmp_path, row, has_the_year):
    async with line(tmp_path, row, {}, catalog=CATALOG) as case:
        answer = (await case.adapter.ask("When was BlackRock founded?")).answer
        assert ("1988" in answer.text) == has_the_year
        quotes = re.findall(r"(.+?) \[(\d)\] ?", answer.text)
        assert len(quotes) == len(answer.sources) > 0
        for quote, number in quotes:
            assert (
                quote in (await case.adapter._read_cited(answer.sources[int(number) - 1].url, None)).page.text
            )
        assert not (await case.adapter.ask("xyzzy")).answer.sources


@given(
    st.text() | st.lists(st.sampled_from([*'"*^():-+{}\0 ', "NEAR", "NOT", "OR", "title", "3M"])).map("".join)
)
@example("\ud800")
@example(" ".join(map(str, range(5_000))))
def test_no_query_is_read_as_syntax(query):
    async def ask(folder):
        return [await search(folder, row, query) for row in ("local_bm25", "local_strict")]

    with tempfile.TemporaryDirectory() as folder:
        assert all(found.ok for found in asyncio.run(ask(Path(folder))))
