"""Decoding the files that people save."""

import pytest

from searchbench.errors import UsageError
from searchbench.files import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["", "é", "Où?", "m²?", "question,answer\nPrice?,€5\n", "What is charset=windows-1252, Zoë?"]
)
def test_short_text_is_read_in_each_encoding(text, encoding):
    assert decode(text.encode(encoding), "set.csv") == text


def test_other_bytes_are_refused_in_a_file_but_not_in_a_name():
    with pytest.raises(UsageError, match=r"set\.csv is not in UTF-8, .*; save it as UTF-8"):
        decode(b"a\x81", "set.csv")

    assert decode(b"a\x81") == "a\ufffd"
