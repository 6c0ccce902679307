"""How figures and lists are worded, the same in every report."""

from collections.abc import Sequence

from searchbench.report.model import MetricInfo
from searchbench.stats import Interval

UNKNOWN = "-"

MISS_CAUSES = {
    "never_retrieved": "Never retrieved",
    "cut_off": "Retrieved, but cut off",
    "not_returned": "Shown, not returned",
    "error": "Lost to an error",
}


def score(value: float | None, metric: MetricInfo, *, sign: bool = False) -> str:
    """To about a thousandth of the scale."""
    if value is None:
        return UNKNOWN
    digits = 0 if metric.high is None else 3 if metric.high - metric.low <= 1 else 2
    return f"{value:{'+' * sign}z,.{digits}f}"


def span(interval: Interval | None, metric: MetricInfo, *, sign: bool = False) -> str:
    return " to ".join(score(end, metric, sign=sign) for end in interval) if interval else UNKNOWN


def dollars(value: float | None) -> str:
    """With enough digits that a cheap call never reads as free."""
    if value is None:
        return UNKNOWN
    if 0 < value < 0.0001:
        return "<$0.0001"
    return f"${value:,.{0 if value == 0 else 2 if value >= 1 else 3 if value >= 0.01 else 4}f}"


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


def company(name: object, domain: object) -> str:
    return f"{name} ({domain})" if domain else str(name)


def listed(names: Sequence[str], most: int = 5) -> str:
    """`a, b and c`; past `most`, the rest are counted."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def visible(text: str, encoding: str = "utf-8") -> str:
    """On one line. What a terminal would obey, or the encoding lacks, appears as its escape."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return text.encode(encoding, "backslashreplace").decode(encoding)
