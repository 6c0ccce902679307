"""Does each adapter work? Offline, on a reply of the documented shape; live, for about a cent."""

import pytest

QUESTION = "What is the domain example.com reserved for?"
PAGE = "https://example.com/"


@pytest.mark.contract
async def test_contract(adapter, row):
    search = await adapter.ask(row.sample_query or QUESTION)
    assert search.ok, search.error
    if row.kind == "answer":
        assert search.answer.text, "the answer is empty"
    else:
        assert search.hits, "nothing was found; give the row a `sample_query` that its index can answer"
        assert any(hit.snippet for hit in search.hits), "no hit has a snippet"
    if row.native_fetch:
        fetch = await adapter.fetch(search.hits[0].url if row.sample_query and search.hits else PAGE)
        assert fetch.ok, fetch.error
