"""A suite's models: the two built-in ones, and the route and price of any name."""

from searchbench.config.settings import Settings
from searchbench.demo import judge, model
from searchbench.models import routes
from searchbench.models.apis.base import ApiName
from searchbench.models.routes import APIS, ModelSpec, Route
from searchbench.transport.budget.prices import FREE, ModelPrice, list_price
from searchbench.transport.calls import Handler

BASELINE = "baseline"


def _built_in(name: str, api: ApiName, handler: Handler) -> Route:
    base_url = f"http://{name}.invalid/v1"
    return Route(name=name, model=name, api=APIS[api], base_url=base_url, handler=handler, plain=True)


BUILT_IN = {
    BASELINE: _built_in(BASELINE, "responses", model.respond),
    "overlap": _built_in("overlap", "chat", judge.respond),
}
"""They run in this process and cost nothing. Neither is a language model."""


def route(name: str, spec: ModelSpec | None, settings: Settings, *, for_agent: bool) -> Route:
    """Return a model's route. Its address and key are always the suite's own, never a manifest's."""
    return BUILT_IN.get(name) or routes.route(name, spec, settings.models.get(name), for_agent=for_agent)


def own_price(name: str, spec: ModelSpec | None, settings: Settings) -> ModelPrice | None:
    """Return the price that the settings give a model, under its name or the one that its server knows."""
    if name in BUILT_IN:
        return FREE
    return settings.prices.get(name) or (settings.prices.get(spec.model) if spec else None)


def listed_price(name: str, spec: ModelSpec | None) -> ModelPrice | None:
    return list_price(spec.model, host=spec.prefix) if spec else list_price(name)
