"""The days that a vendor's date could mean."""

import re
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import sample

from searchbench.text.published import possible_days

SEEN = datetime(2025, 3, 15, 1, 30, tzinfo=UTC)


def read(text, language=None):
    spans = possible_days(text, seen_at=SEEN, language=language)
    return " or ".join(sorted({f"{a}" if a == b else f"{a}..{b}" for a, b in spans}))


@pytest.mark.parametrize(
    ("text", "days"),
    [
        *(
            (text, "2024-03-05")
            for text in (
                *("2024-03-05", "2024-03-05T10:00:00.000Z", "20240305", "2024/03/05", "Mar 5, 2024"),
                *("Tue, 05 Mar 2024 10:00:00 GMT", "5. März 2024", "5 mars 2024", "2024年3月5日"),
                *("1709632800", "1709632800000", "1709632800.0", " March\u00a05,  2024 "),
            )
        ),
        ("946598400000", "1999-12-31"),
        ("1701011200000", "2023-11-26"),
        ("2024-03-05T23:30:00-08:00", "2024-03-05..2024-03-06"),
        ("Tue, 05 Mar 2024 23:30:00 -0800", "2024-03-05..2024-03-06"),
        ("03/05/2024", "2024-03-05 or 2024-05-03"),
        ("13.02.2024", "2024-02-13"),
        ("2024", "2024-01-01..2024-12-31"),
        ("2024-02", "2024-02-01..2024-02-29"),
        ("December 2024", "2024-12-01..2024-12-31"),
        ("5 minutes ago", "2025-03-15"),
        ("3 hours ago", "2025-03-14"),
        ("1 hour ago", "2025-03-14..2025-03-15"),
        ("2 days ago", "2025-03-12..2025-03-13"),
        ("1096 days ago", "2022-03-14..2022-03-15"),
        ("vor 2 Tagen", "2025-03-12..2025-03-13"),
        ("2 weeks ago", "2025-02-22..2025-03-04"),
        ("2 months ago", "2024-12-13..2025-01-28"),
        ("1 year ago", "2023-03-15..2024-09-14"),
        *(
            (text, "")
            for text in (
                *("", "N/A", "n.d.", "None", "unknown", "12", "0", "Mar 5", "Monday", "10:30", "in 3 days"),
                *("1970-01-01T00:00:00Z", "0001-01-01T00:00:00", "2024-13-45", "999 years ago" * 9),
            )
        ),
    ],
)
def test_forms(text, days):
    assert read(text) == days


def test_the_runs_language_is_read_too():
    assert (read("5 maart 2024", "nl"), read("Mar 5, 2024", "aa")) == ("2024-03-05", "2024-03-05")


def test_every_date_in_the_real_replies_is_read():
    field = re.compile(r'"(?:page_age|age|publishedDate|publish_date|date|last_updated)": ?"([^"]+)"')
    texts = {text for path in sample("replies").rglob("*.json") for text in field.findall(path.read_text())}

    assert len(texts) > 30
    assert [text for text in texts if not read(text)] == []


@given(
    st.dates(date(1990, 1, 1), date(2030, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%b %d, %Y", "%d %B %Y", "%m/%d/%Y", "%d.%m.%Y", "%B %Y", "%Y"]),
)
def test_the_true_day_is_always_possible(day, form):
    assert any(first <= day <= last for first, last in possible_days(day.strftime(form), seen_at=SEEN))


@given(
    st.lists(st.sampled_from([*"0-/:.TZ+ ²", "9999", "0001", "999", "12", " years ago", "May"])).map("".join)
)
def test_no_text_raises(text):
    assert all(first <= last for first, last in possible_days(text, seen_at=SEEN))
