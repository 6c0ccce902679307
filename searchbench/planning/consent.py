"""The checks between a plan and its first paid call."""

import math
from collections.abc import Iterable

from searchbench.config.options import DEFAULT_CAP
from searchbench.environment import Environment
from searchbench.errors import UsageError
from searchbench.formatting import dollars
from searchbench.models.routes import Route


def unpriced(model: str) -> UsageError:
    return UsageError(
        f"{model} has no known price, so the cap could not hold; add "
        f'`"{model}" = {{ input = 1.0, output = 4.0 }}` with its dollars per million tokens '
        "(0 if it is free) under [tool.searchbench.prices] in pyproject.toml."
    )


def missing_keys(routes: Iterable[Route], environment: Environment) -> dict[str, str]:
    """Return the key variable of each model whose key is not set. Raise UsageError for a malformed URL."""
    missing = {}
    for route in routes:
        route.address(environment)
        if route.key_env and not environment.secret(route.key_env):
            missing[route.name] = route.key_env
    return missing


def require_consent(
    *, expected: float, spent: float, max_spend: float | None, confirmed: bool, smaller: str
) -> None:
    """Raise UsageError unless the cost is confirmed and fits the cap. `smaller` suggests a run that fits."""
    if not confirmed:
        raise UsageError(
            f"This is expected to cost {dollars(expected)}; add --confirm-paid to spend it, or see --plan."
        )
    if max_spend is None and spent + expected > DEFAULT_CAP:
        so_far = f" on top of the {dollars(spent)} that the run has spent" if spent else ""
        raise UsageError(
            f"This is expected to cost {dollars(expected)}{so_far}, over the default cap of "
            f"{dollars(DEFAULT_CAP)}; give --max-spend {enough(spent, expected)}"
            f"{smaller and f', or {smaller}'}."
        )


def enough(spent: float, expected: float) -> int:
    """Return a cap with room for the estimate to be low, and for the last call's worst case."""
    return math.ceil(spent + 1.2 * expected + 1)
