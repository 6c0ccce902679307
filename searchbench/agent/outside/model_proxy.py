"""Pass an outside agent's model calls to the transport, with the real key and a bound on their cost."""

import re
from collections.abc import Callable
from functools import partial
from urllib.parse import parse_qsl, unquote, urlencode

from searchbench.agent.outside.listener import HttpRequest, HttpResponse, refusal
from searchbench.files import dumps, loads
from searchbench.models.apis.base import ApiName, Json
from searchbench.models.faults import is_about_the_text
from searchbench.models.model import Model, output_limit
from searchbench.models.routes import APIS
from searchbench.models.streams import events
from searchbench.transport.calls import Reply

FindModel = Callable[[ApiName, str], Model]
"""Returns the model that a request names, or raises Unfinished if it cannot be paid for."""

_PATHS: dict[ApiName, re.Pattern[str]] = {
    "responses": re.compile(r"/openai(?:/v1)?/responses"),
    "chat": re.compile(r"/openai(?:/v1)?/chat/completions"),
    "anthropic": re.compile(r"/anthropic(?:/v1)?/messages"),
    "gemini": re.compile(r"/gemini(?:/v\w+)?/models/(?P<model>.+):(?P<method>(?:streamG|g)enerateContent)"),
}
_PASSED_HEADERS = ("anthropic-version", "anthropic-beta", "openai-beta")


async def forward(request: HttpRequest, find: FindModel, max_output_tokens: int) -> HttpResponse:
    """Forward a request to a model. Other endpoints are refused, since the cap cannot price them."""
    matches = ((api, pattern.fullmatch(request.path)) for api, pattern in _PATHS.items())
    api, match = next((pair for pair in matches if pair[1]), (None, None))
    if api is None or match is None:
        return refusal(404, f"only searches, fetches and a model's replies are served, not {request.path}")
    try:
        body = loads(request.body)
        name = unquote(match["model"]) if api == "gemini" else body["model"]
        limit = output_limit(body)
        if not isinstance(name, str) or not name or (limit or 0) < 0 or int(body.get("n") or 1) < 1:
            raise ValueError
    except (ValueError, LookupError, TypeError, AttributeError):
        return refusal(400, "the body must be a JSON object that names a model, with valid limits")
    model = find(api, name)
    if limit is None:
        _set_limit(body, api, model, max_output_tokens)
    path = APIS[api].path(model.name)
    if api == "gemini":
        path = path.replace("generateContent", match["method"])
    else:
        body["model"] = model.name
    hides_usage = api == "chat" and _ask_for_usage(body)
    query = urlencode([pair for pair in parse_qsl(request.query) if pair[0] != "key"])
    headers = {name: request.headers[name] for name in _PASSED_HEADERS if name in request.headers}
    target = f"{path}?{query}" if query else path
    call = await model.send(
        target, dumps(body), headers, model=model.route.name, is_unexplained=partial(_is_unexplained, body)
    )
    if (reply := call.exchange.reply) is None:
        return refusal(502, f"{model.route.name} gave no reply ({call.problem})")
    content_type = {"content-type": reply.headers.get("content-type", "application/json")}
    return HttpResponse(reply.status, _without_usage(reply.body) if hides_usage else reply.body, content_type)


def _is_unexplained(body: Json, refused: Reply) -> bool:
    """A refusal that names a field of the request is the agent's to handle, as by sending it without that."""
    words = set(re.findall(r"\w+", refused.text)) - {"model"}
    return words.isdisjoint(body) and not is_about_the_text(refused)


def _set_limit(body: Json, api: ApiName, model: Model, tokens: int) -> None:
    """Give a request with no output limit the run's, or the cap would reserve dollars for each call."""
    if api == "gemini":
        body["generationConfig"] = {**(body.get("generationConfig") or {}), "maxOutputTokens": tokens}
    else:
        names = {"responses": "max_output_tokens", "chat": model.limit_field, "anthropic": "max_tokens"}
        body[names[api]] = tokens


def _ask_for_usage(body: Json) -> bool:
    """Have a stream of chat chunks end with its usage. Return whether the agent had not asked for that."""
    options = given if isinstance(given := body.get("stream_options"), dict) else {}
    if not body.get("stream") or options.get("include_usage"):
        return False
    body["stream_options"] = {**options, "include_usage": True}
    return True


def _without_usage(stream: bytes) -> bytes:
    """Drop the chunk that holds only the usage, since a client that did not ask for it reads `choices[0]`."""
    blocks = re.split(rb"(?<=\n\n)|(?<=\r\n\r\n)", stream)
    return b"".join(
        block for block in blocks if not any(e.get("usage") and not e.get("choices") for e in events(block))
    )
