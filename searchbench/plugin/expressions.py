"""Parse `-k` and `-m` with pytest's own parser. The private API that this needs is confined here."""

import ast
import re
from pathlib import Path

import pytest
from _pytest.mark.expression import IDENT_PREFIX, Scanner, expression

from searchbench.config.selectors import AllOf, AnyOf, Selectors, Term, Word


def read_selectors(config: pytest.Config) -> Selectors:
    option = config.option
    texts = [(option.keyword.strip(), False), (option.markexpr, True)]
    terms = [_parse(text, is_marker=is_marker) for text, is_marker in texts if text]
    if option.file_or_dir:
        terms.append(AnyOf([_argument(argument) for argument in option.file_or_dir]))
    return Selectors(terms)


def _parse(text: str, *, is_marker: bool) -> Term:
    try:
        tree, _ = expression(Scanner(text))
    except SyntaxError:  # pytest reports it when it selects
        return AllOf()
    return _term(tree.body, is_marker=is_marker, negated=False)


def _term(node: ast.expr, *, is_marker: bool, negated: bool) -> Term:
    """Push each `not` down to the words, by De Morgan's laws."""
    match node:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return _term(operand, is_marker=is_marker, negated=not negated)
        case ast.BoolOp(op=operator, values=values):
            terms = [_term(value, is_marker=is_marker, negated=negated) for value in values]
            return AllOf(terms) if isinstance(operator, ast.And) != negated else AnyOf(terms)
        case ast.Name(id=name) if is_marker:
            return Word(name.removeprefix(IDENT_PREFIX), is_marker=True, negated=negated)
        case ast.Name(id=name):
            return _keyword(name.removeprefix(IDENT_PREFIX), negated=negated)
    return AllOf()  # a marker with arguments is the user's own, and names nothing of ours


def _keyword(text: str, *, negated: bool = False) -> Term:
    """Split a keyword into words, since it can span several names, as a case's id does."""
    names = re.findall(r"\w+", text.lower().replace(".py", " "))
    words = [Word(name, negated=negated) for name in names]
    return AnyOf(words) if negated and words else AllOf(words)


def _argument(argument: str) -> Term:
    """Return the words in a test file's name and node id. A folder has none."""
    path, _, node = argument.partition("::")
    return _keyword(f"{Path(path).name} {node}") if path.endswith(".py") else AllOf()
