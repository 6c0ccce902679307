import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchbench.text.addresses import same_page_key

STORY = "https://news.example/2024/big-story"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (STORY, "HTTP://WWW.News.example.:80/2024//big-story/?srsltid=Af&UTM_source=x&fbclid=1#top"),
        (STORY, "m.news.example:443/2024/big%2Dstory/index.html"),
        (STORY, "https://amp.news.example/2024/big-story/amp/?amp=1"),
        (STORY, "https://news.example/amp/2024/big-story.amp?outputType=amp"),
        (STORY, "https://www.google.com/amp/s/news.example/2024/big-story"),
        (STORY, "https://news-example.cdn.ampproject.org/c/s/news.example/2024/big-story"),
        ("https://shop.example/?a=1&b=x+y", "https://shop.example/index.php?b=x%20y&gclid=2&amp;a=1"),
        ("https://en.wikipedia.org/wiki/São_Paulo", "https://en.m.wikipedia.org/wiki/S%c3%a3o%20Paulo"),
        ("https://a.example/Mercury_(planet)", r"https://a.example/Mercury\_\(planet\)"),
        ("https://bücher.example/", "https://xn--bcher-kva.example"),
        ("https://www.youtube.com/watch?v=Ab1&t=5", "https://youtu.be/Ab1?si=x"),
        ("https://www.shop.co.uk/", "https://m.shop.co.uk"),
    ],
)
def test_addresses_of_one_page(one, other):
    assert same_page_key(one) == same_page_key(other)


def test_addresses_of_different_pages():
    ends = ["", ":8080", "/a", "/A", "/a/b", "/a%2Fb", "/a?b", "/a%3Fb", "/%E9", "/%E8", "/#/pricing", "/amp"]
    ends += ["/products", "/products/amp", "/?id=2", "/?a=1&a=2", "/?a=2&a=1"]
    ends += [f"/?{name}=1" for name in ("id", "uid", "cid", "ref", "page", "keyword", "source", "lang")]
    urls = [f"https://shop.example{end}" for end in ends]
    urls += ["https://de.shop.example", "https://mobile.de", "https://amp.de", "m.com.au", "amp.com.au"]
    assert len(set(map(same_page_key, urls))) == len(urls)


@settings(derandomize=True)
@given(st.text())
def test_any_text_has_a_key(text):
    assert all(isinstance(same_page_key(start + text), str) for start in ("", "https://", "https://xn--"))
