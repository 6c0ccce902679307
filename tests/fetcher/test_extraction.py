import asyncio
import json
import subprocess
import sys

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import sample
from support.server import Send

from searchbench.fetcher.extraction import decode, is_challenge

RUSSIAN = (
    "Поисковая система находит страницы по запросу и показывает их пользователю в порядке важности. " * 3
)
FRENCH = "Le moteur de recherche a déjà trouvé la réponse à cette question, près de la fenêtre. " * 3


def declaring(charset):
    return httpx.Headers({"content-type": f"text/html; charset={charset}"})


async def test_each_sample_page_yields_its_text_when_all_are_read_at_once(serve, fetcher):
    files = sorted(sample("pages").glob("*.html"))
    bodies = {f"/{file.name}": file.read_bytes() for file in files}
    site = serve(lambda seen: Send(bodies[seen.path], headers={"content-type": "text/html"}))
    pages = await asyncio.gather(*(fetcher.fetch(site.url + path) for path in bodies))
    assert len(pages) >= 7
    for file, page in zip(files, pages, strict=True):
        expected = json.loads(file.with_suffix(".expected.json").read_bytes())
        text = " ".join(page.text.split())
        assert [phrase for phrase in expected["main_text_contains"] if phrase not in text] == [], file.name
        assert [phrase for phrase in expected["main_text_omits"] if phrase in text] == [], file.name
        assert page.title
    assert max(len(page.text) for page in pages) > 12_000


@pytest.mark.parametrize("media_type", ["application/pdf", "application/octet-stream"])
async def test_pdfs_may_be_larger_than_pages(serve, fetcher, write_pdf, media_type):
    site = serve(
        lambda seen: Send(write_pdf(f"Page {seen.path}", 2_000_000), headers={"content-type": media_type})
    )
    pages = await asyncio.gather(*(fetcher.fetch(f"{site.url}/{n}") for n in range(6)))
    assert [(page.title, page.text) for page in pages] == [("Annual report", f"Page /{n}") for n in range(6)]


async def test_pdfs_that_cannot_be_read(serve, fetcher, write_pdf, cause_of):
    bodies = {
        "/too_large": write_pdf("x", 10_000_000),
        "/empty": write_pdf(""),
        "/unsupported": b"%PDF-1.4 cut",
    }
    site = serve(lambda seen: Send(bodies[seen.path], headers={"content-type": "application/pdf"}))
    assert [f"/{await cause_of(fetcher, site.url + path)}" for path in bodies] == list(bodies)


@pytest.mark.parametrize(
    ("media_type", "body"),
    [("text/plain", "<html> is a tag"), ("application/json", '{"city": "Köln"}'), ("text/csv", "a,b\n1,2")],
)
async def test_plain_text_is_kept_as_it_is(serve, fetcher, media_type, body):
    site = serve(lambda seen: Send(body, headers={"content-type": media_type}))
    assert (await fetcher.fetch(site.url)).text == body


@pytest.mark.parametrize(
    ("opening", "media_type"),
    [
        ("", "text/html"),
        ("<!doctype html><title>Moteur</title>", ""),
        ('<?xml version="1.0" encoding="utf-8"?>\n<!DOCTYPE html><html><body>', "application/xhtml+xml"),
    ],
)
async def test_html_in_any_wrapping(serve, fetcher, opening, media_type):
    site = serve(lambda seen: Send(f"{opening}<p>{FRENCH}</p>", headers={"content-type": media_type}))
    assert (await fetcher.fetch(site.url)).text == FRENCH.strip()


@pytest.mark.parametrize(
    ("media_type", "body"),
    [("image/png", b"\x89PNG"), ("application/zip", b"PK\x03\x04\x14\x00\x00\x00\x08")],
)
async def test_binary_files_are_unsupported(serve, fetcher, cause_of, media_type, body):
    site = serve(lambda seen: Send(body, headers={"content-type": media_type}))
    assert await cause_of(fetcher, site.url) == "unsupported"


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [
        (RUSSIAN, "koi8-r", "KOI8-R"),
        (RUSSIAN, "cp1251", ""),
        (FRENCH, "cp1252", "iso-8859-1"),
        (f'<meta charset="windows-1252">{FRENCH}', "cp1252", ""),
        (FRENCH, "utf-8", "iso-8859-1"),
        (FRENCH, "utf-16", "utf-8"),
        ('<meta charset="koi8-r">да', "koi8-r", "utf-8"),
        ('<meta charset="utf-16">.', "ascii", "nonsense"),
        ("検索", "shift_jis", "Shift_JIS"),
        (r"\ud800", "ascii", "unicode_escape"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_charsets(text, encoding, declared):
    assert decode(text.encode(encoding), declaring(declared)) == text


def test_windows_punctuation_in_a_page_labelled_latin_1_is_kept_as_ascii():
    assert decode("“1990–95”".encode("cp1252"), declaring("iso-8859-1")) == '"1990-95"'


def test_an_empty_page_logs_no_warning(caplog):
    assert (decode(b"", declaring("utf-8")), caplog.text) == ("", "")


@given(st.binary(), st.sampled_from(["", "utf-8", "utf-16", "utf-7", "euc-kr", "hex", "idna", "undefined"]))
def test_any_bytes_decode_to_text_that_can_be_stored(body, charset):
    text = decode(body, declaring(charset))
    assert text.encode().decode() == text


def test_an_article_about_challenges_is_not_one():
    assert is_challenge("Just a moment...", "")
    assert is_challenge("shop.test", "Please verify you are a human.")
    assert not is_challenge("Access denied errors in MySQL", "Grant the privilege.")
    assert not is_challenge("CAPTCHA", "Sites ask you to verify you are human. " * 50)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, searchbench.fetcher; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"playwright", "trafilatura", "pypdfium2"} & set(modules.split())
