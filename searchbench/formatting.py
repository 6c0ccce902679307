"""How amounts, lists and untrusted text are written in every message and report."""

from collections.abc import Sequence

UNKNOWN = "-"


def dollars(value: float | None) -> str:
    """Return an amount with enough digits that a cheap call never reads as free."""
    if value is None:
        return UNKNOWN
    if 0 < value < 0.0001:
        return "<$0.0001"
    return f"${value:,.{2 if value == 0 or value >= 0.095 else 3 if value >= 0.0095 else 4}f}"


def seconds(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    if 0 < value < 0.001:
        return "<1 ms"
    return f"{value * 1000:.0f} ms" if 0 < value < 0.9995 else f"{value:,.{int(0 < value < 99.95)}f} s"


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.0%}"


def number(value: float | None, digits: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:,.{digits}f}"


def p_value(value: float | None) -> str:
    return UNKNOWN if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 'es' if noun.endswith('ch') else 's'}"


def join_names(names: Sequence[str], most: int = 5) -> str:
    """Return `a, b and c`. Past `most` names, the rest are counted."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def printable(text: str, encoding: str = "utf-8") -> str:
    """Return the text on one line, escaping control characters and any that the encoding lacks."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return text.encode(encoding, "backslashreplace").decode(encoding)
