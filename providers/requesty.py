"""Any model on Requesty with its maker's own web search, or on a gateway that takes the same tool."""

from searchbench import Answer, ModelProvider, Row

# The price of one answer is forecast from one search, 9,000 tokens in and 500 out.
MODELS = {
    "claude": ("Claude Sonnet 4.6", "anthropic/claude-sonnet-4-6", 0.045, 0.95),
    "gpt": ("GPT-5.5", "openai-responses/gpt-5.5", 0.07, 1.32),  # a plain `openai/` may not search
    "gemini": ("Gemini 3.8 Flash", "vertex/gemini-3.8-flash", 0.023, 0.30),
}


class Requesty(ModelProvider):
    base_url = "https://router.requesty.ai/v1"  # with the path, as REQUESTY_BASE_URL has it
    key_env = "REQUESTY_API_KEY"
    reports_search_fee = False
    checked_against = "openai 3.76.1 and documentation"
    rows = {
        f"requesty_native_{name}": Row(
            label=f"{label} with its own search, via Requesty",
            model=model,
            search_usd=expected,
            max_usd=worst,
            timeout=300,
        )
        for name, (label, model, expected, worst) in MODELS.items()
    }
    former_rows = {
        "requesty_native_gemini": [
            rows["requesty_native_gemini"].model_copy(update={"model": "vertex/google/gemini-3.8-flash"})
        ]
    }

    async def answer(self, question: str) -> Answer:
        # Only a stream is known to carry the sources.
        return await self.chat(
            question, tools=[{"type": "web_search"}], stream=True, stream_options={"include_usage": True}
        )
