"""Read the lines such as `Title: ` and `URL: ` in which many servers write their hits.

A snippet may hold blank lines, rules and lines that look like labels. So a hit begins only at a title that
has its URL, and that is set off in the way that the text's other hits are.
"""

import re
from itertools import pairwise

from searchbench.search.provider import PageError
from searchbench.search.results import Hit, Page

_DATES = ("Published Date", "Published", "Date")
_DETAILS = (*_DATES, "Author", "ID", "Relevance Score", "Score", "Engines", "Category", "Image", "Favicon")
_SNIPPETS = "Highlights|Text|Content|Description|Summary|Snippet"
_DETAIL = rf" *(?:{'|'.join(_DETAILS)}):.*(?:\n|\Z)"
_MORE_LINES = r"(?(number)|(?:(?!Title:| *URL:).*\n)*)"
"""The rest of a snippet above its URL. Numbered hits have none, since it could hold the next title."""
_HEAD = re.compile(
    rf"^(?:Title:|(?P<number>\d{{1,4}})\. )(?P<title>.*|\*\*[^*]{{1,500}}\*\*)\n"
    rf"(?P<before>(?:{_DETAIL}){{0,4}}(?: *(?:{_SNIPPETS}):.*\n{_MORE_LINES})?)"
    rf" *URL: *(?P<url>\S.*)(?:\n|\Z)(?P<after>(?:{_DETAIL})*)",
    re.MULTILINE,
)
_SNIPPET = re.compile(rf"^ *(?:{_SNIPPETS}):((?s:.*?))(?:^{_DETAIL})*\Z", re.MULTILINE)
_SNIPPET_LABEL = re.compile(rf"\A\s*(?:{_SNIPPETS}):")
_AFTER_SNIPPET = re.compile(r"^(?:Raw Content: |Favicon: |Images:\n\s*\[1\])", re.MULTILINE)
_DATE = re.compile(rf"^ *(?:{'|'.join(_DATES)}): *(?!N/A)(\S.*)", re.MULTILINE)
_PAGE_HEAD = re.compile(rf"# (.*)\nURL: (\S+)\n(?:{_DETAIL})*")


def read_hits(text: str) -> list[Hit]:
    text = text.replace("\r\n", "\n")
    heads = _heads(text)
    ends = [following.start() for _, following in pairwise(heads)]
    return [_hit(head, text[head.end() : end]) for head, end in zip(heads, [*ends, len(text)], strict=False)]


def read_page(text: str) -> Page:
    if head := _PAGE_HEAD.match(text):
        return Page(text=text[head.end() :].strip(), title=head[1], url=head[2])
    if not text.lstrip().startswith("Detailed Results:"):
        return Page(text=text)
    if not (head := _HEAD.search(text)):
        raise PageError("no page came back")
    return Page(text=text.partition("\nRaw Content: ")[2].strip(), url=head["url"])


def _heads(text: str) -> list[re.Match[str]]:
    found = list(_HEAD.finditer(text))
    # Where each URL stands above its title, a title would get the URL of the next hit.
    if not found or text[: found[0].start()].lstrip().startswith("URL:"):
        return []
    first, *rest = found
    if first["number"]:
        heads = [first]
        for head in rest:
            if head["number"] and int(head["number"]) == int(heads[-1]["number"]) + 1:
                heads.append(head)
        return heads
    rest = [head for head in rest if not head["number"]]
    is_ruled = "Author:" in first["after"]
    for gap in [("---\n\n", "---\n")] * is_ruled + [("\n\n", "\n---\n")]:
        if set_off := [head for head in rest if text.endswith(gap, 0, head.start())]:
            return [first, *set_off]
    return [first, *rest]


def _hit(head: re.Match[str], body: str) -> Hit:
    details = head["before"] + head["after"]
    body = _AFTER_SNIPPET.split(body)[0].rstrip().removesuffix("---").rstrip()
    above, _, last_line = body.rpartition("\n")
    if head["number"] and _DATE.match(last_line):
        body, details = above, f"{details}\n{last_line}"
    snippet, date = _SNIPPET.search(head["before"]), _DATE.search(details)
    title = " ".join(head["title"].split())
    return Hit(
        url=head["url"].strip(),
        title="" if title == "N/A" else title,
        snippet=(snippet[1] if snippet else _SNIPPET_LABEL.sub("", body)).strip(),
        date=date[1].strip() if date else None,
    )
