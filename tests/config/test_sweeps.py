"""A table with a `sweep` makes a row for each value."""

import pytest
from support.manual import example
from support.world import LIVE

from searchbench.errors import UsageError

ROWS = "[tool.searchbench.rows"
MANUAL = example("own-search.md", "toml", "sweep")


def test_each_value_is_a_row_with_the_price_and_other_options(rows):
    found = rows(MANUAL)
    base, swept = found["tavily_advanced"], found["tavily_advanced_2"]

    assert base == rows("")["tavily_advanced"]
    assert swept.options == base.options | {"chunks_per_source": 2}
    assert (swept.search_usd, swept.fetch_usd, swept.priced_on) == (0.016, base.fetch_usd, base.priced_on)
    assert swept.label == "Tavily advanced (chunks_per_source=2)"


def test_an_option_that_chooses_a_tier_takes_the_tiers_price(rows):
    found = rows(f'{ROWS}.exa_auto]\nsweep = {{ type = ["auto", "deep", "brand-new"] }}')

    prices = [found[f"exa_auto_{name}"].search_usd for name in ("auto", "deep", "brand_new")]
    assert prices == [0.007, 0.012, None]
    found = rows(f'{ROWS}.perplexity_fast]\nsweep = {{ search_type = ["web", "fast"] }}')
    assert [found[f"perplexity_fast_{name}"].search_usd for name in ("web", "fast")] == [None, 0.001]
    found = rows(f'{ROWS}.linkup_answer]\nsweep = {{ depth = ["deep"] }}')
    assert found["linkup_answer_deep"].search_usd is None, "only the tiers of its searches have prices"


def test_a_dotted_name_keeps_the_rest_of_a_table_in_an_endpoints_request(rows):
    found = rows(
        f'{ROWS}.ours]\nurl = "https://search.example/q"\n'
        'request = { q = "{query}", options = { embedder = "small", ratio = 0.1, k = 1 } }\n'
        "sweep = { options.ratio = [1], options.k = [2] }"
    )

    assert found["ours_1_2"].options == {"options": {"embedder": "small", "ratio": 1, "k": 2}}


def test_a_model_is_not_swept_at_another_models_price(rows):
    with pytest.raises(UsageError, match="give each model a table"):
        rows(f'{ROWS}.openai_native]\nsweep = {{ model = ["gpt-5.5-pro"] }}')


def test_a_new_row_is_only_the_template_of_every_combination(rows):
    found = rows(
        f'{ROWS}.ours]\nurl = "https://search.example/q"\nsearch_usd = 0.002\n'
        "options = { rank = { k = 3 } }\n"
        "sweep = { rank.weight = [0.5, 1], fuzzy = [true, false] }\n"
        f"{ROWS}.ours_1_true]\nsearch_usd = 0.004"
    )

    prices = {key: row.search_usd for key, row in found.items() if key.startswith("ours")}
    assert prices == {
        "ours_0_5_true": 0.002,
        "ours_0_5_false": 0.002,
        "ours_1_true": 0.004,
        "ours_1_false": 0.002,
    }
    assert found["ours_0_5_false"].options == {"rank": {"k": 3, "weight": 0.5}, "fuzzy": False}


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("[1, 2]", "without a list of values"),
        ("{ n = 3 }", "without a list of values"),
        ("{ n = [] }", "without a list of values"),
        ('{ options.type = ["deep"] }', "name the option alone"),
        ('{ n = ["a-b", "a b"] }', "names two rows exa_auto_a_b"),
        ('{ api_key = ["sk-123456789"] }', "spells out its `api_key`"),
    ],
)
def test_a_mistake_is_named(rows, sweep, message):
    with pytest.raises(UsageError, match=message):
        rows(f"{ROWS}.exa_auto]\nsweep = {sweep}")


def test_swept_rows_are_recorded_and_follow_a_later_price(suite, world):
    suite.write("pyproject.toml", MANUAL)
    live = (suite.dataset(), "-k", "tavily_advanced_", "-m", "search_only", "--trials", "1", *LIVE)

    assert suite.pytest(*live, env=world.env).ret == 0
    sent = {seen.json["chunks_per_source"] for seen in world.seen() if "search_depth" in seen.json}
    before = suite.rows()["tavily_advanced_1"]["median_cost_usd"]
    suite.write("pyproject.toml", MANUAL + "search_usd = 1.016\n")

    assert sent == {1, 2}
    assert suite.pytest().ret == 0
    assert suite.rows()["tavily_advanced_1"]["median_cost_usd"] == pytest.approx(before + 1)
