import socket
from ipaddress import ip_address

import pytest
from support import program

from searchbench.fetcher import Fetcher, FetchFailed


class Resolver:
    """Stands in for the system's, so that no test looks up a real name."""

    def __init__(self):
        self.answers = {}
        """For each name its addresses, or a resolver's error number."""
        self.asked = []

    def __call__(self, host, port, *args, **kwargs):
        try:
            answer = [str(ip_address(host))]
        except ValueError:
            host.encode("idna")
            self.asked.append(host)
            answer = self.answers.get(host, socket.EAI_NONAME)
        if isinstance(answer, int):
            raise socket.gaierror(answer, "no answer")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port or 0)) for address in answer]


@pytest.fixture(autouse=True)
def resolver(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", fake := Resolver())
    return fake


@pytest.fixture
async def make_fetcher():
    made = []

    def make(allow_hosts=("127.0.0.1",), **options):
        made.append(Fetcher(allow_hosts, **options))
        return made[-1]

    yield make
    for fetcher in made:
        await fetcher.aclose()


@pytest.fixture
def fetcher(make_fetcher):
    return make_fetcher()


@pytest.fixture(scope="session")
def chromium():
    return program("chromium", "install your system's chromium package")


@pytest.fixture
def cause_of():
    async def fetch(fetcher, url):
        with pytest.raises(FetchFailed) as failed:
            await fetcher.fetch(url)
        return failed.value.cause

    return fetch


@pytest.fixture
def forbidden():
    """A listener that no fetch may reach. It counts connections, so a bare handshake shows too."""

    class Listener:
        def __init__(self):
            # macOS has no 127.0.0.2, so the forbidden thing is a port that the tests do not allow.
            self.socket = socket.create_server(("127.0.0.1", 0))
            self.socket.setblocking(False)
            self.host = f"127.0.0.1:{self.socket.getsockname()[1]}"
            self.url = f"http://{self.host}"

        def was_reached(self):
            try:
                self.socket.accept()[0].close()
            except BlockingIOError:
                return False
            return True

    listener = Listener()
    yield listener
    listener.socket.close()


@pytest.fixture
def write_pdf():
    """A one-page PDF that shows `text`, with `padding` bytes that it does not use."""

    def write(text, padding=0):
        content = f"BT /F1 12 Tf 72 720 Td ({text}) Tj ET"
        objects = [
            "<< /Type /Catalog /Pages 2 0 R >>",
            "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R"
            " /Resources << /Font << /F1 5 0 R >> >> >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
            "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
            "<< /Title (Annual report) >>",
            f"<< /Length {padding} >>\nstream\n{'x' * padding}\nendstream",
        ]
        pdf, index = "%PDF-1.4\n", "xref\n0 8\n0000000000 65535 f \n"
        for number, body in enumerate(objects, 1):
            index += f"{len(pdf):010} 00000 n \n"
            pdf += f"{number} 0 obj\n{body}\nendobj\n"
        trailer = f"trailer\n<< /Size 8 /Root 1 0 R /Info 6 0 R >>\nstartxref\n{len(pdf)}\n%%EOF\n"
        return (pdf + index + trailer).encode()

    return write
