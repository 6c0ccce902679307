"""Variables from the process and from `.env`, and the set of their values that are secret."""

import base64
import contextlib
import io
import os
import re
import ssl
import urllib.request
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

import httpx
from dotenv import dotenv_values

from searchbench.errors import UsageError
from searchbench.files import read_text

PLACEHOLDER = "REDACTED"
"""Replaces a key in every recording, and is used as the key in replay."""

_WINDOWS_EXPORT = re.compile(r"^[ \t]*(set[ \t]+|\$env:)", re.IGNORECASE | re.MULTILINE)
_OUR_NAME = re.compile(
    r"""(?im)^(?:[^=#"'\n]*[ \t])?(\w+_(?:KEY|TOKEN|URL|PROXY|CERT_FILE|CERT_DIR))[\s=:]"""
)
_BLANK = re.compile(r"""(?m)^[\w \t]+=[ \t]*(""|'')?[ \t]*([ \t]#.*)?$""")
_QUOTED = re.compile(r"[\"'“‘](.*)[\"'”’]")
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR")
_CREDENTIALS = re.compile(r"(?:\w+://)?([^:]*):(.+)@")


class Environment:
    """Case-insensitive environment variables. An empty value counts as unset."""

    def __init__(self, *sources: Mapping[str, str | None], folder: Path = Path()) -> None:
        """Later sources win. Relative paths are resolved from `folder`."""
        self._folder = folder
        given = [(name.upper(), _strip_quotes(raw or "")) for each in sources for name, raw in each.items()]
        self._values = {name: value for name, value in given if value}
        self.secrets = {secret for name, value in given if name in _PROXIES for secret in _passwords(value)}
        # A user's adapter may read a key by itself, so anything named like one is hidden too.
        for name, value in self._values.items():
            if name.endswith(("_KEY", "_TOKEN", "_SECRET")) and len(value) >= 16:
                self.secrets.add(value)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(_read(folder / ".env"), os.environ, folder=folder)

    def get(self, name: str) -> str | None:
        return self._values.get(name.upper())

    def secret(self, name: str) -> str | None:
        """Return a variable, and redact its value from every file and message from now on."""
        value = self.get(name)
        if value is not None:
            self.secrets.add(value)
            if not (value.isascii() and value.isprintable()):
                raise UsageError(f"{name} has an invalid character, such as a curly quote; paste it again.")
        return value

    def url(self, name: str) -> str | None:
        value = self.get(name)
        if value is not None and not is_address(value):
            raise UsageError(f"{name} must start with http:// or https:// and a host.")
        return value

    @contextlib.contextmanager
    def connecting(self) -> Iterator[None]:
        """Export the proxy and certificate variables of `.env` to the process, within the block.

        Third-party clients look for them only there. An invalid setting raises UsageError.
        """
        added = self._connection_variables()
        before = {name: os.environ[name] for name in added if name in os.environ}
        os.environ.update(added)
        try:
            self._check_proxies()
            _check_certificates()
            yield
        finally:
            for name in added:
                os.environ.pop(name, None)
            os.environ.update(before)

    def __repr__(self) -> str:
        return "<Environment>"

    def _connection_variables(self) -> dict[str, str]:
        """Return the proxy and certificate variables that the process does not have yet."""
        added: dict[str, str] = {}
        for name in (*_PROXIES, "NO_PROXY"):
            spellings = (name, name.lower())
            if (value := self.get(name)) and not any(map(os.environ.get, spellings)):
                added |= dict.fromkeys(spellings, value)
        for name in _CERTIFICATES:
            if (value := self.get(name)) and not os.environ.get(name):
                paths = map(os.path.expanduser, filter(None, value.split(os.pathsep)))
                added[name] = os.pathsep.join(str(self._folder.absolute() / path) for path in paths)
        return added

    def _check_proxies(self) -> None:
        for scheme, setting in urllib.request.getproxies().items():
            if (name := f"{scheme.upper()}_PROXY") in _PROXIES and not _is_proxy(setting):
                where = name if self.get(name) else f"The system's setting for {name}"
                raise UsageError(  # the value is not quoted, since it may hold a password
                    f"{where} is not a proxy that can be used; write it as http://host:port, "
                    "https://host:port or socks5://host:port, and percent-encode any password."
                )


def proxy_url(setting: str) -> httpx.URL:
    return httpx.URL(setting if "://" in setting else f"http://{setting}")


def _is_proxy(setting: str) -> bool:
    try:
        url = proxy_url(setting)
        return (
            url.scheme in ("http", "https", "socks5", "socks5h")
            and bool(re.fullmatch(r"[\w.:-]+", url.host))
            and (url.port is None or 0 < url.port < 2**16)
            # A bare `/`, `?` or `#` in a password would make the user's name the host.
            and "@" not in f"{url.raw_path.decode()}{url.fragment}"
        )
    except (httpx.InvalidURL, ValueError):
        return False


def _passwords(setting: str) -> set[str]:
    """Return a proxy's password as typed, percent-decoded, and encoded for a Basic header."""
    if not (found := _CREDENTIALS.match(setting)):
        return set()
    user, password = map(unquote, found.groups())
    return {found[2], password, base64.b64encode(f"{user}:{password}".encode(errors="replace")).decode()}


def _check_certificates() -> None:
    if file := os.environ.get("SSL_CERT_FILE"):
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
        except OSError as error:
            problem = "is not in PEM form" if isinstance(error, ssl.SSLError) else "cannot be read"
            raise UsageError(
                f"SSL_CERT_FILE names {file}, which {problem}; name a file of PEM certificates, or unset it."
            ) from None
    folders = os.environ.get("SSL_CERT_DIR")
    if folders and not any(map(os.path.isdir, folders.split(os.pathsep))):
        raise UsageError(f"SSL_CERT_DIR names {folders}, which is not a folder; correct it, or unset it.")


def suite_root(folder: Path) -> Path:
    """Return the nearest folder at or above this one that has a pytest.ini, or else this one."""
    return next((place for place in (folder, *folder.parents) if (place / "pytest.ini").is_file()), folder)


def is_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        has_host = parts.hostname and parts.port != 0 and not re.search(r"[\s{}<>]", parts.hostname)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(has_host) and text.isprintable()


def _read(path: Path) -> dict[str, str | None]:
    # A blank copied from .env.example must not undo a key above it, nor have its comment read as a value.
    text = _BLANK.sub("", _WINDOWS_EXPORT.sub("", read_text(path)))
    values = dotenv_values(stream=io.StringIO(text), interpolate=False)
    # Other programs may keep lines of their own here, but a skipped key would silently drop its rows.
    for name in _OUR_NAME.findall(text):
        if name not in values:
            raise UsageError(f"The line for {name} in {path} cannot be read; write it as {name}=value.")
    return values


def _strip_quotes(value: str) -> str:
    """Strip the quotes that cmd.exe and `docker --env-file` keep, or that a word processor curled."""
    quoted = _QUOTED.fullmatch(value.strip())
    return (quoted[1] if quoted else value).strip()
