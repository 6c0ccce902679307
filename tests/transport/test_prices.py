from datetime import UTC, datetime

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchbench.models.usage import read_usage
from searchbench.transport.budget.prices import Usage, list_price

WHEN = datetime(2026, 12, 1, tzinfo=UTC)
TOKENS = st.integers(0, 200_000)


@pytest.mark.parametrize("model", ["gpt-5.6-sol", "gpt-5.5", "gpt-5.4-mini", "claude-opus-4-8"])
@given(fresh=TOKENS, cached=TOKENS, output=TOKENS)
def test_a_frozen_price_gives_the_librarys_dollars_and_its_worst_case_bounds_them(
    model, fresh, cached, output
):
    price = list_price(f"gateway/{model}", WHEN)
    theirs = genai_prices.Usage(input_tokens=fresh + cached, cache_read_tokens=cached, output_tokens=output)

    cost = price.cost(Usage(input=fresh + cached, cached=cached, output=output))

    assert cost == pytest.approx(
        float(genai_prices.calc_price(theirs, model, genai_request_timestamp=WHEN).total_price)
    )
    assert cost <= price.worst(fresh + cached, output) + 1e-9


def test_an_unknown_model_has_no_price():
    assert list_price("no-such-model") is None


@pytest.mark.parametrize(
    "usage", [None, {}, {"input_tokens": 3}, {"input_tokens": "many", "output_tokens": 1}, []]
)
def test_usage_without_both_counts_is_unknown(usage):
    assert read_usage({"usage": usage}) is None
