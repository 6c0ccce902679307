"""Where each model's name leads."""

from searchbench.agent import baseline
from searchbench.agent.model import OPENAI, REQUESTY, Gateway
from searchbench.scoring import overlap

BASELINE = "baseline"

BUILT_IN = {
    BASELINE: Gateway(BASELINE, "http://baseline.invalid/v1", baseline.respond),
    "overlap": Gateway("overlap", "http://overlap.invalid/v1", overlap.respond),
}
"""They run in this process and cost nothing. Neither is a language model."""


def for_agent(model: str) -> Gateway:
    return BUILT_IN.get(model, OPENAI)


def for_judge(model: str) -> Gateway:
    return BUILT_IN.get(model, REQUESTY if "/" in model else OPENAI)
