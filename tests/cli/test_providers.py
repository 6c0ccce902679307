import pytest
from support.vendors import CATALOG, KEY
from typer.testing import CliRunner

from searchbench.cli import app


@pytest.fixture
def listing(suite):
    return lambda: CliRunner().invoke(app, ["providers"], catch_exceptions=False).stdout


def block(output, provider):
    """A provider's lines, with single spaces."""
    (found,) = [text for text in output.split("\n\n") if text.startswith(f"{provider}: ")]
    return [" ".join(line.split()) for line in found.splitlines()]


def test_every_row_is_listed_within_80_columns(listing):
    lines = listing().splitlines()

    assert set(CATALOG.rows) <= {line.split()[0] for line in lines if line}
    assert max(map(len, lines)) <= 80


def test_a_row_shows_its_key_abilities_price_date_and_evidence(suite, listing):
    suite.write(".env", f"exa_api_key={KEY}")

    output = listing()

    row, exa = CATALOG.rows["exa_auto"], block(output, "exa")
    assert exa[:2] == ["exa: EXA_API_KEY is set", f"checked against {CATALOG.provider(row).checked_against}"]
    assert f"exa_auto search, fetch ${row.search_usd} ${row.fetch_usd} {row.priced_on}" in exa
    assert block(output, "tavily")[0] == "tavily: TAVILY_API_KEY is not set"
    assert block(output, "local")[0] == "local: needs no key"
    assert KEY not in output


def test_a_row_that_joins_only_when_named_says_so(listing):
    marked = {line.split()[0] for line in listing().splitlines() if line.endswith("if named")}

    assert marked == {key for key, row in CATALOG.rows.items() if row.only_when_named} > {"exa_keyless"}


def test_the_settings_show_from_any_folder_of_the_suite(suite, listing, monkeypatch):
    suite.settings(
        '[tool.searchbench.rows.brave]\nsearch_usd = 0.00005\n[tool.searchbench.rows.ours]\nurl = "http://a.example"\n'
        'headers = { x-key = "${OURS_KEY}" }'
    )
    monkeypatch.chdir(suite.path / "benchmarks")

    output = listing()

    assert block(output, "brave")[-2] == "brave search $0.00005 undated"
    assert block(output, "ours") == [
        "ours: OURS_KEY is not set",
        "checked against nothing",
        "ours search unknown",
    ]
