"""Which route and price an outside agent gets for the model that it asks for."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from searchbench.config import models
from searchbench.config.options import RunOptions
from searchbench.config.suite import Suite
from searchbench.errors import Unfinished
from searchbench.models.apis.base import ApiName
from searchbench.models.model import Model
from searchbench.models.routes import ModelSpec, Route, specify
from searchbench.planning import consent
from searchbench.storage.manifest import Manifest
from searchbench.transport.budget.prices import ModelPrice
from searchbench.transport.recording import RecordingTransport

_SDKS = {"responses": "openai", "chat": "openai", "anthropic": "anthropic", "gemini": "gemini"}


@dataclass
class OutsideModels:
    """The models of one case. The agent chooses them as it runs, so none can be checked beforehand."""

    suite: Suite
    options: RunOptions
    manifest: Manifest
    transport: RecordingTransport
    has_answered: bool
    """Whether the agent has completed a case of this run."""
    _prices: dict[str, ModelPrice] = field(default_factory=dict)

    def find(self, api: ApiName, asked: str, *, recording: bool) -> Model:
        """Return the model of that name: the run's, a table's, a prefixed one, or else the vendor's."""
        route = next(
            route
            for route in self._routes(api, asked)
            if _SDKS[route.api.name] == _SDKS[api] and asked in (route.name, route.model)
        )
        price = self.price(route.name, None) or models.listed_price(route.name, self._model_spec(route.name))
        if price is None:
            raise Unfinished(str(consent.unpriced(route.name)).removesuffix("."))
        if recording and not (price.free or self.options.confirm_paid):
            raise Unfinished(f"the agent asked for {route.name}, which costs money; add --confirm-paid")
        self._prices[route.name] = price
        environment = self.suite.environment if recording else None
        return Model(
            self.transport, route, price=price, environment=environment, has_answered=self.has_answered
        )

    def price(self, name: str | None, stored: ModelPrice | None) -> ModelPrice | None:
        """Return the settings' price, else the run's, else the first that this case had."""
        name = name or self.manifest.agent.model
        own = models.own_price(name, self._model_spec(name), self.suite.settings)
        # Only this suite's settings can declare a model free: the manifest may be someone else's.
        in_run = self.manifest.prices.get(name) if name == self.manifest.agent.model else None
        return own or in_run or stored or self._prices.get(name)

    def _routes(self, api: ApiName, asked: str) -> Iterator[Route]:
        settings = self.suite.settings
        for name in (self.manifest.agent.model, *settings.models):
            yield models.route(name, self._model_spec(name), settings, for_agent=True)
        if model_spec := specify(asked, {}):
            yield models.route(asked, model_spec, settings, for_agent=True)
        name = asked if _SDKS[api] == "openai" else f"{api}:{asked}"
        yield models.route(name, None if name == asked else specify(name, {}), settings, for_agent=True)

    def _model_spec(self, name: str) -> ModelSpec | None:
        return specify(name, self.suite.settings.models)
