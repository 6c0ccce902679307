import pytest

from searchbench.transport.calls import Reply


@pytest.mark.parametrize(
    ("content_type", "encoding"),
    [
        ("text/plain; charset=iso-8859-1; format=flowed", "latin-1"),
        ('text/plain; charset="UTF-8"', "utf-8"),
        ("text/plain; charset=nonsense", "utf-8"),
        ("text/plain", "utf-8"),
    ],
)
def test_text_is_decoded_with_the_declared_charset(content_type, encoding):
    assert Reply(200, {"content-type": content_type}, "Köln".encode(encoding)).text == "Köln"


@pytest.mark.parametrize("headers", [{}, {"content-type": "application/json; charset=utf-8"}])
def test_json_may_start_with_a_byte_order_mark(headers):
    assert Reply(200, headers, '{"city": "Köln"}'.encode("utf-8-sig")).json == {"city": "Köln"}
