"""Decoding the files that people save."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchbench.errors import UsageError
from searchbench.files import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["", "Où?", "m²?", "question,answer\nPrice?,€5\n", "What is charset=windows-1252, Zoë?"]
)
def test_short_text_is_read_in_each_encoding(text, encoding):
    assert decode(text.encode(encoding), "set.csv") == text


def test_other_bytes_are_refused_in_a_file_but_not_in_a_name():
    with pytest.raises(UsageError, match=r"set\.csv is not in UTF-8, .*; save it as UTF-8"):
        decode(b"a\x81", "set.csv")

    assert decode(b"a\x81") == "a\ufffd"


@pytest.mark.parametrize(("answer", "encoding"), [("Москва", "cp1251"), ("Ερρίκος", "cp1253")])
def test_another_code_page_is_refused(answer, encoding):
    with pytest.raises(UsageError, match="save it as UTF-8"):
        decode(f"question,answer\n{answer}?,{answer}\n".encode(encoding), "set.csv")


@given(st.text(min_size=1).filter(lambda text: "\ufeff" not in text), st.sampled_from(["utf-8", "utf-16"]))
def test_unicode_is_never_misread(text, encoding):
    assert decode(text.encode(encoding), "set.csv") == text
