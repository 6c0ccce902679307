"""Write the demo's files to benchmarks/datasets, or to the folder given."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from scripts.demo_data import company_questions, fact_questions
from scripts.demo_data.facts import companies
from scripts.demo_data.pages import pages
from searchbench.datasets.receipts import freeze_document
from searchbench.files import write_whole

_SOURCE = "Facts from Wikipedia's contributors, by way of the pytickersymbols package."
_NOTICE = (
    "These questions are computed from a snapshot of stock index members, and are too few and too easy "
    "for a verdict on real vendors; use {}."
)


def main(folder: Path) -> None:
    known = companies()
    lines = [json.dumps(page, ensure_ascii=False, separators=(",", ":")) for c in known for page in pages(c)]
    _write(folder / "demo" / "pages.jsonl", "\n".join(lines))
    company_file = {
        "schema_version": "company-research-dataset-v1",
        "dataset": _about("companies", "hf:openbenchmarks/OB-Company-Websearch"),
        "cases": list(company_questions.cases(known)),
    }
    _write_json(folder / "companies.json", freeze_document(company_file))
    for benchmark, questions, instead in [
        ("lookup", fact_questions.lookup(known), "SimpleQA, FRAMES or your own questions"),
        ("answers", fact_questions.answers(known), "SimpleQA, FRAMES, SealQA or FreshQA"),
        ("citations", fact_questions.citations(known), "Desearch's weekly questions"),
    ]:
        document = {"dataset": _about(benchmark, instead), "questions": _numbered(benchmark, questions)}
        _write_json(folder / "demo" / f"{benchmark}.json", document)


def _about(benchmark: str, instead: str) -> dict[str, str]:
    return {
        "slug": f"demo-{benchmark}",
        "name": f"Demo {benchmark}",
        "notice": _NOTICE.format(instead),
        "source": _SOURCE,
    }


def _numbered(benchmark: str, questions: Iterable[dict[str, str]]) -> list[dict[str, str]]:
    return [{"id": f"{benchmark}-{number:02}", **question} for number, question in enumerate(questions, 1)]


def _write_json(path: Path, document: dict[str, Any]) -> None:
    _write(path, json.dumps(document, ensure_ascii=False, indent=2))


def _write(path: Path, text: str) -> None:
    write_whole(path, f"{text}\n".encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[2] / "benchmarks" / "datasets")
