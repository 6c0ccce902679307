"""OpenAI's models with their own web search, or those of any gateway that serves the Responses API."""

from searchbench import Answer, ModelProvider, Row

from ._filters import APPROXIMATE_LOCATION, Field, Filtered


class OpenAI(Filtered, ModelProvider):
    base_url = "https://api.openai.com/v1"  # with the path, as OPENAI_BASE_URL has it
    key_env = "OPENAI_API_KEY"
    takes_filters = {
        "include_domains": Field("filters.allowed_domains", most=100, not_with=["tools"]),
        "country": APPROXIMATE_LOCATION,
    }
    checked_against = "openai 3.76.1 and real replies"
    rows = {
        "openai_native": Row(
            label="GPT-5.5 with its own search",
            model="gpt-5.5",
            search_usd=0.07,  # one search, 9,000 tokens in and 500 out
            max_usd=1.32,
            priced_on="2026-10-14",
            timeout=300,
        )
    }

    async def answer(self, question: str) -> Answer:
        # The model decides whether to search; how often it does is one of the things measured.
        return await self.respond(question, tools=[{"type": "web_search", **self.filter_fields}], store=False)
