"""An ordinary laptop at work: a company's certificate authority, a proxy, and 256 open files."""

import asyncio
import json
import os
import shutil
import ssl
import subprocess
import sys
import time
from urllib.parse import quote

import certifi
import httpx
import pytest
import zstandard
from support import ROOT, program
from support.command import searchbench
from support.hub import Hub
from support.judge import completion, rubric, verdict
from support.line import line
from support.proxy import HOST, Proxy, remote
from support.server import Send
from support.world import LIVE, companies

from searchbench.search.discovery import discover
from searchbench.transport.network import connections, open_files

ONCE = ("--trials=1", "-m", "search_only", "--no-controls", *LIVE)
PASSWORD = "made-up/Gv7@Kx2Rm9"
LOGIN = f"me:{quote(PASSWORD, safe='')}@"


@pytest.fixture(autouse=True)
def no_settings_of_this_machine(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    connections._ssl_context.cache_clear()
    yield
    connections._ssl_context.cache_clear()


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    """A folder with ca.pem, the same in hashed/, and a certificate that it signed for loopback."""
    folder, openssl = tmp_path_factory.mktemp("authority"), program("openssl", "install openssl")
    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    (folder / "hashed").mkdir()
    for command in (
        f"{new} -subj /CN=Company -keyout ca.key -out ca.pem",
        f"{new} -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key "
        f"-addext subjectAltName=IP:127.0.0.1,DNS:{HOST} -addext basicConstraints=CA:FALSE "
        "-addext extendedKeyUsage=serverAuth",
        "x509 -in ca.pem -out hashed/ca.pem",
        "rehash hashed",
    ):
        subprocess.run([openssl, *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def secure(authority):
    """Put a server behind TLS."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(authority / "server.pem", authority / "server.key")

    def wrap(server):
        accept = server.get_request
        server.get_request = lambda: (tls.wrap_socket(accept()[0], server_side=True), ("127.0.0.1", 0))
        server.url = server.url.replace("http:", "https:")
        return server

    return wrap


def addresses(world, spell=str):
    model, exa = (spell(world.servers[name].url) for name in ("model", "exa"))
    return world.env | {"OPENAI_BASE_URL": f"{model}/v1", "EXA_BASE_URL": exa}


def one_case(suite):
    return suite.dataset(companies(1)), "--vendors=exa_auto", *ONCE


def written(suite, result):
    files = [path for path in suite.path.rglob("*") if path.is_file() and path.name != ".env"]
    contents = [zstandard.decompress(p.read_bytes()) if p.suffix == ".zst" else p.read_bytes() for p in files]
    return b"\n".join(contents).decode(errors="replace") + result.out


def cite(suite, world, site, pages):
    """A row of one's own, on Exa's server, cites `pages` pages of `site`, and the judge approves."""

    def exa(seen):
        urls = [f"{site.url}/{quote(seen.json['query'])}/{n}" for n in range(pages)]
        text = " ".join(f"The harbour has {n + 2} ferries in service today [{n + 1}]." for n in range(pages))
        return {"answer": text, "hits": [{"url": url, "title": "Harbour"} for url in urls]}

    def judge(seen):
        label = {"responsiveness": "responsive", "relevance": "yes", "support": "supported"}[rubric(seen)]
        return Send(verdict(label), delay=world.delay)

    world.exa, world.model = exa, judge
    suite.write("providers/mine.py", ANSWERER)
    return "--vendors=mine", "--allow-host=127.0.0.1", "--no-controls", *LIVE


ANSWERER = """
from searchbench import Answer, Hit, Provider, Row

class Mine(Provider):
    base_url = "http://mine.invalid"
    rows = {"mine": Row(search_usd=0.001)}

    async def answer(self, question):
        reply = await self.post("/answer", {"query": question})
        return Answer(text=reply["answer"], sources=[Hit(**hit) for hit in reply["hits"]])
"""


def page(seen):
    return Send("The harbour has many ferries in service today. " * 8, headers={"content-type": "text/plain"})


@pytest.mark.parametrize("place", ["system", "certifi", "SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_vendors_models_and_pages_trust_a_companys_authority(
    suite, world, serve, secure, authority, monkeypatch, place
):
    def system_store(context):
        if place == "system":
            context.load_verify_locations(authority / "ca.pem")

    if place == "system" and sys.platform != "linux":
        pytest.skip("only OpenSSL's store can be replaced within a process")
    monkeypatch.setattr(ssl.SSLContext, "set_default_verify_paths", system_store)
    if place == "certifi":
        monkeypatch.setattr(certifi, "where", lambda: str(authority / "ca.pem"))
    shutil.copytree(authority, suite.path / "company")
    setting = {"SSL_CERT_FILE": "company/ca.pem", "SSL_CERT_DIR": "company/hashed"}.get(place)
    suite.write(".env", f"{place}={setting}" if setting else "")
    site, *_ = map(secure, (serve(page), world.servers["model"], world.servers["exa"]))
    flags = cite(suite, world, site, pages=1)
    dataset = suite.write("mine.txt", "How many ferries are there?")
    monkeypatch.chdir(suite.path / "benchmarks")  # a relative path is from the suite's folder
    env = addresses(world) | {"MINE_BASE_URL": world.servers["exa"].url}
    monkeypatch.setattr("searchbench.execution.session._try_browser", lambda: asyncio.sleep(0))

    result = suite.pytest(f"--dataset={dataset}", *flags, env=env)

    assert result.ret == 0, result
    assert (len(site.seen), suite.rows("answer")["mine"]["metrics"]["composite"]["mean"]) == (1, 1)
    assert not {"SSL_CERT_FILE", "SSL_CERT_DIR"} & set(os.environ)


def test_a_certificate_that_is_not_trusted_leaves_the_case_unfinished_at_once(suite, world, secure):
    secure(world.servers["exa"])

    result = suite.pytest(*one_case(suite), "--outage-wait=600", env=addresses(world))

    assert (result.ret, suite.trials("exa_auto")) == (2, []), result
    assert "add your company's certificate authority" in result.out


async def test_an_authority_that_nobody_named_is_not_trusted(serve, secure, authority, monkeypatch):
    async def handshake():
        _, writer = await asyncio.open_connection("127.0.0.1", port, ssl=connections.ssl_context())
        writer.transport.abort()

    port = secure(serve(page)).server_port
    with monkeypatch.context() as earlier_suite:
        earlier_suite.setenv("SSL_CERT_FILE", str(authority / "ca.pem"))
        await handshake()
    with pytest.raises(ssl.SSLCertVerificationError):
        await handshake()


@pytest.mark.parametrize(
    ("setting", "tls", "workers"),
    [
        ("ALL_PROXY=socks5://", True, ()),
        ("https_proxy=http://", True, ("-n", "1")),
        ("HTTP_PROXY=", False, ()),
    ],
)
def test_a_proxy_in_dot_env_is_used_and_its_password_is_nowhere(
    suite, world, secure, authority, setting, tls, workers
):
    servers = [secure(server) if tls else server for server in map(world.servers.get, ("model", "exa"))]
    logs = ("--log-file=pytest.log", "--log-level=DEBUG")
    with Proxy(*servers) as proxy:
        suite.write(".env", f"{setting}{LOGIN}{proxy.address}\nSSL_CERT_FILE={authority / 'ca.pem'}")
        result = suite.pytest(*one_case(suite), *logs, *workers, env=addresses(world, remote))

    assert result.ret == 0, result
    assert suite.rows()["exa_auto"]["metrics"]["f1"]["mean"] == 1
    assert (set(proxy.reached), proxy.passwords) == (proxy.ports, {PASSWORD})
    assert "Kx2Rm9" not in written(suite, result)
    assert not [name for name in os.environ if name.upper().endswith("_PROXY")]


def test_a_proxys_password_that_a_reply_echoes_is_not_recorded(suite, world):
    exa = world.exa
    world.exa = lambda seen: exa(seen) | {"echo": [seen.headers["proxy-authorization"], PASSWORD]}
    with Proxy(*world.servers.values()) as proxy:
        env = addresses(world, remote) | {"HTTP_PROXY": f"http://{LOGIN}{proxy.address}"}
        result = suite.pytest(*one_case(suite), env=env)

    assert result.ret == 0, result
    text = written(suite, result)
    assert "Basic REDACTED" in text
    assert "Kx2Rm9" not in text


def test_the_processs_proxy_wins_and_no_proxy_in_dot_env_holds(suite, world):
    model, exa = world.servers["model"], world.servers["exa"]
    with Proxy(model, exa) as ours, Proxy(model, exa) as overruled:
        suite.write(".env", f"http_proxy={overruled.address}\nNO_PROXY=a.test,{HOST}:{exa.server_port}")
        result = suite.pytest(*one_case(suite), env=addresses(world, remote) | {"HTTP_PROXY": ours.address})

    assert result.ret == 0, result
    assert (set(ours.reached), overruled.reached, len(exa.seen)) == ({model.server_port}, [], 1)


@pytest.mark.parametrize(
    "setting",
    [
        f"ALL_PROXY=socks4://{LOGIN}127.0.0.1:1",
        f"HTTPS_PROXY=http://me:{PASSWORD}@127.0.0.1:1",
        "HTTPS_PROXY=http://localhost:1#Kx2Rm9@127.0.0.1:1",
        f"HTTP_PROXY=http://{LOGIN}127.0.0.1:99999",
        f"HTTP_PROXY=http://{LOGIN}",
        "SSL_CERT_FILE=absent.pem",
        "SSL_CERT_FILE=pytest.ini",
        "SSL_CERT_DIR=absent",
    ],
)
def test_a_setting_that_cannot_work_is_refused_before_any_call(suite, world, setting):
    suite.write(".env", setting)

    result = suite.pytest(*one_case(suite), env=world.env)

    (sentence,) = filter(None, result.out.splitlines())
    assert (result.ret, world.seen()) == (4, [])
    assert sentence.startswith(f"ERROR: {setting.partition('=')[0]} ")
    assert "Kx2Rm9" not in sentence
    assert setting.partition("=")[0] not in os.environ


def test_replay_needs_no_working_proxy(suite, world):
    assert suite.pytest(*one_case(suite), env=world.env).ret == 0
    assert suite.pytest("-m", "search_only", env={"ALL_PROXY": "socks4://127.0.0.1:1"}).ret == 0


def test_generating_questions_uses_the_proxy(suite, world, monkeypatch, capsys):
    world.model = lambda seen: completion(
        json.dumps({"questions": [{"question": "Who?", "reference": "Ada"}]})
    )
    with Proxy(world.servers["model"]) as proxy:
        variables = addresses(world, remote) | {"ALL_PROXY": f"socks5://{proxy.address}"}
        suite.write(".env", "\n".join(map("=".join, variables.items())))
        result = searchbench(monkeypatch, capsys, "dataset", "generate", "new.json", "--count=1", *LIVE)

    assert (result.ret, len(proxy.reached)) == (0, len(world.seen())), result


def test_publishing_to_and_reading_from_the_hub_use_the_proxy(suite, world, serve, secure, authority):
    assert suite.pytest(*one_case(suite), env=world.env).ret == 0
    hub = Hub(serve)
    env = {
        name: value for name, value in hub.environment(suite.path / "hf").items() if name.startswith("HF_")
    }
    env["HF_ENDPOINT"] = secure(hub.server).url
    with Proxy(hub.server) as proxy:
        suite.write(".env", f"ALL_PROXY=socks5://{proxy.address}\nSSL_CERT_FILE={authority / 'ca.pem'}")
        for command in (("publish", "--repo", "me/weekly"), ("dataset", "check", "hf:me/weekly")):
            proxy.reached.clear()
            result = suite.process(*command, env=env, module="searchbench")
            assert (result.ret, bool(proxy.reached)) == (0, True), result


def under_ulimit(suite, limit, *flags, env):
    shell = [program("sh", "use a system with ulimit"), "-c", f'ulimit {limit} && exec "$@"', "sh"]
    return subprocess.run(
        [*shell, sys.executable, "-m", "pytest", *flags],
        cwd=suite.path,
        env=os.environ | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )


def test_the_bundled_citations_run_with_256_open_files(suite, world, serve):
    program("chromium", "install your system's chromium package")
    site = serve(lambda seen: time.sleep(0.3) or page(seen))
    flags, world.delay = cite(suite, world, site, pages=6), 1
    dataset = shutil.copy(ROOT / "benchmarks" / "datasets" / "citations.json", suite.path)
    env = world.env | {"MINE_BASE_URL": world.servers["exa"].url}

    done = under_ulimit(suite, "-n 256", f"--dataset={dataset}", *flags, "--max-spend=100", env=env)

    assert done.returncode == 0, done.stdout
    assert (len(suite.trials("mine")), len(site.seen), len(world.seen("model"))) == (30, 180, 30 * 12)
    assert suite.rows("answer")["mine"]["metrics"]["composite"]["mean"] == 1


def test_a_soft_limit_is_raised_so_that_nothing_queues():
    code = "from searchbench.transport.network.open_files import budget; print(budget().connections)"
    shell = [program("sh", "use a system with ulimit"), "-c", 'ulimit -n 2048 && ulimit -Sn 256 && exec "$@"']
    done = subprocess.run([*shell, "sh", sys.executable, "-c", code], capture_output=True, check=True)
    assert int(done.stdout) > 32 * 17  # every case, with all its claims and pages before a judge


async def test_waiting_for_a_connection_is_neither_latency_nor_a_timeout(tmp_path, world, serve, monkeypatch):
    monkeypatch.setattr(open_files, "budget", lambda: open_files.Budget(connections=1, browser=8))
    row, site = discover([ROOT / "providers"]).rows["exa_auto"].model_copy(update={"timeout": 2}), serve(page)
    async with line(tmp_path, row, world.env, name="a") as idle, line(tmp_path, row, world.env) as case:
        await idle.adapter.search("widget 0")  # its connection stays open, and has the only slot
        case.adapter._pages._fetcher._seconds = 2
        began = time.perf_counter()
        async with asyncio.timeout(60), connections.Connections().to(httpx.URL(site.url)):
            calls = asyncio.gather(case.adapter.search("widget 1"), case.adapter._read_cited(site.url, None))
            await asyncio.sleep(2.5)
            assert (len(world.seen()), site.seen) == (1, [])
        search, fetch = await calls
        taken_ms = 1000 * (time.perf_counter() - began)

    assert (search.ok, fetch.ok) == (True, True)
    assert [len(call.exchange.attempts) for call in case.transport.calls] == [1, 1]
    assert max(call.exchange.latency_ms for call in case.transport.calls) < taken_ms - 1000
