"""`[tool.searchbench]` in pyproject.toml."""

import re

import pytest
from support import ROOT
from support.manual import example
from support.world import LIVE, TURN_USD

from searchbench.config.suite import Suite
from searchbench.errors import UsageError

CHANGES = example("own-search.md", "toml", "exa_news")
ROWS = "[tool.searchbench.rows"
OURS = f'{ROWS}.ours]\nurl = "https://search.example/q"\n'
TYPED = "typed-in-Fq2Xw9"


def test_a_built_in_row_keeps_all_that_the_table_leaves_out(rows):
    before, after = rows("")["tavily_basic"], rows(CHANGES)["tavily_basic"]

    assert after.model_dump() == before.model_dump() | {
        "label": "Tavily, our plan",
        "search_usd": 0.005,
        "priced_on": "2026-12-01",
        "requests_per_second": 1.6,
        "fetches_per_second": None,
    }


def test_a_new_row_takes_its_providers_rate_and_no_price(rows):
    row = rows(f'{ROWS}.exa_news]\nprovider = "exa"')["exa_news"]

    assert (row.kind, row.native_fetch, row.requests_per_second) == ("search", True, 10)
    assert (row.options, row.search_usd, row.paid) == ({}, None, True)


def test_a_price_of_ones_own_does_not_carry_the_list_prices_date(rows):
    assert rows(f"{ROWS}.exa_auto]\nsearch_usd = 0.001")["exa_auto"].priced_on is None


def test_another_model_does_not_inherit_the_price(rows):
    row = rows(f'{ROWS}.openai_native]\nmodel = "other"')["openai_native"]

    assert (row.model, row.search_usd, row.max_usd, row.label) == ("other", None, None, None)


def test_labels_options_and_prices_reach_the_wire_and_the_board(suite, world):
    suite.settings(CHANGES.replace("1.6", '20\noptions = { topic = "news" }'))
    flags = ("--vendors=tavily_basic,exa_news", "-m", "search_only")

    result = suite.pytest(suite.dataset(), *flags, *LIVE, env=world.env)

    assert result.ret == 0, result
    assert {seen.json["category"] for seen in world.seen("exa")} == {"news"}
    assert {(s.json["topic"], s.json["search_depth"]) for s in world.seen("tavily")} == {("news", "basic")}
    row = suite.rows()["tavily_basic"]
    assert (row["label"], row["median_cost_usd"]) == ("Tavily, our plan", pytest.approx(2 * TURN_USD + 0.005))


def test_after_recording_a_price_may_change_and_an_option_may_not(suite, world):
    flags = ("--vendors=tavily_basic", "-m", "search_only")
    assert suite.pytest(suite.dataset(), *flags, "--trials=1", *LIVE, env=world.env).ret == 0

    suite.settings(f'{ROWS}.tavily_basic]\nlabel = "Dear"\nsearch_usd = 1')
    assert suite.pytest(*flags).ret == 0
    row = suite.rows()["tavily_basic"]
    assert (row["label"], row["median_cost_usd"]) == ("Dear", pytest.approx(2 * TURN_USD + 1))

    suite.settings(f'{ROWS}.tavily_basic]\noptions = {{ topic = "news" }}')
    refused = suite.pytest(*flags)
    assert refused.ret == 4
    assert "give the row a new key, or replace all its recordings" in refused.out


@pytest.mark.parametrize(
    "saved",
    [
        CHANGES.replace("\n", "\r\n").encode("utf-8-sig"),
        CHANGES.replace("\n", "\r").encode(),
        CHANGES.replace(" ", "\N{NO-BREAK SPACE}").encode(),
        CHANGES.encode("utf-16"),
        f"# café\n{CHANGES}".encode("cp1252"),
        CHANGES.replace('"exa"', '" Exa "').replace("\n", "  \n\t").encode(),
        CHANGES.replace("search_usd", "Search-USD").replace("tavily_basic", "Tavily_Basic").encode(),
        CHANGES.replace("0.005", '"0.005"').replace("2026-12-01", "'2026-12-01'").encode(),
    ],
    ids=["windows", "old mac", "web page", "utf-16", "cp1252", "spaces", "capitals", "quotes"],
)
def test_the_file_means_the_same_however_it_was_saved(rows, saved):
    assert rows(saved) == rows(CHANGES)


def test_the_examples_that_init_writes_are_valid(rows, tmp_path):
    template = (ROOT / "searchbench/cli/template/pyproject.toml").read_text(encoding="utf-8")

    found = rows("\n".join(re.findall(r"^# (\[.*|\S+ = .*)$", template, re.M)))

    assert found["ours"].endpoint.fields == {"url": "link", "snippet": "text"}
    assert Suite(tmp_path).settings.prices["my-model"].output == 4


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        (f"{ROWS}.a]\n{ROWS}.a]", r"not valid TOML .*line 2"),
        (f"{ROWS}.brave]\n{ROWS}.Brave]", r"rows.brave is in pyproject.toml twice"),
        ("[tool.serchbench.rows.brave]", r"\[tool.serchbench\] .* call it \[tool.searchbench\]"),
        ("[searchbench.rows.brave]", r"\[searchbench\] .* call it \[tool.searchbench\]"),
        ("[tool.searchbench.row.brave]", r"searchbench.row .* did you mean rows\?"),
        (f"[{ROWS}]]", r"rows in pyproject.toml must be a table"),
        (f"{ROWS}.exa_dep]", r"names no known row; did you mean exa_deep\?"),
        (f"{ROWS}.exa]", r"did you mean exa_instant or exa_auto or "),
        (f"{ROWS}.zzz]", r"give a new row a `provider` or a `url`"),
        (f'{ROWS}.my-row]\nprovider = "exa"', r"The name 'my-row' .* underscores"),
        (f'{ROWS}.mine]\nprovider = "exa_auto"', r"'exa_auto', which has no file; did you mean exa\?"),
        (f'{ROWS}.brave]\nprovider = "exa"', r"is a row of brave"),
        (f"{ROWS}.brave]\nserch_usd = 1", r"brave.serch_usd .* not a setting; did you mean search_usd\?"),
        (f"{ROWS}.brave]\nnative_fetch = 1", r"brave.native_fetch .* not a setting"),
        (f"{ROWS}.brave]\nsearch_usd = -1", r"brave.search_usd .* greater than or equal to 0"),
        (f"{ROWS}.brave]\nsearch_usd = true", r"brave.search_usd .* not a switch"),
        (f'{ROWS}.brave]\nsearch_usd = "0,005"', r"brave.search_usd .* valid number"),
        (f"{ROWS}.brave]\nrequests_per_second = 0", r"requests_per_second .* greater than 0"),
        (f'{ROWS}.brave]\nbase_url = "localhost:80"', r"`base_url` that is not a URL"),
        (f'{ROWS}.brave]\nkey_env = "{TYPED}"', r"`key_env` that is not a variable name"),
        (f'{ROWS}.brave]\noptions = {{ api_key = "{TYPED}" }}', r"spells out its `api_key`"),
        (f'{ROWS}.brave]\nhits = "a"', r"has `hits`, which only a row with a `url` takes"),
        (f'{ROWS}.searxng]\nurl = "http://a.example"', r"use `base_url` to move a provider"),
        (f'{ROWS}.openai]\nurl = "http://a.example"', r"a new key for a `url`"),
        (f'{ROWS}.paid]\nurl = "http://a.example"', r"has the name of the marker `paid`"),
        (f'{ROWS}.ours]\nurl = "search.example/q"', r"no scheme and host.*OURS_BASE_URL"),
        (f'{ROWS}.ours]\nurl = "https://${{HOST}}/q"', r"no scheme and host.*OURS_BASE_URL"),
        (f'{ROWS}.ours]\nurl = "https://a.example/?apiKey={TYPED}"', r"spells out its `apiKey`"),
        (f'{ROWS}.ours]\nurl = "https://a.example/?exaApiKey={TYPED}"', r"spells out its `exaApiKey`"),
        (f'{OURS}request = {{ q = "{{query}}", all = [{{ password = "short" }}] }}', r"its `password`"),
        (f'{ROWS}.ours]\nurl = "https://me:{TYPED}@a.example/"', r"spells out its `password`"),
        (f'{OURS}request = {{ q = "{{query}}", auth = {{ token = "{TYPED}" }} }}', r"spells out its `token`"),
        (f'{OURS}request = {{ q = "{{q}}" }}', r"never sends the query"),
        (f'{OURS}request = {{ q = "${{query}}" }}', r"never sends the query"),
        (f'{OURS}headers = {{ Authorization = "Bearer $OURS_KEY" }}', r"write it as \$\{NAME\}"),
        (f'{OURS}headers = {{ "X Key" = "a" }}', r"header with a character"),
        (f'{OURS}method = "PUT"', r"ours.method .* 'GET' or 'POST'"),
        (f'{OURS}kind = "answer"', r"takes no `kind`"),
        (f'{OURS}fields = {{ snipet = "a" }}', r"fields.snipet .* did you mean snippet\?"),
        (f'{OURS}hits = "$.results[*]"', r"`hits` = '\$.results\[\*\]', which is not JMESPath"),
        (f'{OURS}hits = ""', r"`hits` = '', which is not JMESPath"),
        (f'{OURS}fields = {{ title = "first(names[:2])" }}', r"`fields.title` .* not JMESPath"),
        ("[tool.searchbench.prices.gpt-5.5]\ninput = 1", r"splits the name gpt-5.5 at its dot"),
        ("[tool.searchbench.prices.m]\ninput = 1", r"prices.m.output is missing"),
        ("[tool.searchbench.prices.m]\ninput = 1\nouput = 1", r"did you mean output\?"),
    ],
)
def test_a_mistake_gets_one_sentence_with_the_file_and_the_fix(rows, toml, said):
    with pytest.raises(UsageError, match=said) as raised:
        rows(toml)

    assert re.fullmatch(r".*pyproject\.toml.*; .*[.?]", str(raised.value))
    assert TYPED not in str(raised.value)


def test_pytest_prints_that_sentence_and_nothing_else(suite):
    suite.settings(f"{ROWS}.brave]\nlable = 'B'")

    result = suite.pytest()

    assert result.ret == 4
    assert result.out.strip() == (
        "ERROR: tool.searchbench.rows.brave.lable in pyproject.toml is not a setting; did you mean label?"
    )


def test_naming_a_newer_rows_own_provider_keeps_the_row(rows):
    table = f'{ROWS}.anthropic_native]\nprovider = "anthropic"'

    assert rows(table)["anthropic_native"] == rows("")["anthropic_native"]


def test_a_condition_or_a_page_token_is_no_key(rows):
    request = '{ q = "{query}", must = [{ key = "city", match = "Bern" }], page_token = "first-of-many" }'

    assert rows(f"{OURS}request = {request}")["ours"].endpoint.request["must"][0]["key"] == "city"
