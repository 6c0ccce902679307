"""The `site:` terms in a query, for vendors that take domains only in a field."""

import re

from searchbench import Filters

# Matches `site:` and an adjacent OR, AND or `|`, but not `website:` or `-site:`.
_SITE = re.compile(
    r"""(?:(?<!\S)(?:OR|AND|\|)\s+)?(?<![^\s(\[])(?i:site:["']?(?:https?://)?(?:www\.|\*\.)?)"""
    r"""(\.?\w[\w.-]*)(?::\d+)?(/[^\s"'()\[\],;?#*]*)?[^\s()\[\]]*(?:\s+(?:OR|AND|\|)(?!\S))?"""
)


def split_sites(query: str) -> tuple[str, list[str]]:
    """Return the query without its sites, and those with their paths. Sites alone are their own query."""
    sites: dict[str, None] = {}
    for host, path in _SITE.findall(query):
        host = host.lower().rstrip(".")
        sites[(host if "." in host else f".{host}") + path.rstrip("/.")] = None
    if not sites:
        return query, []
    rest = re.sub(r"\(\s*\)|\[\s*\]", " ", _SITE.sub(" ", query))
    return " ".join(rest.split() or sites), list(sites)


def has_only_sites(query: str) -> bool:
    return bool(_SITE.search(query)) and not re.search(r"\w", _SITE.sub("", query))


def within(sites: list[str], filters: Filters) -> list[str]:
    """Return the sites that the run's filters allow whole. Any other would let a query override them."""

    def allowed(host: str) -> bool:
        included = not filters.include_domains or any(_under(host, d) for d in filters.include_domains)
        return included and not any(_under(host, d) or _under(d, host) for d in filters.exclude_domains)

    return [site for site in sites if allowed(site.partition("/")[0].lstrip("."))]


def _under(host: str, domain: str) -> bool:
    return f".{host}".endswith(f".{domain}")
