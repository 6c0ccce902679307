import asyncio
import errno
import gzip
import socket
import ssl
import subprocess
import time

import pytest
from support import program
from support.server import Send

from searchbench.fetcher import FetchFailed, http

TEXT = {"content-type": "text/plain"}


def redirect(location, **headers):
    return Send(status=302, headers={"location": location, **headers})


async def test_five_redirects_are_followed_and_a_sixth_is_not(serve, fetcher, cause_of):
    site = serve(lambda seen: "arrived" if seen.path == "/0" else redirect(str(int(seen.path[1:]) - 1)))
    page = await fetcher.fetch(f"{site.url}/5")
    assert (page.text, page.url) == ("arrived", f"{site.url}/0")
    assert await cause_of(fetcher, f"{site.url}/6") == "too_many_redirects"


async def test_a_redirect_loop(serve, fetcher, cause_of):
    site = serve(lambda seen: redirect("/"))
    assert await cause_of(fetcher, site.url) == "too_many_redirects"
    assert len(site.seen) == 6


async def test_cookies_last_for_one_fetch(serve, fetcher):
    site = serve(lambda seen: seen.headers.get("cookie") or redirect("/", **{"set-cookie": "a=b"}))
    assert [(await fetcher.fetch(site.url)).text for _ in range(2)] == ["a=b", "a=b"]
    assert len(site.seen) == 4


async def test_an_endless_slow_body(serve, make_fetcher, cause_of):
    def drip():
        while True:
            yield b"x"
            time.sleep(0.02)

    site = serve(lambda seen: Send(drip(), headers=TEXT))
    assert await cause_of(make_fetcher(deadline=0.3), site.url) == "timeout"


@pytest.mark.parametrize("media_type", ["text/html", "application/pdf"])
async def test_a_compression_bomb(serve, fetcher, cause_of, media_type):
    bomb = gzip.compress(bytes(30_000_000))
    site = serve(lambda seen: Send(bomb, headers={"content-encoding": "gzip", "content-type": media_type}))
    assert await cause_of(fetcher, site.url) == "too_large"


@pytest.mark.parametrize("media_type", ["text/plain", "application/octet-stream"])
async def test_the_size_limit_is_exact(serve, fetcher, cause_of, media_type):
    site = serve(lambda seen: Send("x" * int(seen.path[1:]), headers={"content-type": media_type}))
    assert len((await fetcher.fetch(f"{site.url}/1500000")).text) == 1_500_000
    assert await cause_of(fetcher, f"{site.url}/1500001") == "too_large"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Send("gone", 404), "dead_link"),
        (Send("gone", 410), "dead_link"),
        (Send("oops", 500), "unreachable"),
        (Send("<p>Down for maintenance", 503, {"content-type": "text/html"}), "unreachable"),
        (Send(status=302), "unreachable"),
        (Send("not gzip", headers={"content-encoding": "gzip"}), "unreachable"),
        (Send(iter([b"cut"]), headers={"content-length": "100"}), "unreachable"),
        (Send(status=204), "empty"),
        (Send(" \n", headers=TEXT), "empty"),
        (redirect("file:///page.html"), "unsupported"),
    ],
)
async def test_causes(serve, fetcher, cause_of, reply, cause):
    assert await cause_of(fetcher, serve(lambda seen: reply).url) == cause


async def test_a_port_that_refuses(fetcher, cause_of):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    assert await cause_of(fetcher, f"http://127.0.0.1:{port}") == "unreachable"


async def failure_of(fetcher, url):
    with pytest.raises(FetchFailed) as failed:
        await fetcher.fetch(url)
    return failed.value.cause, failed.value.no_reply


def hang_up(seen):
    raise ConnectionError


@pytest.mark.parametrize(
    ("respond", "expected"),
    [
        (hang_up, ("unreachable", True)),
        (lambda seen: Send(iter([b"cut"]), headers={"content-length": "100"}), ("unreachable", True)),
        (lambda seen: Send("not gzip", headers={"content-encoding": "gzip"}), ("unreachable", False)),
        (lambda seen: redirect("http://a.test:port/"), ("unreachable", False)),
        (lambda seen: Send(status=502), ("unreachable", False)),
        (lambda seen: Send(status=404), ("dead_link", False)),
    ],
)
async def test_no_reply_means_none_or_half_of_one(serve, fetcher, respond, expected):
    assert await failure_of(fetcher, serve(respond).url) == expected


async def test_a_host_that_is_not_reached_gave_no_reply(serve, fetcher, resolver, forbidden, monkeypatch):
    monkeypatch.setattr(http, "REACH_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as closed:
        refusing = f"http://127.0.0.1:{closed.getsockname()[1]}"
    silent = f"https://{forbidden.host}"

    for url in (refusing, silent, "http://offline.test"):
        assert await failure_of(fetcher, url) == ("unreachable", True), url
    resolver.answers["example.com"] = ["127.0.0.1"]
    assert await failure_of(fetcher, "http://gone.test") == ("dead_link", False)


async def test_a_slow_page_was_reached(serve, make_fetcher, monkeypatch):
    monkeypatch.setattr(http, "REACH_SECONDS", 0.5)
    site = serve(lambda seen: Send("late", delay=3))
    assert await failure_of(make_fetcher(deadline=1), site.url) == ("timeout", False)


@pytest.mark.parametrize("step", ["socket.socket.connect", "searchbench.fetcher.fetcher.extract"])
async def test_running_out_of_files_is_no_fault_of_the_page(serve, fetcher, monkeypatch, step):
    def fail(*arguments):
        raise OSError(errno.EMFILE, "Too many open files")

    site = serve(lambda seen: "fine")
    monkeypatch.setattr(step, fail)
    assert await failure_of(fetcher, site.url) == ("unreachable", True)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "a.test",
        "file:///a",
        "data:,a",
        "http://",
        "http://[",
        "http://a.test:99999",
        "http://a.test/\ud800",
    ],
    ids=ascii,
)
async def test_what_is_not_a_web_url(fetcher, cause_of, resolver, url):
    assert await cause_of(fetcher, url) == "unsupported"
    assert resolver.asked == []


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "2130706433", "0x7f.1", "inside.test", "allowed.test@127.0.0.1"]
)
async def test_a_forbidden_address_is_never_dialled(serve, make_fetcher, cause_of, resolver, forbidden, host):
    resolver.answers["inside.test"] = ["127.0.0.1"]
    target = forbidden.url.replace("127.0.0.1", host)
    site = serve(lambda seen: redirect(target))
    fetcher = make_fetcher([f"127.0.0.1:{site.server_port}", "allowed.test"])
    assert await cause_of(fetcher, target) == "forbidden_address"
    assert await cause_of(fetcher, site.url) == "forbidden_address"
    assert len(site.seen) == 1
    assert not forbidden.was_reached()


async def test_a_name_is_resolved_once_and_credentials_are_not_sent(serve, make_fetcher, resolver):
    resolver.answers["wiki.test"] = ["127.0.0.1"]
    site = serve(lambda seen: "hello")
    host = f"wiki.test:{site.server_port}"
    page = await make_fetcher(["wiki.test"]).fetch(f"http://user:secret@{host}/a")
    assert page.url == f"http://{host}/a"
    assert resolver.asked == ["wiki.test"]
    assert site.seen[0].headers["host"] == host
    assert "authorization" not in site.seen[0].headers


async def test_a_proxy_in_the_environment_is_not_used(serve, fetcher, forbidden, monkeypatch):
    monkeypatch.setenv("http_proxy", forbidden.url)
    monkeypatch.setenv("no_proxy", "")
    assert (await fetcher.fetch(serve(lambda seen: "direct").url)).text == "direct"
    assert not forbidden.was_reached()


async def test_tls_is_verified_against_the_name(serve, fetcher, cause_of, resolver, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "req -x509 -newkey rsa:2048 -nodes -subj /CN=right.test -addext subjectAltName=DNS:right.test"
    openssl = program("openssl", "install openssl")
    subprocess.run([openssl, *command.split(), "-keyout", key, "-out", certificate], check=True)
    monkeypatch.setattr(http, "ssl_context", lambda: ssl.create_default_context(cafile=certificate))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    resolver.answers = {"right.test": ["127.0.0.1"], "wrong.test": ["127.0.0.1"]}
    site = serve(lambda seen: "secure" if seen.path == "/" else redirect(f"https://wrong.test:{port}/"))
    port, accept = site.server_port, site.get_request
    site.get_request = lambda: (tls.wrap_socket(accept()[0], server_side=True), ("127.0.0.1", 0))

    assert (await fetcher.fetch(f"https://right.test:{port}/")).text == "secure"
    assert await failure_of(fetcher, f"https://wrong.test:{port}/") == ("unreachable", True)
    assert await cause_of(fetcher, f"https://right.test:{port}/leave") == "unreachable"
    assert [seen.path for seen in site.seen] == ["/", "/leave"]


async def test_256_fetches_at_once(serve, fetcher):
    site = serve(lambda seen: seen.path)
    pages = await asyncio.gather(*(fetcher.fetch(f"{site.url}/{n}") for n in range(256)))
    assert [page.text for page in pages] == [f"/{n}" for n in range(256)]
