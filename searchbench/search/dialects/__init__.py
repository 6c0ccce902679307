"""How each vendor's API reports a model's own search: its sources, its failures and its limits."""

from collections.abc import Mapping
from typing import Literal

from searchbench.search.dialects.anthropic import AnthropicDialect
from searchbench.search.dialects.gemini import GeminiDialect
from searchbench.search.dialects.openai import Dialect
from searchbench.search.dialects.perplexity import PerplexityDialect

DialectName = Literal["openai", "anthropic", "gemini", "perplexity"]
DIALECTS: Mapping[DialectName, Dialect] = {
    "openai": Dialect(),
    "anthropic": AnthropicDialect(),
    "gemini": GeminiDialect(),
    "perplexity": PerplexityDialect(),
}
