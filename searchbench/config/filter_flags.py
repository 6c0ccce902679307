"""Read the filters' flags as users type them."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from searchbench.errors import UsageError
from searchbench.search.filters import Filters, ascii_host, covering

# A vendor may ignore a code that it does not know, and the run would be paid for as if it had not.
_COUNTRIES = """
    AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV BW
    BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES ET FI
    FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE IL IM IN
    IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME
    MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF
    PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV
    SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS YE
    YT ZA ZM ZW
"""
_LANGUAGES = """
    aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz
    ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik
    io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml
    mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd
    se sg si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi
    vo wa wo xh yi yo za zh zu
"""
_ADDRESS = re.compile(
    r"(?:site:)?(?:https?://|//)?(?P<any>\*?\.)?(?P<host>[^/?#]*)(?P<path>.*)", re.IGNORECASE
)


def parse_filters(flags: Mapping[str, Any]) -> Filters:
    """Return the filters that the given flags set, or raise UsageError."""
    filters = Filters(
        include_domains=_domains("--include-domain", flags.get("include_domain", ())),
        exclude_domains=_domains("--exclude-domain", flags.get("exclude_domain", ())),
        after=_day("--after", flags.get("after")),
        before=_day("--before", flags.get("before")),
        country=_country(flags.get("country")),
        language=_language(flags.get("language")),
        top_k=flags.get("top_k"),
    )
    for domain in filters.include_domains:
        if excluded := covering(filters.exclude_domains, domain):
            raise UsageError(
                f"--exclude-domain {excluded} rules out all of --include-domain {domain}; drop one."
            )
    if filters.after and filters.before and filters.after > filters.before:
        raise UsageError(f"No day is from --after {filters.after} to --before {filters.before}; swap them.")
    return filters


def _domains(flag: str, values: Sequence[str]) -> tuple[str, ...]:
    lists = [re.findall(r"[^\s,;]+", value) for value in values]
    if not all(lists):
        raise UsageError(f"{flag} is empty; give a domain such as example.com, or drop the flag.")
    return tuple(sorted({_domain(flag, word) for words in lists for word in words}))


def _domain(flag: str, typed: str) -> str:
    parts = _ADDRESS.fullmatch(typed.strip("'\""))
    assert parts is not None
    host = ascii_host(parts["host"])
    if host is None or host.startswith("-") or not ("." in host or parts["any"]):
        raise UsageError(
            f"{flag} {typed!r} is not a domain; write it like example.com, or .gov for an ending."
        )
    if host.endswith((".txt", ".csv", ".tsv", ".json")):
        raise UsageError(f"{flag} {typed!r} is a file's name; give the domains, separated by commas.")
    if host.count(".") > 1:
        host = host.removeprefix("www.")
    if parts["path"] not in ("", "/", "/*"):
        raise UsageError(f"{flag} {typed!r} has a path, and a filter takes whole sites; write {host}.")
    return host


def _day(flag: str, typed: str | None) -> date | None:
    if typed is None:
        return None
    if parts := re.fullmatch(r"(\d{4})-(\d\d?)-(\d\d?)", typed.strip()):
        with suppress(ValueError):
            return date(*map(int, parts.groups()))
    raise UsageError(f"{flag} {typed!r} is not a day as YYYY-MM-DD; write it like 2025-01-31.")


def _country(typed: str | None) -> str | None:
    if typed is None:
        return None
    if (code := typed.strip().upper()) not in _COUNTRIES.split():
        raise UsageError(
            f"--country {typed!r} is not a code of ISO 3166; write two letters, like US, GB or DE."
        )
    return code


def _language(typed: str | None) -> str | None:
    if typed is None:
        return None
    if (code := typed.strip().lower()) not in _LANGUAGES.split():
        raise UsageError(
            f"--language {typed!r} is not a code of ISO 639-1; write two letters, like en, ja or zh."
        )
    return code
