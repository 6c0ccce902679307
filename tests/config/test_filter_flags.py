"""The filters' flags, as users type them."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchbench.config.filter_flags import parse_filters
from searchbench.errors import UsageError
from searchbench.search.filters import Filters


@pytest.mark.parametrize(
    ("typed", "domains"),
    [
        (["https://www.Example.com/", "*.example.com", "EXAMPLE.com.", "site:example.com"], ["example.com"]),
        (["b.org, a.org,", "c.org 'a.org'"], ["a.org", "b.org", "c.org"]),
        ([".gov,*.edu,.ac.uk"], ["ac.uk", "edu", "gov"]),
        (["Bücher.de", "bu\u0308cher.de", "xn--bcher-kva.de"], ["xn--bcher-kva.de"]),
        (["straße.de", ".рф"], ["xn--p1ai", "xn--strae-oqa.de"]),
        (["www.com", "docs.python.org/*"], ["docs.python.org", "www.com"]),
    ],
)
def test_domains(typed, domains):
    filters = parse_filters({"include_domain": typed})

    assert list(filters.include_domains) == domains
    assert parse_filters({"include_domain": filters.as_flags().split()[1:]}) == filters


def test_the_other_filters():
    flags = {"after": "2025-1-5", "before": "2025-01-05", "country": "de", "language": " DE", "top_k": 3}
    day = date(2025, 1, 5)

    assert parse_filters(flags) == Filters(after=day, before=day, country="DE", language="de", top_k=3)
    assert parse_filters({"include_domain": ["a.org"], "exclude_domain": ["blog.a.org"]}).has_domains


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"include_domain": ["https://www.a.org/blog"]}, "has a path.*write a.org"),
        ({"include_domain": ["sites.txt"]}, "is a file's name"),
        ({"exclude_domain": [" , "]}, "--exclude-domain is empty"),
        *(
            ({"include_domain": [typed]}, "is not a domain")
            for typed in ("wikipedia", "me@a.org", "a.org:8080", "a..org", "*", "a.*", "-a.org", "${KEY}.org")
        ),
        ({"include_domain": ["www.a.org"], "exclude_domain": ["A.org"]}, "rules out all of"),
        ({"include_domain": ["nasa.gov"], "exclude_domain": [".gov"]}, "rules out all of"),
        *(
            ({"after": typed}, "--after .* YYYY-MM-DD")
            for typed in ("01/02/2025", "2025", "2025-02", "25-01-02", "2025-02-30", "yesterday", "")
        ),
        ({"after": "2025-01-02", "before": "2025-01-01"}, "No day is from"),
        *(({"country": typed}, "like US, GB") for typed in ("UK", "Germany", "", "US,GB")),
        *(({"language": typed}, "like en, ja") for typed in ("jp", "en-US", "")),
    ],
)
def test_a_mistake_is_refused(flags, message):
    with pytest.raises(UsageError, match=message):
        parse_filters(flags)


@given(st.text() | st.text("aü.*/:@-。 \udcff"))
def test_any_text_is_a_domain_or_a_usage_error(typed):
    try:
        domains = parse_filters({"include_domain": [typed]}).include_domains
    except UsageError:
        return
    assert domains
    assert all(domain.isascii() for domain in domains)


def test_long_lists_are_told_apart():
    many = [f"site{n}.org" for n in range(9)]

    was, now = Filters(include_domains=many).difference(Filters(include_domains=[*many[:8], "z.org"]))

    assert was.endswith("site3.org (and 5 more)")
    assert now == "with a list that differs in site8.org and z.org"
