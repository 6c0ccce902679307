"""The rules as pure functions: nothing here opens a socket."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchbench.errors import UsageError
from searchbench.fetcher import FetchFailed
from searchbench.fetcher.addresses import CANARY, AddressRules, is_public, literal

NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.127.255.254 127.0.0.1 169.254.169.254 168.63.129.16 172.16.0.1
    192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:100.64.0.1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::808:808
    2002:7f00:1:: 2001::1 2001:db8::1 3fff::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff0e::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize(
    "address", ["8.8.8.8", "100.128.0.1", "172.32.0.1", "2606:4700::1", "64:ff9b::808:808"]
)
def test_public(address):
    assert is_public(ip_address(address))


@given(st.ip_addresses(v=4))
def test_an_ipv4_address_is_judged_alike_in_every_wrapping(address):
    number = int(address)
    wrapped = [0xFFFF << 32 | number, 0x64FF9B << 96 | number, 0x2002 << 112 | number << 80]
    assert {is_public(IPv6Address(each)) for each in wrapped} == {is_public(address)}


@pytest.mark.parametrize("host", ["2130706434", "0x7f000002", "0X7F.2", "0177.0.0.2", "127.2", "127.0.0.2."])
def test_every_spelling_of_an_address_is_read(host):
    assert literal(host) == IPv4Address("127.0.0.2")


@pytest.mark.parametrize("host", ["cafe", "1e100.test", "0xg", "1.2.3.4.5", "127.0.0.2 x", ""])
def test_a_name_is_not_an_address(host):
    assert literal(host) is None


@pytest.mark.parametrize(
    ("allowed", "host", "port", "address", "permitted"),
    [
        ("wiki.test", "WIKI.test.", 443, "10.0.0.5", True),
        ("wiki.test", "a.wiki.test", 443, "10.0.0.5", False),
        ("wiki.test:80", "wiki.test", 80, "10.0.0.5", True),
        ("wiki.test:80", "wiki.test", 81, "10.0.0.5", False),
        ("bücher.test", "xn--bcher-kva.test", 80, "10.0.0.5", True),
        ("10.0.0.5", "wiki.test", 80, "10.0.0.5", True),
        ("10.0.0.5", "wiki.test", 80, "10.0.0.6", False),
        ("fd00:0::5", "fd00::5", 80, "fd00::5", True),
        ("[fd00::5]:8080", "fd00::5", 8080, "fd00::5", True),
        ("[fd00::5]:8080", "fd00::5", 80, "fd00::5", False),
    ],
)
def test_allowed_hosts(allowed, host, port, address, permitted):
    assert AddressRules([allowed]).permits(host, port, ip_address(address)) is permitted


@pytest.mark.parametrize("value", ["", "http://a.test", "a.test/b", "*.test", "a:b", "a:99999", "10.0.0.0/8"])
def test_a_bad_allowed_host_names_the_flag(value):
    with pytest.raises(UsageError, match="--allow-host"):
        AddressRules([value])


async def test_only_the_permitted_addresses_of_a_name_are_given(resolver):
    resolver.answers["mixed.test"] = ["127.0.0.2", "127.0.0.1"]
    assert await AddressRules(["127.0.0.1"]).resolve("mixed.test", 80) == ["127.0.0.1"]


@pytest.mark.parametrize(
    ("answer", "canary", "cause"),
    [
        (socket.EAI_NONAME, ["127.0.0.1"], "dead_link"),
        (socket.EAI_NONAME, socket.EAI_NONAME, "unreachable"),
        (socket.EAI_AGAIN, ["127.0.0.1"], "unreachable"),
        (["127.0.0.2"], ["127.0.0.1"], "forbidden_address"),
    ],
)
async def test_a_link_is_dead_only_if_the_resolver_works(resolver, answer, canary, cause):
    resolver.answers = {"site.test": answer, CANARY: canary}
    with pytest.raises(FetchFailed) as failed:
        await AddressRules().resolve("site.test", 80)
    assert failed.value.cause == cause
