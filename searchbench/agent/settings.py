"""The settings that determine the agent's behaviour. A run freezes them."""

from pydantic import ConfigDict, NonNegativeInt, PositiveInt

from searchbench.models.defaults import VENDORS
from searchbench.models.refusals import DEFAULT_EFFORT
from searchbench.stored import Stored


class AgentSettings(Stored):
    model_config = ConfigDict(frozen=True)
    original_fields = (
        *("protocol", "model", "reasoning_effort", "max_turns", "max_searches", "max_fetches"),
        *("searches_per_turn", "fetches_per_turn", "max_hits", "max_output_tokens"),
    )

    protocol: PositiveInt = 1
    """The protocol version whose prompts the model is sent. The default model still gets those of 1."""
    model: str = VENDORS[0].agent
    reasoning_effort: str = DEFAULT_EFFORT
    """`off` leaves the field out, for a model that does not reason."""
    max_turns: PositiveInt = 8
    max_searches: PositiveInt = 14
    max_fetches: NonNegativeInt = 14
    searches_per_turn: PositiveInt = 2
    fetches_per_turn: PositiveInt = 2
    max_hits: PositiveInt = 10
    max_output_tokens: PositiveInt = 6_000
    command: str | None = None
    """What `--agent` ran in place of the fixed agent, without any key. It is a record, and is never run."""
