"""Snippets as plain text."""

from hypothesis import given
from hypothesis import strategies as st

from searchbench.search.plaintext import plain


@given(st.text("aé \t\n\r\x0b\x1c\x1f\x85\xa0\u200b\u2003\u2028\u3000"))
def test_every_run_of_blanks_becomes_one_space(text):
    assert plain(text) == " ".join(text.split())
