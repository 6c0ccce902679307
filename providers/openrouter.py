"""Any model on OpenRouter, with web search."""

from searchbench import Answer, Fault, ModelProvider, Reply, Row


class OpenRouter(ModelProvider):
    base_url = "https://openrouter.ai/api/v1"
    key_env = "OPENROUTER_API_KEY"
    checked_against = "openai 3.76.1 and real replies"
    rows = {
        # Perplexity ended support for Sonar on 2026-09-27; what serves this route now is not known.
        "openrouter_sonar_pro": Row(
            label="Sonar Pro via OpenRouter",
            model="perplexity/sonar-pro",
            search_usd=0.02,
            max_usd=0.15,
            timeout=180,
        )
    }

    def fault(self, reply: Reply) -> Fault | None:
        # Unless it is about the key's spending limit, a 403 is moderation of one question.
        fault = super().fault(reply)
        return Fault.BAD_REQUEST if reply.status == 403 and fault is Fault.BAD_KEY else fault

    async def answer(self, question: str) -> Answer:
        always_searches = str(self.row.model).startswith("perplexity/")
        return await self.chat(question, tools=[] if always_searches else [{"type": "openrouter:web_search"}])
