"""Claude with Anthropic's own web search."""

from collections.abc import Mapping

from searchbench import Answer, ModelProvider, Row

from ._filters import APPROXIMATE_LOCATION, Field, Filtered

# Later versions of the tool search from inside code execution, which not every model has.
SEARCH = {"type": "web_search_20250305", "name": "web_search"}


class Anthropic(Filtered, ModelProvider):
    base_url = "https://api.anthropic.com/v1"  # ANTHROPIC_BASE_URL may have the path or not
    key_env = "ANTHROPIC_API_KEY"
    dialect = "anthropic"
    since_protocol = 2
    takes_filters = {
        "include_domains": Field("allowed_domains", not_with=["tools"]),
        "exclude_domains": Field("blocked_domains", not_with=["tools"]),
        "country": APPROXIMATE_LOCATION,
    }
    takes_both_lists = False
    checked_against = "anthropic 2.25.0 and real replies"
    rows = {
        "anthropic_native": Row(
            label="Claude Sonnet 4.6 with its own search",
            model="claude-sonnet-4-6",
            search_usd=0.045,  # one search, 9,000 tokens in and 500 out
            max_usd=1.58,
            timeout=300,
        )
    }

    def headers(self) -> Mapping[str, str]:
        return {"x-api-key": self.key, "anthropic-version": "2023-06-01"}

    async def answer(self, question: str) -> Answer:
        # The model decides whether to search; how often it does is one of the things measured.
        return await self.create_message(question, tools=[SEARCH | self.filter_fields])
