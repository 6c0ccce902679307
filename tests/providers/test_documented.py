"""Each row's contract cassette, and what all rows must declare."""

import ast
import re

import pytest
from support import ROOT
from support.line import line
from support.vendors import CATALOG, DOCUMENTED, PAGE, QUESTION, ROWS, cassette

from searchbench import _public
from searchbench.transport.budget.prices import list_price


@pytest.mark.parametrize("key", ROWS)
async def test_the_contract_cassette_replays(key):
    row = ROWS[key]
    async with line(DOCUMENTED, row, name=key, catalog=CATALOG) as case:
        search = await case.adapter.ask(QUESTION)
        fetch = await case.adapter.fetch(PAGE) if row.native_fetch else None
    assert search.error is None
    assert [hit.url for hit in search.hits] == [PAGE, f"{PAGE}two"]
    assert search.hits[0].title == ("" if row.provider == "seltz" else "Made-up page one")
    if row.kind == "answer":
        assert search.answer.text.startswith("Made-up answer: it is reserved for examples.")
        model = "made-up/model" if key == "perplexity_sonar_pro" else row.model  # Perplexity chooses it
        assert (search.answer.searches, search.answer.model) == (1, model)
    else:
        assert [hit.snippet for hit in search.hits] == [
            "Made-up text: example.com is reserved for examples in documents.",
            "Made-up text: nobody can register it.",
        ]
    if row.model:
        assert 0 < search.usd < row.max_usd
    else:
        assert search.usd == row.search_usd
    if fetch:
        assert fetch.page.text == "Made-up page: example.com is reserved for examples in documents."
        assert fetch.usd == pytest.approx(row.fetch_usd)


@pytest.mark.parametrize("key", ROWS)
def test_a_row_says_what_it_is_and_what_it_rests_on(key):
    row = ROWS[key]
    assert row.label
    is_priced = row.provider not in ("jina", "ollama")  # we know no price of theirs
    assert (row.search_usd is not None) == is_priced
    assert (row.fetch_usd is not None) == (row.native_fetch and is_priced)
    assert CATALOG.provider(row).checked_against != "nothing"
    assert "not recorded from the vendor" in cassette(key)["metadata"]["origin"]


@pytest.mark.parametrize("key", [key for key, row in ROWS.items() if row.model])
def test_the_cap_reserves_at_least_what_a_model_row_declares(key):
    row = ROWS[key]
    assert CATALOG.provider(row).worst_usd(row, list_price(row.model)) >= row.max_usd > row.search_usd


def test_the_manual_lists_each_row_at_its_price():
    manual = (ROOT / "docs" / "providers.md").read_text(encoding="utf-8")
    table = re.findall(r"`(\w+)` ([\d.]+|unknown)\*?(†?)(?=,| \|)", manual)
    assert {key: (None if usd == "unknown" else float(usd), bool(named)) for key, usd, named in table} == {
        key: (row.search_usd, row.only_when_named) for key, row in ROWS.items()
    }
    assert all(f"| {CATALOG.provider(row).checked_against} |" in manual for row in ROWS.values())


def test_a_provider_imports_only_public_names_so_that_a_copy_keeps_working():
    for path in (ROOT / "providers").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and str(node.module).startswith("searchbench"):
                names = {alias.name for alias in node.names}
                assert (node.module, names - set(_public.__all__)) == ("searchbench", set()), path
