"""Telling a program's code from its comments, by the common rules of many languages. Nothing is run."""

import re
from bisect import bisect
from collections.abc import Iterator

from searchbench.text import identifiers

_FENCED = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+)[^`\n]*+\n(.*?)(?:\1[`~]*+[ \t\r]*+$|\Z)", re.M | re.S)
_IS_PYTHON = re.compile(
    r"^[ \t]*+(?:(?:async def|def|class|for|while|with|if) .*:|from [\w.]+ import .*|import [\w., ]+)\r?$",
    re.M,
)
_IS_NOT_PYTHON = re.compile(r"^[ \t]*+(?://|/\*|(?:func?|let|va[lr]) \w)", re.M)
"""Kotlin and Swift import as Python does."""
_IS_SQL = re.compile(r"^[ \t]*+(?:select|insert|update|delete|create|alter|pragma) (?!=)", re.M | re.I)
_COMMENTS = (
    r"(?<!\S)#(?![\[!]|(?:include|import|define|pragma|if|ifn?def)\b|[0-9a-fA-F]{3,8}[;,)]|[\w-]+ ?\{)[^\n]*",
    r"(?<![:\w/\\])//(?! ?\d+[,)])[^\n]*",
    r"(?<![\w.*\"'])/\*.*?(?:\*/|\Z)",
    r"<!--.*?(?:-->|\Z)|\{#[\s-].*?(?:#\}|\Z)",
    r"(?:^[ \t]*+;|(?:^|(?<=;))[ \t]*+--(?!\S))[^\n]*",
)


def _tokens(*comments: str) -> re.Pattern[str]:
    """Return a pattern of comments, and of the strings in which none can begin."""
    long = r"""(?:\b[ru])?(?P<quotes>"{3}|'{3})(?:\\.|[^\\])*?(?:(?P=quotes)|\\?\Z)"""
    short = r""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|`[^`]*+`"""
    return re.compile(rf"{long}|{short}|(?P<comment>{'|'.join(comments)})", re.M | re.S)


# Python has `//` as an operator, and a shell ends its options with `--`.
_PYTHON, _SQL, _OTHER = _tokens(r"#[^\n]*"), _tokens(*_COMMENTS, r"--(?!\w)[^\n]*"), _tokens(*_COMMENTS)


def unfenced(reply: str) -> str:
    """Return a reply's fenced blocks without the prose around them, or all of it if it has none."""
    blocks = list(_FENCED.finditer(reply))
    in_docstring = blocks and reply.count('"""', 0, blocks[0].start()) % 2
    return "\n".join(block[2] for block in blocks) if blocks and not in_docstring else reply


def uses(code: str, name: str) -> bool:
    """Return whether the code has the name outside its comments and docstrings.

    A name may itself be a comment, as `# fmt: skip` is.
    """
    edges = [edge for start, end in _remarks(code) for edge in (start + 1, end)]
    starts = (match.start() for match in identifiers.pattern(name).finditer(code))
    return any(bisect(edges, start) % 2 == 0 for start in starts)


def _remarks(code: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each comment and docstring."""
    is_python = _IS_PYTHON.search(code) and not _IS_NOT_PYTHON.search(code)
    if "*/" not in code:  # then `/*` is a wildcard, as in `path: /*`
        code = code.replace("/*", "/?")
    last, position = ":", 0
    for token in (_PYTHON if is_python else _SQL if _IS_SQL.search(code) else _OTHER).finditer(code):
        between, position = code[position : token.start()], token.end()
        opens_line = not between.rpartition("\n")[2].strip()
        last = between.rstrip()[-1:] or last
        # A long string on a line of its own is a docstring, unless it continues an expression.
        if token["comment"] or (token["quotes"] and opens_line and last not in "([{,=+\\"):
            yield token.end() - len(token[0].lstrip()), token.end()
        else:
            last = token[0][-1]
