"""All that decides how the agent behaves. A run freezes it."""

from pydantic import ConfigDict, NonNegativeInt, PositiveInt

from searchbench.stored import Stored

PROTOCOL = 1
"""The version of everything that the model is sent: prompts, tools, schemas and the form of tool results.

Recordings match on those bytes. To change one, raise this number and keep the old form for older runs.
"""


class AgentSettings(Stored):
    model_config = ConfigDict(frozen=True)
    original_fields = (
        *("protocol", "model", "reasoning_effort", "max_turns", "max_searches", "max_fetches"),
        *("searches_per_turn", "fetches_per_turn", "max_hits", "max_output_tokens"),
    )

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
