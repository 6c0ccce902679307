import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pages import rss, sitemap

from searchbench.errors import UsageError
from searchbench.generation.pages.listing import parse

URLS = ["https://a.example/caf%C3%A9?x=1&y=2", "https://b.example/wiki/Mercury_(planet)"]
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><entry>
<link rel="enclosure" href="talk.mp3"/><link href="post"/>
<published>2027-01-04T01:00:00+02:00</published><updated>2027-02-01T00:00:00Z</updated>
</entry><entry><title>No link</title></entry></feed>"""
NEWS = """
<?xml version="1.0"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:n="urn:n" xmlns:i="urn:i">
<url><i:image><i:loc>https://a.example/logo.png</i:loc></i:image><loc> https://a.example/blog/post </loc>
<lastmod>2027-02-01</lastmod><n:news><n:publication_date>2027-01-03T23:00Z</n:publication_date></n:news></url>
</urlset>"""


def urls(data, **download):
    return [
        link.url for link in parse(data if isinstance(data, bytes) else data.encode(), "it", **download).pages
    ]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("iso-8859-1", "café"), ("windows-1251", "новости"), ("shift_jis", "ニュース"), ("utf-16", "뉴스")],
)
def test_a_feed_is_read_in_the_encoding_that_it_or_its_server_names(encoding, word):
    feed = rss(link := f"https://a.example/{word}", encoding=encoding, title=word)
    assert urls(feed) == urls(gzip.compress(feed)) == [link]
    undeclared = feed.decode(encoding).partition("\n")[2].encode(encoding)
    assert urls(undeclared, headers={"content-type": f"text/xml; charset={encoding}"}) == [link]


@pytest.mark.parametrize(
    ("text", "notes"), [(ATOM, ["has 1 item with no link"]), (NEWS, [])], ids=["atom", "news"]
)
def test_an_entry_has_its_page_and_the_time_of_its_publication(text, notes):
    found = parse(text.encode(), "it", url="https://a.example/blog/feed")
    assert [(link.url, link.date.isoformat()) for link in found.pages] == [
        ("https://a.example/blog/post", "2027-01-03T23:00:00+00:00")
    ]
    assert found.notes == notes


def test_a_sitemap_may_have_a_blank_line_after_its_byte_order_mark():
    assert urls(NEWS.encode("utf-8-sig")) == ["https://a.example/blog/post"]


def test_a_feed_may_begin_with_a_blank_line():
    found = parse(b"\r\n" + rss(link := "https://a.example/новости", encoding="windows-1251"), "it")
    assert ([page.url for page in found.pages], found.notes) == ([link], [])


def test_a_feed_that_is_cut_off_says_so():
    found = parse(rss(*URLS).rpartition(b"<item>")[0], "it")
    assert (len(found.pages), "items may be missing" in found.notes[0]) == (1, True)


@pytest.mark.parametrize(
    "form",
    [
        "{}\r\n\r\n{}",
        "\ufeff# Mine\n  {}  \n# https://c.example/\n{}\n",
        "Pages:\n1. {}\n2. <{}>",
        "- [One]({})\n- `{}`",
        "# Docs\n- [One]({}): how to begin\n- See **[Two]({})**.",
        "```\nMy pages\nurl,title\n{},Node.js\n{},Two\n```",
        'title;url\n"One; two";{}\nTwo;"{}"',
        "[{0}]({0})\n[{1}]({1})",
        "|Page|Note|\n|-|-|\n|{}|one|\n|{}|two|",
        'url,"title; short"\n{},One\n{},Two',
        '[\n "{}",\n "{}"\n]',
    ],
)
def test_a_list_is_read_as_people_write_it(form):
    assert urls(form.format(*URLS)) == urls(form.format(*URLS).encode("utf-16")) == URLS


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (sitemap((URLS[0], 1)).replace(b"&amp;", b"&"), "not well-formed XML"),
        (rss(URLS[0], title="&#99999999999;"), "a damaged feed"),
        (sitemap(), "a sitemap with no URLs"),
        (gzip.compress(rss(*URLS))[:-20], "cut-off gzip"),
        (b"<!-- saved --><html><a href='https://a.example/'>", "is a web page"),
        (b'<?xml version="1.0"?><opml><outline xmlUrl="https://a.example/"/></opml>', "not in a form"),
        (b'{"items": [{"url": "https://a.example/"}]}', "not in a form"),
        (b'[{"url":"https://a.example/"},{"url":"https://b.example/"}]', "not in a form"),
        (b"Notes\nof\na\nmeeting at https://a.example/\non\nMonday", "a URL on each line"),
    ],
)
def test_anything_else_is_refused_with_its_cause(data, says):
    with pytest.raises(UsageError, match=says):
        parse(data, "it")


@given(
    st.sampled_from([rss((URLS[0], 1)), ATOM.encode(), NEWS.encode(), "\n".join(URLS).encode()]), st.data()
)
def test_a_damaged_source_is_read_or_refused(whole, data):
    start, end = sorted(data.draw(st.integers(0, len(whole))) for _ in range(2))
    try:
        assert urls(whole[:start] + data.draw(st.binary(max_size=4)) + whole[end:])
    except UsageError as error:
        assert str(error).startswith("it ")  # noqa: PT017
