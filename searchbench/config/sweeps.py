"""Sweeps: a row for each value of an option."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from searchbench.files import dumps
from searchbench.search.row import Row

_OF_A_TIER = ("search_usd", "fetch_usd", "max_usd", "priced_on", "requests_per_second", "timeout")


@dataclass(frozen=True)
class Variant:
    key: str
    values: dict[tuple[str, ...], Any]
    """The value of each swept option, by its path in `options`."""

    def row(self, base: Row, tiers: Sequence[Row]) -> Row:
        """Return `base` with these values. An option that chooses among `tiers` also chooses the price."""
        options, request = base.options, _request(base)
        for path, value in self.values.items():
            # An option replaces the request's field of its name, so it keeps the rest of that table.
            options = options | {path[0]: _with((request | options).get(path[0]), path[1:], value)}
        shown = ", ".join(f"{path[-1]}={_text(value)}" for path, value in self.values.items())
        update = {
            "options": options,
            "label": f"{base.label or base.key} ({shown})",
            "only_when_named": False,
        }
        return base.model_copy(update=update | self._price(base, options, tiers))

    def _price(self, base: Row, options: Mapping[str, Any], rows: Sequence[Row]) -> dict[str, Any]:
        deciding = [
            name
            for name in {path[0] for path in self.values}
            if options[name] != base.options.get(name)
            and any(_sets_price(name, *pair) for pair in itertools.combinations(rows, 2))
        ]
        for tier in (row for row in rows if _is_alike(row, base)):
            if deciding and all(tier.options.get(name) == options[name] for name in deciding):
                return tier.model_dump(include=set(_OF_A_TIER))
        return {"search_usd": None, "priced_on": None} if deciding else {}


def mistake(base: Row, variant: Variant) -> str | None:
    """Return what is wrong if the sweep names a setting of the row, which would be sent as an option."""
    names = {path[0] for path in variant.values} - (_request(base) | base.options).keys()
    if base.model and "model" in names:
        return "has a `sweep` of `model`, which is no option; give each model a table of its own"
    if name := min(names & {"options", "request"}, default=None):
        return f"has a `sweep` of `{name}`; name the option alone, as in sweep = {{ option = [1, 2] }}"
    return None


def _request(row: Row) -> dict[str, Any]:
    source = row.endpoint or row.mcp
    return (source.request if source else None) or {}


def _is_alike(one: Row, other: Row) -> bool:
    return (one.kind, one.model) == (other.kind, other.model)


def _sets_price(option: str, one: Row, other: Row) -> bool:
    """Return whether two tiers differ in price, and this option is what tells them apart."""
    names = {name for name in one.options | other.options if one.options.get(name) != other.options.get(name)}
    is_in_both = option in one.options and option in other.options
    tells_apart = option in names and (is_in_both or len(names) == 1)
    return _is_alike(one, other) and one.search_usd != other.search_usd and tells_apart


def variants(key: str, sweep: Any) -> list[Variant]:
    """Return a variant for each combination of values, or raise ValueError with the mistake and its fix."""
    lists = dict(_lists(sweep, ()))
    found: dict[str, Variant] = {}
    for values in itertools.product(*lists.values()):
        words = re.findall(r"[a-z0-9]+", " ".join(map(_text, values)).lower())
        variant = Variant("_".join([key, *words]), dict(zip(lists, values, strict=True)))
        if variant.key in (key, *found):
            raise ValueError(f"has a `sweep` that names two rows {variant.key}; give one a table of its own")
        found[variant.key] = variant
    return list(found.values())


def _lists(table: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    if isinstance(table, dict) and table:
        for name, value in table.items():
            yield from _lists(value, (*path, name))
    elif isinstance(table, list) and table and path:
        yield path, table
    else:
        raise ValueError("has a `sweep` without a list of values; write it as sweep = { option = [1, 2] }")


def _with(table: Any, path: tuple[str, ...], value: Any) -> Any:
    if not path:
        return value
    table = table if isinstance(table, dict) else {}
    return {**table, path[0]: _with(table.get(path[0]), path[1:], value)}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value).decode()
