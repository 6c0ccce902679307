"""Gemini, grounded with Google Search."""

from collections.abc import Mapping

from searchbench import Answer, ModelProvider, Row


class Gemini(ModelProvider):
    base_url = "https://generativelanguage.googleapis.com/v1beta"  # GEMINI_BASE_URL may have the path or not
    key_env = "GEMINI_API_KEY"
    dialect = "gemini"
    since_protocol = 2
    checked_against = "google-genai 3.12.0 and real replies"
    rows = {
        "gemini_native": Row(
            label="Gemini 3.8 Flash with its own search",
            model="gemini-3.8-flash",
            search_usd=0.047,  # three queries, 600 tokens in and 1,300 out, as in a real reply
            max_usd=0.30,  # eight queries; the API has no limit on them
            timeout=300,
        )
    }

    def headers(self) -> Mapping[str, str]:
        return {"x-goog-api-key": self.key}

    async def answer(self, question: str) -> Answer:
        # Each source is a redirect through Google, with the site's domain as its title.
        return await self.generate_content(question, tools=[{"googleSearch": {}}])
