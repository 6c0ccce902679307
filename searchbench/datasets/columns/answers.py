"""Gold answers as other tools keep them: nested in an object, or as promptfoo's assertions."""

import re
from typing import Any, NamedTuple

from searchbench.datasets.columns import cells
from searchbench.datasets.table import header_key, shown

_ANSWER_KEYS = ("value", "text", "answer", "answers", "texts", "values", "spans", "name")
_ALIAS_KEYS = ("aliases", "alias", "alternatives")
_PRINTED_OBJECT = re.compile(r"""(?:\[\s*)?\{\s*["']\w+["']\s*:""")
_TEXT_ASSERTION = re.compile(r"equals|starts-with|i?contains(?:-any|-all)?")
# promptfoo keeps adding types, nearly all with a hyphen. Any other text is the answer itself, as it is there.
_TYPE = (
    r"[a-z]+(?:-[a-z0-9]+)+|equals|i?contains|regex|javascript|python|ruby|fn|eval|file|package|webhook|grade"
    r"|similar|factuality|classifier|moderation|guardrails|levenshtein|bleu|gleu|meteor|perplexity|cost"
    r"|latency|pi"
)
_ASSERTION = re.compile(rf"({_TYPE})(?:\([\d.]+\))?:(.*)", re.DOTALL)
_BARE_ASSERTION = re.compile(
    r"(?:not-)?(?:(?:is|contains|context)-[a-z-]+|answer-relevance|moderation|guardrails|perplexity-score)"
    r"(?:\([\d.]+\))?|(?:cost|latency|perplexity)\([\d.]+\)"
)
_LIST_ITEM = re.compile(r'\s*"([^"]*)"\s*(?:,|$)|([^,]+)')


class Expected(NamedTuple):
    """What one assertion asks for."""

    texts: list[str]
    needs_all: bool = False


def answers(value: Any) -> list[str]:
    """Return the answers in a cell, also from TriviaQA's `{"value", "aliases"}` or SQuAD's `{"text"}`."""
    if isinstance(value, str) and _PRINTED_OBJECT.match(value):
        if "array([" in value:
            raise cells.BadCell("holds an object as NumPy prints it; save the file as JSON Lines or Parquet")
        try:
            return answers(cells.literal(value)) or cells.items(value)
        except cells.BadCell:
            return cells.items(value)  # the answer is itself a piece of JSON
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return [answer for item in value for answer in answers(item)]
    if not isinstance(value, dict):
        return cells.items(value)
    fields = {header_key(str(key)): item for key, item in value.items()}
    if not fields.keys() & {*_ANSWER_KEYS, *_ALIAS_KEYS} and value:
        raise cells.BadCell(
            f"holds an object with keys such as {shown(next(iter(value)))}; "
            "name the answer's with --column answer=HEADER.KEY"
        )
    main = next(filter(None, (answers(fields.get(key)) for key in _ANSWER_KEYS)), [])
    return main + [alias for key in _ALIAS_KEYS for alias in answers(fields.get(key))]


def holds_assertions(header: str) -> bool:
    """Return whether a header is promptfoo's: `__expected` in a sheet, or `assert` in JSON."""
    return bool(re.fullmatch(r"__expected\d*|assert", header, re.IGNORECASE))


def assertions(value: Any) -> list[Expected]:
    """Return what each assertion in a cell asks for. One that is not about text raises BadCell."""
    if isinstance(value, list):
        return [expected for item in value for expected in assertions(item)]
    if isinstance(value, dict):
        return [_expected(str(value.get("type")), value.get("value"))]
    written = cells.text(value)
    if match := _ASSERTION.fullmatch(written):
        return [_expected(match[1], match[2])]
    if _BARE_ASSERTION.fullmatch(written):
        return [_expected(written, "")]
    return [_expected("equals", written)] if written else []


def _expected(kind: str, value: Any) -> Expected:
    if not _TEXT_ASSERTION.fullmatch(kind):
        raise cells.BadCell(
            f"has the assertion {shown(kind)}, which gives no answer to look for; "
            "write `contains: TEXT`, or delete it"
        )
    if kind.endswith(("-any", "-all")) and isinstance(value, str):
        value = [quoted or plain for quoted, plain in _LIST_ITEM.findall(value)]
    texts = cells.items(value)
    if not texts or any("{{" in text or text.startswith("file://") for text in texts):
        raise cells.BadCell(f"has {shown(kind)} with no text, a template or a file; write the answer out")
    return Expected(texts, kind.endswith("-all"))
