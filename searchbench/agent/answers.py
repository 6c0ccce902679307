"""The forms that the agent answers in, each with its task. All of this text is part of the protocol.

The schemas are written out, not generated, so that no upgrade of pydantic can change a recorded request.
"""

import re
from typing import Any, ClassVar, Self

from pydantic import BaseModel

from searchbench.files import dumps
from searchbench.models.apis.base import strict_object

_BETWEEN_COMPANIES = re.compile(
    r";|,(?! ?(?:inc|ltd|llc|lp|plc|corp|co|s\.?a|n\.?v|ag)\.? ?(?:[,;(]|$))"
    r"(?! ?[\w-]+\.[a-z]{2,} ?(?:[,;]|$))",
    re.IGNORECASE,
)
_COMPANY = re.compile(
    r"(?:[-*•] |\d+[.)] )?(?P<name>\S.*?)"
    r"(?:(?: ?[(,:] ?| [-–—] )(?P<domain>(?:https?://)?[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,})/?\)?)?"
)
_TEXT = {"type": "string"}
_URLS = {"type": "array", "items": _TEXT}


class AnswerForm(BaseModel):
    task: ClassVar[str]
    """The text that opens the model's instructions."""
    format_name: ClassVar[str]
    json_schema: ClassVar[dict[str, Any]]

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Return the answer that an outside agent wrote as plain text."""
        raise NotImplementedError(f"{cls.__name__} must be written as JSON")

    @classmethod
    def is_meant_by(cls, json: str) -> bool:
        """Return whether an object in an outside agent's output is its answer, and no part of plain text."""
        return True

    @classmethod
    def shape(cls) -> str:
        """Return the schema as an example with every field, for a prompt."""
        return dumps(_example(cls.json_schema)).decode()


def _example(schema: dict[str, Any]) -> Any:
    if "properties" in schema:
        return {name: _example(inner) for name, inner in schema["properties"].items()}
    return [_example(schema["items"])] if "items" in schema else "..."


class Evidence(BaseModel):
    url: str | None = None
    claim: str | None = None


class FoundCompany(BaseModel):
    name: str
    domain: str | None = None
    cited_urls: list[str] | None = []
    evidence: list[Evidence] | None = []


class CompanySet(AnswerForm):
    task = (
        "Find every company that meets all the conditions in the user's question. A company that you miss "
        "and a company that fails a condition count equally against you, so check each condition for each "
        "company. Give each company's usual name, the domain of its own website (null if you do not know "
        "it), the URLs that you relied on, and what each of them showed. If no company qualifies, give an "
        "empty list."
    )
    format_name = "company_set"
    json_schema = strict_object(
        companies={
            "type": "array",
            "items": strict_object(
                name=_TEXT,
                domain={"type": ["string", "null"]},
                cited_urls=_URLS,
                evidence={"type": "array", "items": strict_object(url=_TEXT, claim=_TEXT)},
            ),
        }
    )

    companies: list[FoundCompany]

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read one company from each line, or from each item of a single line. A domain may follow a name."""
        lines = [line for line in text.splitlines() if line.strip() and not line.rstrip().endswith(":")]
        items = _BETWEEN_COMPANIES.split(lines[0]) if len(lines) == 1 else lines
        found = (_COMPANY.fullmatch(" ".join(item.replace("**", "").split())[:300]) for item in items)
        return cls(companies=[FoundCompany(name=c["name"], domain=c["domain"]) for c in found if c])


class ShortAnswer(AnswerForm):
    task = (
        "Answer the user's question as briefly as it allows: a name, a number, a date, a short list or one "
        "sentence. Give the URLs that you relied on. If you cannot find the answer, leave it empty rather "
        "than guess."
    )
    format_name = "short_answer"
    json_schema = strict_object(answer=_TEXT, cited_urls=_URLS)

    answer: str
    cited_urls: list[str] | None = []

    @classmethod
    def from_text(cls, text: str) -> Self:
        return cls(answer=text.strip())


class Code(AnswerForm):
    task = (
        "Do what the user's ticket asks, with the smallest change to the code that comes with it, if any. "
        "The work needs the exact name of something in a library or an API: check that name in its "
        "documentation where you can, even if you think that you know it. Give the whole of the new code, "
        "with one solution and no prose around it."
    )
    format_name = "code"
    json_schema = strict_object(code=_TEXT)

    code: str

    @classmethod
    def from_text(cls, text: str) -> Self:
        return cls(code=text)

    @classmethod
    def is_meant_by(cls, json: str) -> bool:
        return bool(re.search(r'"code"\s*:\s*(?:"|null)', json))  # code has braces of its own
