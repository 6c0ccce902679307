"""Which addresses a fetch may reach.

URLs come from search results and models, so anyone can choose them. A name is therefore resolved once,
and the caller dials the very addresses that were checked: a second lookup could give another answer.
"""

import re
import socket
from collections.abc import Collection
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from searchbench.errors import UsageError
from searchbench.fetcher.failure import Cause, FetchFailed, NotConnected
from searchbench.fetcher.waiting import in_thread

Address = IPv4Address | IPv6Address

CONNECT_SECONDS = 4
"""How long one address may stay silent while the host has another to try."""
CANARY = "example.com"
"""A name that always resolves. When offline, many resolvers report every name as missing."""

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Some supported Pythons call these global: protocol assignments, 6to4 relays, documentation, Azure's host.
_SPECIAL = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")))
_NO_SUCH_HOST = {socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME)}


def is_public(address: Address) -> bool:
    """Return whether an address is public. One that embeds an IPv4 address is judged by that."""
    if isinstance(address, IPv6Address):
        carried = address.ipv4_mapped or address.sixtofour
        if address in _NAT64:
            carried = IPv4Address(address.packed[-4:])
        if carried is not None:
            return is_public(carried)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _SPECIAL)


def literal(host: str) -> Address | None:
    """Return the IP address that a host spells in any form a browser accepts (`0x7f.1`), or None."""
    with suppress(ValueError):
        return ip_address(host)
    if re.fullmatch(r"[0-9][0-9a-fx.]*", host, re.IGNORECASE):
        with suppress(OSError):
            return IPv4Address(socket.inet_aton(host.removesuffix(".")))
    return None


def _canonical(host: str) -> str:
    return str(literal(host) or host.lower().removesuffix("."))


def _parse_allowed(value: str) -> tuple[str, int | None]:
    """Return the host and port of an `--allow-host` value."""
    if literal(value) is not None:
        return _canonical(value), None
    with suppress(httpx.InvalidURL, UnicodeError):
        if re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:[0-9]+)?", value):
            url = httpx.URL(f"//{value}")
            if url.port is None or 0 < url.port < 2**16:
                return _canonical(url.raw_host.decode()), url.port
    raise UsageError(
        f"--allow-host {value!r} is not a host: give a name or an address with an optional port, "
        "such as wiki.corp or 10.0.0.5:8080."
    )


class AddressRules:
    """Public addresses, and the hosts that the user allowed."""

    def __init__(self, allow_hosts: Collection[str] = ()) -> None:
        self._allowed = set(map(_parse_allowed, allow_hosts))

    def permits(self, host: str, port: int, address: Address) -> bool:
        """Return whether `address`, to which `host` resolved, may be contacted."""
        names = (_canonical(host), str(address))
        return is_public(address) or any(self._allowed & {(name, port), (name, None)} for name in names)

    async def resolve(self, host: str, port: int) -> list[str]:
        """Return the host's permitted addresses in the order to try them, or raise FetchFailed."""
        spelled = literal(host)
        found = [spelled] if spelled is not None else await in_thread(_look_up, host)
        permitted = [address for address in found if self.permits(host, port, address)]
        if not permitted:
            raise FetchFailed(
                Cause.FORBIDDEN_ADDRESS, f"{host} is not a public address, and --allow-host does not admit it"
            )
        # IPv4 first: where IPv6 is broken it hangs, and where IPv4 is absent it fails at once.
        return [str(address) for address in sorted(permitted, key=lambda address: address.version)]


def _look_up(host: str) -> list[Address]:
    try:
        records = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except UnicodeError as error:
        raise FetchFailed(Cause.DEAD_LINK, f"{host} cannot be a host's name") from error
    except OSError as error:
        if error.errno in _NO_SUCH_HOST and _resolver_works():
            raise FetchFailed(Cause.DEAD_LINK, f"there is no host named {host}") from error
        raise NotConnected(
            f"{host} could not be looked up: the resolver failed or the network is down"
        ) from error
    return list(dict.fromkeys(ip_address(record[4][0]) for record in records))


def _resolver_works() -> bool:
    try:
        return bool(socket.getaddrinfo(CANARY, None, type=socket.SOCK_STREAM))
    except OSError:
        return False
