"""Find what a model meant to say among its thinking, code fences and content parts."""

import re
from typing import Any

from searchbench.files import dumps, loads

_OPENS_THINKING = re.compile(r"\s*(?:<(think|thinking|thought|reasoning)>|\[THINK\])", re.IGNORECASE)
_CLOSES_THINKING = re.compile(r"</(?:think|thinking|thought|reasoning)>|\[/THINK\]", re.IGNORECASE)
_WHOLLY_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_OBJECT_AMONG_PROSE = re.compile(
    r"(?:[^{]*\n|[^{]*```(?:json)?)?[ \t]*(\{.*\})[ \t\r]*(?:(?:\n|```)[^{}]*)?", re.DOTALL | re.IGNORECASE
)


def text_of(content: Any) -> str:
    """Return the text of a message's content, which is a string, null or a list of typed parts."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, dict):  # a gateway has parsed the model's JSON
        return dumps(content).decode()
    parts = ({"text": part} if isinstance(part, str) else part for part in content)
    return "".join(part["text"] for part in parts if part.get("type", "text") in ("text", "output_text"))


def without_thinking(text: str) -> str:
    """Return what follows the thinking with which a reply opens. Thinking that never ends leaves nothing."""
    if not _OPENS_THINKING.match(text):
        return text
    end = _CLOSES_THINKING.search(text)
    return text[end.end() :].lstrip() if end else ""


def unfenced(text: str) -> str:
    """Return the text without a code fence around the whole of it."""
    fenced = _WHOLLY_FENCED.fullmatch(text.strip())
    return fenced[1] if fenced else text


def json_in(text: str) -> str:
    """Return the JSON object of a reply, or the reply without its thinking if it holds none.

    The object must stand in a fence or on lines of its own, and the prose around it must hold no other.
    """
    text = without_thinking(text)
    found = _object_in(text)
    # Some chat templates put the opening tag in the prompt, so the reply has only the closing one.
    if (end := _CLOSES_THINKING.search(text)) and not (found and end[0] in found and _is_json(found)):
        text = text[end.end() :]
        found = _object_in(text)
    return found or text


def _object_in(text: str) -> str | None:
    found = _OBJECT_AMONG_PROSE.fullmatch(text.strip())
    return found[1] if found and not unfenced(text).lstrip().startswith("[") else None


def _is_json(text: str) -> bool:
    try:
        loads(text)
    except ValueError:
        return False
    return True
