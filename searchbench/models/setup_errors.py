"""Tell from a reply that a model's settings are wrong, and say which one to change."""

import re
from urllib.parse import unquote, urlsplit

from searchbench.models.faults import error_in
from searchbench.models.routes import APIS, Route
from searchbench.models.streams import summary
from searchbench.transport.calls import Reply, describe

_NO_SUCH_MODEL = re.compile(
    r"model_not_found|unknown model|invalid model|not a valid model|no such model|deploymentnotfound|"
    r"\bmodels?\b[^\n]{0,120}?(?:not found|does not exist)"
)
_NO_SUCH_PATH = (404, 405, 501)


def setup_error(route: Route, address: str, reply: Reply) -> str | None:
    """Return one sentence if the server lacks the model or the API, which no later call would change."""
    server = f"the server at {shown(address)}"
    if reply.get("error.code") == "tool_use_failed":  # it quotes the model, which may say anything
        return None
    # A server that lacks Gemini's path may quote it, with its `/models/`.
    text = "" if reply.ok else unquote(reply.text).replace(unquote(route.api.path(route.model)), "").lower()
    if reply.status in (400, 404) and (
        _NO_SUCH_MODEL.search(text) or f'"model: {route.model.lower()}' in text
    ):
        fix = f"`model` under {_table(route)}" if route.table else "the name given to --model or --judge"
        return f"{server} does not know the model {route.model} ({describe(reply)}); check {fix}"
    api = f"{route.api.title} for {route.name}"
    if reply.status in _NO_SUCH_PATH or 300 <= reply.status < 400:
        return f"{server} does not serve {api} ({describe(reply)}); {_fix(route)}"
    document = summary(reply)
    if not reply.ok or error_in(document) or any(name in document for name in route.api.reply_fields):
        return None
    for other in APIS.values():
        if any(name in document for name in other.reply_fields):
            return f"{server} answers in {other.title}, not {route.api.title}; {_fix(route, other.name)}"
    return f"{server} does not answer in {api} ({describe(reply)}); {_fix(route)}"


def not_served(route: Route, address: str, reply: Reply) -> str | None:
    """Return `setup_error` for failed replies only, since a user's own request may get any shape."""
    return None if reply.ok else setup_error(route, address, reply)


def if_refused(route: Route, address: str) -> str | None:
    """Return what to do about a refused key, where checking the key may not be all."""
    if not route.table:
        return None
    key = f"check {route.key_env}" if route.key_env else "name its key's variable as `key_env`"
    return f"{key}, and that the server at {shown(address)} speaks the `api` under {_table(route)}"


def shown(address: str) -> str:
    """Return the address without its password and its query, which may hold a key."""
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _fix(route: Route, api: str | None = None) -> str:
    setting = f'`api = "{api}"`' if api else f"the `api` that it speaks ({', '.join(APIS)})"
    if route.table:
        return f"set {setting} under {_table(route)}" + ("" if api else ", or correct `base_url`")
    return (
        f"correct {route.url_env}, or give the model a table [tool.searchbench.models.NAME] in "
        f"pyproject.toml with {setting}"
    )


def _table(route: Route) -> str:
    name = route.name if re.fullmatch(r"[\w-]+", route.name, re.ASCII) else f'"{route.name}"'
    return f"[tool.searchbench.models.{name}] in pyproject.toml"
