"""All that decides how the agent behaves. A run freezes it."""

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt

PROTOCOL = 1
"""The version of everything that the model is sent: prompts, tools, schemas and the form of tool results.

Recordings match on those bytes. To change one, raise this number and keep the old form for older runs.
"""


class AgentSettings(BaseModel):
    model_config = ConfigDict(frozen=True)

    protocol: int = PROTOCOL
    model: str = "gpt-5.6-sol"
    reasoning_effort: str = "medium"
    """`off` leaves the field out, for a model that does not reason."""
    max_turns: PositiveInt = 8
    max_searches: PositiveInt = 14
    max_fetches: NonNegativeInt = 14
    searches_per_turn: PositiveInt = 2
    fetches_per_turn: PositiveInt = 2
    max_hits: PositiveInt = 10
    max_output_tokens: PositiveInt = 6_000
