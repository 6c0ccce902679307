"""Real Chromium. The tests share one, and each allows only its own server's port."""

import asyncio
import gzip
import os
import socket
import threading
import time

import pytest
import pytest_asyncio
from support.server import Send, Server

from searchbench.errors import Unfinished, UsageError
from searchbench.fetcher import Fetcher, FetchFailed, proxy, visit
from searchbench.transport.network import open_files

pytestmark = pytest.mark.asyncio(loop_scope="module")

STORY = "The harbour was rebuilt after the storm, and the ferries now leave every hour. " * 4
WRITE = f"document.body.innerHTML = '<article><p>{STORY}</p></article>'"


def html(body, status=200, **headers):
    return Send(
        f"<!doctype html><title>Harbour</title><body>{body}", status, {"content-type": "text/html", **headers}
    )


def script(code):
    return Send(code, headers={"content-type": "text/javascript"})


def is_browser(seen):
    return "Chrome" in seen.headers["user-agent"]


@pytest.fixture(scope="module")
def server():
    server = Server(None)
    yield server
    server.stop()


@pytest.fixture
def site(server):
    """Serve replies by path, or by a function. With `refuse`, only a browser is served."""

    def start(replies, refuse=False):
        def respond(seen):
            if refuse and not is_browser(seen):
                return Send(status=403)
            return replies(seen) if callable(replies) else replies.get(seen.path, Send(status=404))

        server.respond = respond
        server.seen.clear()
        return server

    return start


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def fetcher(chromium, server):
    fetcher = Fetcher([f"127.0.0.1:{server.server_port}"])
    yield fetcher
    await fetcher.aclose()


async def test_a_page_built_by_javascript(site, fetcher):
    code = "fetch('/data').then(r => r.text()).then(text => { app.innerHTML = `<p>${text}</p>` })"
    server = site(
        {
            "/": html(
                "<noscript>Enable JavaScript</noscript><div id=app></div><script src=/app.js></script>"
            ),
            "/app.js": script(f"setTimeout(() => {code}, 300)"),
            "/data": Send(STORY, delay=0.7),
        }
    )
    page = await fetcher.fetch(f"{server.url}/")
    assert (page.title, page.text, page.url) == ("Harbour", STORY.strip(), f"{server.url}/")


async def test_chromium_calls_no_host_of_its_own(site, fetcher, resolver):
    form = "<form><input name=email><input name=address><input type=password></form>"
    await fetcher.fetch(site({"/": html(f"<p>Sign up.</p>{form}")}).url)
    assert resolver.asked == []


async def test_a_short_page_is_a_page_and_a_blank_one_is_not(site, fetcher, cause_of):
    server = site({"/short": html("<p>Closed on Sundays.</p>"), "/blank": html("")})
    short, blank = await asyncio.gather(
        fetcher.fetch(f"{server.url}/short"), cause_of(fetcher, f"{server.url}/blank")
    )
    assert (short.text, blank) == ("Closed on Sundays.", "empty")


async def test_a_challenge_that_a_browser_passes(site, fetcher):
    solve = "<script>setTimeout(() => { document.cookie = 'pass=1'; location.reload() }, 700)</script>"
    wall = html(f"Checking your browser before you go on.{solve}", 503)
    server = site(lambda seen: html(f"<p>{STORY}</p>") if "cookie" in seen.headers else wall)
    assert (await fetcher.fetch(server.url)).text == STORY.strip()


async def test_walls_that_stand_in_a_browser_too(site, fetcher, cause_of):
    walls = {
        "/challenge": html(f"<p>Please verify you are human. {STORY}</p>"),
        "/401": html("Sign in", 401, **{"www-authenticate": "Basic realm=a"}),
        "/403": html(f"<p>{STORY}</p>", 403),
        "/429": Send(status=429),
    }
    server = site(walls)
    assert await asyncio.gather(*(cause_of(fetcher, server.url + path) for path in walls)) == ["blocked"] * 4
    assert {seen.path for seen in server.seen if is_browser(seen)} >= set(walls)


async def test_files_that_are_served_only_to_a_browser(site, fetcher, write_pdf):
    pdf = Send(write_pdf("Revenue rose.", 2_000_000), headers={"content-type": "application/pdf"})
    data = Send(
        gzip.compress('["Köln"]'.encode()),
        headers={"content-type": "application/json", "content-encoding": "gzip"},
    )
    server = site({"/pdf": pdf, "/data": data}, refuse=True)
    assert (await fetcher.fetch(f"{server.url}/pdf")).text == "Revenue rose."
    assert (await fetcher.fetch(f"{server.url}/data")).text == '["Köln"]'


@pytest.mark.parametrize("path", ["/script", "/meta", "/hop"])
async def test_a_redirect_inside_the_browser_to_a_forbidden_address(site, fetcher, cause_of, forbidden, path):
    server = site(
        {
            "/script": html(f"<script>location = '{forbidden.url}'</script>"),
            "/meta": html(f"<meta http-equiv=refresh content='0; url={forbidden.url}'>"),
            "/hop": html("<script>location = '/302'</script>"),
            "/302": Send(status=302, headers={"location": forbidden.url}),
        }
    )
    assert await cause_of(fetcher, server.url + path) == "forbidden_address"
    assert not forbidden.was_reached()


async def test_nothing_that_a_page_loads_reaches_a_forbidden_address(site, fetcher, forbidden, resolver):
    resolver.answers["inside.test"] = ["127.0.0.1"]
    named = forbidden.url.replace("127.0.0.1", "inside.test")
    attempts = f"""Promise.allSettled([
        fetch('{forbidden.url}'), fetch('{named}'), fetch('/302'), fetch('https://{forbidden.host}'),
        new Promise(done => new WebSocket('ws://{forbidden.host}').onclose = done),
    ])"""
    page = f"""
        <link rel=preconnect href={forbidden.url}><link rel=stylesheet href={forbidden.url}/css>
        <script src={forbidden.url}/js></script><iframe src={forbidden.url}/frame></iframe>
        <script>
            navigator.sendBeacon('{forbidden.url}');
            open('{forbidden.url}');
            const worker = new Promise(done => new Worker('/worker.js').onmessage = done);
            Promise.all([worker, {attempts}]).then(() => {{ {WRITE} }});
        </script>"""
    server = site(
        {
            "/": html(page),
            "/worker.js": script(f"{attempts}.then(() => postMessage(1))"),
            "/302": Send(status=302, headers={"location": forbidden.url}),
        }
    )
    assert (await fetcher.fetch(server.url)).text == STORY.strip()  # so every attempt was made
    assert "inside.test" in resolver.asked
    assert not forbidden.was_reached()


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/loop", "too_many_redirects"),
        ("/missing", "dead_link"),
        ("/html-bomb", "too_large"),
        ("/text-bomb", "too_large"),
        ("/script-bomb", "too_large"),
    ],
)
async def test_bounds_hold_in_the_browser(site, fetcher, cause_of, path, cause):
    def bomb(media_type):
        return Send(
            gzip.compress(b" " * 32_000_000, 1),
            headers={"content-type": media_type, "content-encoding": "gzip"},
        )

    replies = {
        "/": lambda: html(f"<script>location = '{path}'</script>"),
        "/loop": lambda: Send(status=302, headers={"location": "/loop"}),
        "/html-bomb": lambda: bomb("text/html"),
        "/text-bomb": lambda: bomb("text/plain"),
        "/script-bomb": lambda: html("<script src=/bomb.js></script>"),
        "/bomb.js": lambda: bomb("text/javascript"),
    }
    server = site(lambda seen: replies.get(seen.path, lambda: Send(status=404))())
    assert await cause_of(fetcher, server.url) == cause


async def test_pages_that_never_finish(site, fetcher, cause_of, monkeypatch):
    def drip():
        while True:
            yield b"<p>more</p>"
            time.sleep(0.05)

    monkeypatch.setattr(visit, "NAVIGATE_SECONDS", 1)
    monkeypatch.setattr(visit, "_CAPTURE_SECONDS", 0.5)
    server = site(
        {
            "/spin": html("<script>while (true);</script>"),
            "/slow": html("<script>location = '/drip'</script>"),
            "/drip": Send(drip(), headers={"content-type": "text/html"}),
        }
    )
    causes = await asyncio.gather(*(cause_of(fetcher, server.url + path) for path in ("/spin", "/slow")))
    assert causes == ["timeout", "timeout"]


async def test_which_failures_in_the_browser_had_no_reply(site, fetcher, resolver):
    resolver.answers["offline.test"] = socket.EAI_AGAIN
    expected = {
        "/drop": ("unreachable", True),
        "/cut": ("unreachable", True),
        "/lost-script": ("unreachable", True),
        "/offline": ("unreachable", True),
        "/refused-then-offline": ("unreachable", True),
        "/refused-then-drop": ("blocked", False),
        "/lost-tracker": ("empty", False),
        "/500": ("unreachable", False),
    }

    def respond(seen):
        if not is_browser(seen):
            return html("", 403 if "refused" in seen.path else 200)
        if seen.path.endswith("drop"):
            raise ConnectionError
        if seen.path.endswith("offline"):
            return Send(status=302, headers={"location": "http://offline.test/"})
        return {
            "/cut": Send(iter([b"<p>cut"]), headers={"content-type": "text/html", "content-length": "100"}),
            "/lost-script": html("<script src=/drop></script>"),
            "/lost-tracker": html("<script src=http://offline.test/></script>"),
        }.get(seen.path, Send(status=500))

    async def failure_of(path):
        with pytest.raises(FetchFailed) as failed:
            await fetcher.fetch(server.url + path)
        return path, (failed.value.cause, failed.value.no_reply)

    server = site(respond)
    assert dict(await asyncio.gather(*map(failure_of, expected))) == expected


async def test_a_page_with_more_connections_than_there_are_files_for(chromium, serve, monkeypatch):
    monkeypatch.setattr(open_files, "budget", lambda: open_files.Budget(connections=4, browser=8))
    monkeypatch.setattr(proxy, "_QUIET_SECONDS", 1)
    arrived = []

    def part(seen):
        arrived.append(seen.at)
        return Send("", headers={"access-control-allow-origin": "*"})

    loads = ",".join(f"fetch('{serve(part).url}')" for _ in range(8))
    server = serve(lambda seen: html(f"<script>Promise.all([{loads}]).then(() => {{ {WRITE} }})</script>"))
    fetcher, waits = Fetcher(["127.0.0.1"]), []
    try:
        await fetcher.start_browser()
        page = await fetcher.fetch(server.url, waits.append)
    finally:
        await fetcher.aclose()

    assert page.text == STORY.strip()
    assert arrived[4] - arrived[0] > 0.9  # the fifth had to wait for one of the first four to go quiet
    assert waits[0] > 0.5


async def test_a_fifth_page_waits_and_reports_it(site, fetcher):
    release = threading.Event()

    def respond(seen):
        if is_browser(seen):
            release.wait(30)
        return html(f"<script>{WRITE}</script>")

    server, waits = site(respond), []
    await fetcher.start_browser()
    fetches = asyncio.gather(*(fetcher.fetch(f"{server.url}/{n}", waits.append) for n in range(5)))
    while sum(map(is_browser, server.seen)) < 4 and not fetches.done():
        await asyncio.sleep(0.05)
    await asyncio.sleep(1)
    open_pages = sum(map(is_browser, server.seen))
    release.set()
    assert [page.text for page in await fetches] == [STORY.strip()] * 5
    assert open_pages == 4
    assert len(waits) == 5
    assert max(waits) > 1


async def test_a_page_survives_a_crash_of_the_browser(site, fetcher):
    browser = await fetcher._chromium.start()
    processes = await (await browser.new_browser_cdp_session()).send("SystemInfo.getProcessInfo")
    victims = [process["id"] for process in processes["processInfo"] if process["type"] == "browser"]

    def respond(seen):
        if is_browser(seen) and victims:
            os.kill(victims.pop(), 9)
        return html(f"<script>{WRITE}</script>")

    assert (await fetcher.fetch(site(respond).url)).text == STORY.strip()
    assert not browser.is_connected()


async def test_a_missing_browser_is_the_users_state(site, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    fetcher = Fetcher(["127.0.0.1"])
    with pytest.raises(UsageError, match="playwright install"):
        await fetcher.start_browser()
    with pytest.raises(Unfinished, match="playwright install"):
        await fetcher.fetch(site({"/": html("")}).url)
