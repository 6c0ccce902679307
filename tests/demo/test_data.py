import json
import re
import subprocess
import sys
from collections import Counter, defaultdict

import pytest
from support import ROOT
from support.datasets import read_dataset

DATASETS = ROOT / "benchmarks" / "datasets"
DERIVED = [
    "companies.json",
    "demo/answers.json",
    "demo/citations.json",
    "demo/lookup.json",
    "demo/pages.jsonl",
]


@pytest.fixture(scope="module")
def pages():
    lines = (DATASETS / "demo" / "pages.jsonl").read_bytes().splitlines()
    return {page["url"]: page for page in map(json.loads, lines)}


@pytest.fixture(scope="module")
def about(pages):
    """All that the pages say of each company."""
    texts = defaultdict(str)
    for page in pages.values():
        texts[page["title"].rpartition(": ")[0]] += page["text"] + " "
    return dict(texts)


def questions(name):
    return read_dataset(str(DATASETS / name)).questions


def test_the_script_reproduces_the_committed_files(tmp_path):
    subprocess.run([sys.executable, "-m", "scripts.demo_data", tmp_path], cwd=ROOT, check=True)
    assert sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")) == DERIVED
    for name in DERIVED:
        assert (tmp_path / name).read_text("utf-8").splitlines() == (DATASETS / name).read_text(
            "utf-8"
        ).splitlines()


@pytest.mark.parametrize(
    ("name", "slug", "least", "notice"),
    [
        ("companies.json", "demo-companies", 20, "hf:openbenchmarks/OB-Company-Websearch"),
        ("demo/lookup.json", "demo-lookup", 24, "SimpleQA"),
        ("demo/answers.json", "demo-answers", 20, "SimpleQA"),
        ("demo/citations.json", "demo-citations", 20, "Desearch"),
        ("answers.json", "starter-answers", 40, "model-labelled"),
        ("citations.json", "starter-citations", 30, "model-labelled"),
    ],
)
def test_each_file_feeds_its_benchmark_and_says_what_it_is(name, slug, least, notice):
    dataset = read_dataset(str(DATASETS / name))
    assert (dataset.slug, dataset.benchmark) == (slug, slug.partition("-")[2])
    assert len({question.text for question in dataset.questions}) >= least
    assert notice in dataset.notice
    assert "a verdict on real vendors" in dataset.notice


def meets(text, constraint):
    """Reads the pages' prose, and shares no code with the script."""
    if named := re.fullmatch(r"are in the (.+)", constraint):
        return re.search(rf"the {re.escape(named[1])}(\.| and the)", text)
    if place := re.fullmatch(r"are headquartered in (?:the )?(.+)", constraint):
        return re.search(rf"headquartered in ([^,]+, )?{place[1]}\.", text)
    side, bound = re.search(r"(before|after|more|fewer)\D+([\d,]+)", constraint).groups()
    stated = re.search(r"founded in (\d+)" if "founded" in constraint else r"([\d,]+) employees", text)
    gap = stated and int(stated[1].replace(",", "")) - int(bound.replace(",", ""))
    return stated and (gap > 0 if side in ("after", "more") else gap < 0)


def test_the_gold_is_exactly_what_the_pages_support(about):
    for question in questions("companies.json"):
        assert len(question.constraints) in (3, 4)
        supported = {
            name for name, text in about.items() if all(meets(text, c) for c in question.constraints)
        }
        assert supported == {company.name for company in question.gold}, question.text


def test_each_lookup_answer_is_on_its_page(pages):
    for question in questions("demo/lookup.json"):
        assert question.answers[0] in pages[question.urls[0]]["text"]


def test_the_records_faults_do_not_reach_the_pages(about):
    assert len(about) > 600
    assert "member of the DAX and the CAC 40" in about["Airbus"]
    assert "assurant.com" not in about["Arthur J. Gallagher & Co."]  # Assurant's record bears this name
    assert "STABILUS SE" not in about  # as STMicroelectronics' does this
    assert "sector" not in about["Steris"]  # listed under both Health Care and Utilities
    assert "founded" not in about["Wells Fargo"]  # three dates
    assert "headquartered" not in about["Garmin"]  # a legal seat, and offices elsewhere


def test_the_starter_answers_cover_the_categories_and_leave_news_without_a_reference():
    starters = questions("answers.json")
    categories = ["recency", "factual", "multi-hop", "niche", "comparison", "howto", "numeric", "entity"]
    assert Counter(question.category for question in starters) == dict.fromkeys(categories, 5)
    assert all((question.reference is None) == (question.category == "recency") for question in starters)
