"""Snippets as plain text, so that no vendor gains or loses by its markup.

What this returns is sent to the model, so changing it is a change of the agent's protocol.
"""

import html
import re

_INLINE = "a|abbr|b|cite|code|em|font|i|mark|s|small|span|strong|sub|sup|time|u"
_BLOCK = "blockquote|br|div|h[1-6]|hr|img|li|ol|p|pre|table|tbody|td|th|thead|tr|ul"
# Only known tags go: `List<T>` and `a < b` are text.
_TAG = re.compile(rf"</?(?:({_INLINE})|{_BLOCK})(?:\s+[\w:-]+=[^<>]{{0,2000}})?\s?/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
_LINK = re.compile(r"!?\[([^\[\]\n]{0,500})\]\((?:https?://|/|#)(?:[^()\s]|\([^()\s]{0,200}\)){0,2000}\)")
_BOLD = re.compile(r"\*\*(?=\S)([^*\n]{1,500})(?<=\S)\*\*")
_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)


def plain(text: str) -> str:
    # Looking for one character is far quicker than any pattern, or than looking for two.
    if "<" in text:
        text = _TAG.sub(lambda tag: "" if tag[1] else " ", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "]" in text:
        text = _LINK.sub(r"\1", _LINK.sub(r"\1", text))  # twice, for an image inside a link
    if "*" in text:
        text = _BOLD.sub(r"\1", text)
    if "#" in text:
        text = _HEADING.sub("", text)
    # Most texts need only their lines joined, which takes half the time. No other blank is printable.
    joined = " ".join(filter(None, text.splitlines()))
    return joined.strip() if joined.isprintable() and "  " not in joined else " ".join(text.split())


def cut_at_word(text: str, chars: int) -> str:
    """Cut text to a length, between words if possible, so that `Parisian` never becomes `Paris`."""
    return text if len(text) <= chars else text[: chars + 1].rpartition(" ")[0] or text[:chars]
