"""The models that are used when the user names none: those of the first vendor whose key is set."""

from collections.abc import Sequence
from dataclasses import dataclass

from searchbench.environment import Environment


@dataclass(frozen=True, kw_only=True)
class Defaults:
    key_env: str
    agent: str
    """The model for the agent, and for writing questions."""
    small_judge: str
    large_judge: str


VENDORS: Sequence[Defaults] = (
    Defaults(
        key_env="OPENAI_API_KEY", agent="gpt-5.6-sol", small_judge="gpt-5.4-mini", large_judge="gpt-5.5"
    ),
    Defaults(
        key_env="ANTHROPIC_API_KEY",
        agent="anthropic:claude-sonnet-4-6",
        small_judge="anthropic:claude-haiku-4-5",
        large_judge="anthropic:claude-opus-4-8",
    ),
    Defaults(
        key_env="GEMINI_API_KEY",
        agent="gemini:gemini-3.8-flash",
        small_judge="gemini:gemini-3.8-flash",
        large_judge="gemini:gemini-3.1-pro-preview",
    ),
)


def available(environment: Environment) -> Defaults | None:
    """Return the models of the first vendor whose key is set."""
    return next((vendor for vendor in VENDORS if environment.get(vendor.key_env)), None)


def defaults(environment: Environment) -> Defaults:
    """Return the models of the first vendor whose key is set, or OpenAI's if none is."""
    return available(environment) or VENDORS[0]
