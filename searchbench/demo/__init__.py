"""The keyless demo: the name of its run, and its model and judge, which run in this process for free.

Its search engine is an ordinary provider, `providers/local.py`.
"""

from dataclasses import dataclass

from searchbench.demo import judge, model
from searchbench.errors import UsageError
from searchbench.models.apis.base import ApiName
from searchbench.models.routes import APIS, Route
from searchbench.transport.calls import Handler

RUN = "demo"


@dataclass(frozen=True)
class DemoModel:
    """A model that is reached by a route like any other, whose handler answers in place of the network."""

    name: str
    api: ApiName
    handler: Handler
    method: str
    """How it answers, for the note that a report has on it."""

    @property
    def note(self) -> str:
        role = "judge" if self is _JUDGE else "model"
        return f"The {role} `{self.name}` {self.method} and is not a language model."

    @property
    def route(self) -> Route:
        name, api, url = self.name, APIS[self.api], f"http://{self.name}.invalid/v1"
        return Route(name=name, model=name, api=api, base_url=url, handler=self.handler, plain=True)


_AGENT = DemoModel("baseline", "responses", model.respond, "follows fixed rules")
_JUDGE = DemoModel("overlap", "chat", judge.respond, "compares words")
MODELS = {each.name: each for each in (_AGENT, _JUDGE)}


def check_role(name: str | None, *, as_judge: bool) -> None:
    """Raise UsageError if the demo's model is named as a judge, or its judge as the agent's model."""
    if name == _JUDGE.name and not as_judge:
        raise UsageError(
            f"{name} is a judge and cannot be the agent's model; "
            f"give it with --judge, and use --model {_AGENT.name} for a free agent."
        )
    if name == _AGENT.name and as_judge:
        raise UsageError(
            f"{name} is an agent's model and cannot judge; "
            f"give it with --model, and use --judge {_JUDGE.name} for a free judge."
        )
