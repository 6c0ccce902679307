"""What identifies a company: its site, and its name with or without a legal form. Nothing here is fuzzy."""

import re
from dataclasses import dataclass
from typing import Self

from searchbench.text import normalize
from searchbench.text.addresses import same_page_key

_PROFILE_HOST = re.compile(
    r"(?:^|\.)((?:linkedin|crunchbase|github|gitlab|facebook|instagram|twitter|x|youtube|tiktok|medium|reddit"
    r"|pitchbook|tracxn|cbinsights|zoominfo|owler|dnb|opencorporates|wellfound|ycombinator|producthunt|f6s|g2"
    r"|capterra|trustpilot|glassdoor|indeed|yelp|builtin|bloomberg|reuters|forbes|techcrunch"
    r"|prnewswire|businesswire|globenewswire)\.com"
    r"|(?:wikipedia|wikidata)\.org|(?:angel|dealroom|craft|huggingface|rocketreach|clutch)\.co|apollo\.io"
    r"|(?:sites|play)\.google\.com|apps\.apple\.com|finance\.yahoo\.com|linktr\.ee|sec\.gov"
    r"|company-information\.service\.gov\.uk)$"
)
"""Matches a host with pages on many companies."""
_FOLDERS = {"company", "companies", "organization", "orgs", "wiki", "profile", "profiles", "in"}
_LISTING = re.compile(
    r"(?:[a-z]{2}/)?(?:compan(?:y|ies)|organi[sz]ations?|orgs?|profiles?|pages|startups?|portfolio|wiki)/(.+)"
)
"""Matches the path of an entry in a directory, on any host."""
_SHORT_FORMS = {"incorporated": "inc", "corporation": "corp", "limited": "ltd", "company": "co"}
LEGAL_FORMS = {
    *_SHORT_FORMS,
    *_SHORT_FORMS.values(),
    *(
        "llc",
        "llp",
        "lp",
        "plc",
        "pbc",
        "pte",
        "pty",
        "pvt",
        "ab",
        "ag",
        "as",
        "asa",
        "aps",
        "bv",
        "nv",
        "oy",
    ),
    *("oyj", "gmbh", "kg", "kgaa", "kk", "ltda", "sa", "sarl", "sas", "se", "spa", "srl"),
}
_ALSO_WORDS = re.compile(r"\b(?:Spa|spa|as)\W*$")
"""Matches the end of `Lotus Spa`, which is not that of `Eni SpA`."""


@dataclass(frozen=True)
class Identity:
    name: str
    """The name's words without its legal form."""
    form: frozenset[str]
    domain: str
    """The company's own domain, if it is known."""
    profile: str
    """Its page on a host that many companies share, if that was given for a domain."""

    @classmethod
    def of(cls, name: str, domain: str | None) -> Self:
        # Dots go without a space only after a single letter, as in `S.A.`.
        words = normalize.company_name(re.sub(r"(?<=\b\w)[./](?=\w\b)", "", name)).split()
        form = set()
        while len(words) > 1 and words[-1] in LEGAL_FORMS and not _ALSO_WORDS.search(name):
            form.add(_SHORT_FORMS.get(words[-1], words[-1]))
            del words[-2 if len(words) > 2 and words[-2] == "and" else -1 :]
        core, host, profile = " ".join(words).removeprefix("the "), normalize.domain(domain), ""
        shared, compact = _PROFILE_HOST.search(host), core.replace(" ", "")
        path = same_page_key(domain or "").partition("/")[2].casefold()
        # The host's owner, such as GitHub, has it as its own domain.
        if shared and compact not in (shared[1].partition(".")[0], shared[1].replace(".", "")):
            host, profile = "", f"{shared[1]}/{path}" if path and path not in _FOLDERS else ""
        elif host and (entry := _LISTING.fullmatch(path)):
            # An entry has the company's name and its host does not, unlike `acme.com/company/about-acme`.
            first = core.partition(" ")[0]
            if first in normalize.words(entry[1]).replace(" ", "") and first not in host.replace("-", ""):
                host, profile = "", f"{host}/{path}"
        return cls(core, frozenset(form), host, profile)

    @property
    def site(self) -> str:
        return self.domain or self.profile

    def shares_site(self, other: Self) -> bool:
        return bool(self.site) and self.site == other.site

    def shares_name(self, other: Self) -> bool:
        return bool(self.name) and self.name == other.name

    def contradicts(self, other: Self) -> bool:
        """Return whether the two have different domains, profiles on one host, or legal forms of one name."""
        short, long = sorted((self.domain, other.domain), key=len)
        hosts = {profile.partition("/")[0] for profile in (self.profile, other.profile)}
        return (
            (bool(short) and not f".{long}".endswith(f".{short}"))
            or (len(hosts) == 1 and self.profile != other.profile)
            or (self.shares_name(other) and not (self.form <= other.form or other.form <= self.form))
        )
