"""Extract a document's main text. The functions block, and are thread-safe."""

import re
import threading
import warnings
from contextlib import closing
from dataclasses import dataclass

import httpx

from searchbench.fetcher.document import MAX_PAGE_BYTES, MAX_PDF_BYTES, Document
from searchbench.fetcher.failure import Cause, FetchFailed, too_large

ENOUGH_TEXT = 200
"""HTML with fewer characters of text may be a shell that JavaScript has yet to fill."""

_PDF_START = re.compile(rb"\s{0,1024}%PDF-")
_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|!--|html|head|body)", re.IGNORECASE)
_CHALLENGE_TITLE = re.compile(
    r"(just a moment|attention required|access denied|access to this page has been denied|robot check"
    r"|client challenge|pardon our interruption|ddos-guard|vercel security checkpoint)[.…!]*( \| .*)?",
    re.IGNORECASE,
)
_CHALLENGE_TEXT = re.compile(
    r"(verify(ing)?|confirm|prove|sure)( that)? you('re| are) (a human|human|not a (ro)?bot)"
    r"|are you a robot\?|checking your browser before|enable javascript and cookies to continue"
    r"|unusual traffic from your|incapsula incident id|enable js and disable any ad blocker",
    re.IGNORECASE,
)
_LONGEST_CHALLENGE = 1500
_PDFIUM = threading.Lock()  # PDFium is not thread-safe, even across documents


@dataclass(frozen=True)
class Extract:
    title: str
    text: str
    from_html: bool = False


def extract(document: Document) -> Extract:
    """Read HTML, a PDF, or any kind of plain text."""
    head, body = document.head, document.body
    if isinstance(body, str):
        return _from_html(body)
    if _PDF_START.match(body):
        return _from_pdf(body)
    if len(body) > MAX_PAGE_BYTES:
        raise too_large(MAX_PAGE_BYTES)
    text = decode(body, head.headers)
    if head.is_html or (head.media_type != "text/plain" and _HTML_START.match(text)):
        return _from_html(text)
    if "\0" in text:
        raise FetchFailed(Cause.UNSUPPORTED, "the URL is a binary file, not HTML, a PDF or text")
    return Extract("", text.strip())


def decode(body: bytes, headers: httpx.Headers) -> str:
    """Decode a page. Valid UTF-8 overrides the header, since many servers declare a default charset."""
    from bs4 import UnicodeDammit

    if not body:
        return ""  # or bs4 logs that it could not be decoded
    charset = httpx.Response(200, headers=headers).charset_encoding or "utf-8"
    # Pages labelled ISO-8859-1 often hold Windows-1252 punctuation, which would become control characters.
    page = UnicodeDammit(body, user_encodings=["utf-8", charset], smart_quotes_to="ascii", is_html=True)
    return page.unicode_markup or ""


def is_challenge(title: str, text: str) -> bool:
    """Return whether a page is a challenge for robots. An article about challenges is longer."""
    return len(text) < _LONGEST_CHALLENGE and bool(
        _CHALLENGE_TITLE.fullmatch(title) or _CHALLENGE_TEXT.search(text)
    )


def _from_html(html: str) -> Extract:
    # trafilatura's downloader, which we do not use, would put this in every run's summary.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
    import trafilatura

    # trafilatura takes a fragment for something other than HTML.
    tree = trafilatura.load_html(html if "<html" in html[:50].lower() else f"<html>{html}")
    if tree is None:
        return Extract("", "", from_html=True)
    title = " ".join(tree.xpath("string((//title[not(ancestor::svg)])[1])").split())
    text = trafilatura.extract(tree, include_comments=False) or trafilatura.html2txt(tree)
    return Extract(title, text.strip(), from_html=True)


def _from_pdf(body: bytes) -> Extract:
    import pypdfium2

    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(body)) as pdf:
            pages, length = [], 0
            for page in pdf:
                with closing(page), closing(page.get_textpage()) as letters:
                    pages.append(letters.get_text_bounded())
                length += len(pages[-1])
                if length > MAX_PDF_BYTES:  # its streams are compressed too
                    raise too_large(MAX_PDF_BYTES)
            title = pdf.get_metadata_value("Title")
    except pypdfium2.PdfiumError as error:
        raise FetchFailed(Cause.UNSUPPORTED, "the PDF is damaged or needs a password") from error
    # PDFium writes U+0002 for the hyphen of a word that breaks across lines.
    return Extract(title.strip(), "\n\n".join(pages).replace("\r\n", "\n").replace("\x02", "").strip())
