"""Does each adapter work? Offline, on a reply written from the vendor's documented shape; live, for about a cent."""

import pytest

QUESTION = "What is the domain example.com reserved for?"
PAGE = "https://example.com/"


@pytest.mark.contract
async def test_contract(adapter, row):
    search = await adapter.ask(QUESTION)
    assert search.error is None
    if row.kind == "answer":
        assert search.answer.text, "the answer is empty"
    else:
        assert any(hit.snippet for hit in search.hits), "no hit has a snippet"
    if row.native_fetch:
        fetch = await adapter.fetch(PAGE)
        assert fetch.error is None
