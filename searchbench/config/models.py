"""The route and the price of a model, by the name that a suite gives it."""

from searchbench import demo
from searchbench.config.settings import Settings
from searchbench.judging import cross_encoder
from searchbench.models import routes
from searchbench.models.routes import ModelSpec, Route
from searchbench.transport.budget.prices import FREE, ModelPrice, list_price


def specify(name: str, settings: Settings, *, as_judge: bool) -> ModelSpec | None:
    """Return what a name stands for. A model of the user's that has the local judge's name keeps it."""
    local = cross_encoder.specify(name) if as_judge and name not in settings.prices else None
    return routes.specify(name, settings.models) or local


def route(name: str, spec: ModelSpec | None, settings: Settings, *, for_agent: bool) -> Route:
    """Return a model's route. Its address and key are always the suite's own, never a manifest's."""
    if name in demo.MODELS:
        return demo.MODELS[name].route
    if spec and cross_encoder.is_local(spec):
        return cross_encoder.route(name, spec)
    return routes.route(name, spec, settings.models.get(name), for_agent=for_agent)


def own_price(name: str, spec: ModelSpec | None, settings: Settings) -> ModelPrice | None:
    """Return the price that the settings give a model, under its name or the one that its server knows."""
    if name in demo.MODELS or cross_encoder.is_local(spec):
        return FREE
    return settings.prices.get(name) or (settings.prices.get(spec.model) if spec else None)


def listed_price(name: str, spec: ModelSpec | None) -> ModelPrice | None:
    return list_price(spec.model, host=spec.prefix) if spec else list_price(name)
