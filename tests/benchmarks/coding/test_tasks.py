"""Reading files of tasks."""

import json

import pytest
from support.datasets import freeze, read_dataset, read_whole

from searchbench import Column
from searchbench.benchmarks.registry import built_in
from searchbench.datasets import reading
from searchbench.datasets.schema import DatasetSchema
from searchbench.errors import UsageError

URL = "https://docs.example/locks"
UPSTREAM = {
    "task_id": "hard_lock",
    "set": "public",
    "vendor": "acme",
    "ticket": "Take a weak lock. Cite the https URL for each path you add in a `# source:` comment.",
    "prompt": "Edit file.py.\n\nTake a weak lock.",
    "starter_code": 'def run():\n    post("/api/locks")\n',
    "gold_code": 'def run():\n    post("/api/locks/weak")\n',
    "source_url": URL,
    "docs": [URL, f"{URL}/weak"],
    "required": ["locks/weak"],
    "query_forbidden": ["locks/weak"],
    "retrieval_key": {"accepted": [{"address": "/api/locks/weak"}]},
}
"""A made-up task with the fields of OB-Code-WebSearch's `data/questions.jsonl`."""


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return str(tmp_path / name)

    return write


def test_a_sheet_json_and_a_frozen_copy_hold_the_same_tasks(write, tmp_path):
    record = {"question": "Weaken it.", "required": ["lock", "no_key"], "starter": "if a:\n  b()", "url": URL}
    dataset, frozen = freeze(f"coding:{write('a.json', [record])}", tmp_path / "frozen.json")
    cells = ["lock; no_key;", '"lock\r\nno_key"', "\"['lock', 'no_key']\""]
    rows = [
        f'Question,Required,Starter,URL\r\nWeaken it.,{cell},"if a:\r\n  b()",{URL}\r\n' for cell in cells
    ]
    others = [read_dataset(f"coding:{write('a.csv', row)}") for row in rows] + [read_dataset(str(frozen))]

    assert {other.receipt for other in others} == {dataset.receipt}
    (task,) = dataset.questions
    assert (task.urls, task.metadata) == ((URL,), {name: record[name] for name in ("required", "starter")})


def test_openbenchmarks_tasks_load_as_they_are(write):
    path = write("questions.jsonl", UPSTREAM)

    (task,) = (dataset := read_dataset(path)).questions

    assert (dataset.benchmark, task.id, task.category) == ("coding", "hard_lock", "acme")
    assert (task.text, task.urls) == ("Take a weak lock.", (URL, f"{URL}/weak"))
    assert task.metadata["starter"] == UPSTREAM["starter_code"].strip()
    assert read_dataset(f"coding:{path}") == dataset
    for other in (read_dataset(f"lookup:{path}"), read_dataset(path, {"answer": "required"})):
        assert (other.benchmark, other.questions[0].text) == ("lookup", UPSTREAM["prompt"])


@pytest.mark.parametrize(
    ("record", "benchmark"),
    [
        (
            {"query": "Which lock?", "expected_answer": "no_key", "source_url": URL, "citation_excerpt": "a"},
            "lookup",
        ),
        ({"question": "Which lock?", "answer": "no_key", "required": "yes"}, "lookup"),
        ({"question": "Which lock?", "answer": "The weak one", "required": "no_key"}, "lookup"),
        ({"question": "Which lock?", "required": True, "url": URL}, "lookup"),
        ({"question": "Which lock?", "required": "Must name the lock"}, "citations"),
        ({"question": "Which lock?", "required": "yes"}, "citations"),
    ],
)
def test_a_file_that_names_no_benchmark_keeps_the_one_that_it_had(write, record, benchmark):
    read = read_whole(write("a.jsonl", record))

    assert read.dataset.benchmark == benchmark
    assert any("put `coding:` before the path" in note for note in read.notes) == ("required" in record)


@pytest.mark.parametrize("more", [{}, {"url": URL}, {"category": "locks", "solution": "lock(no_key=True)"}])
def test_names_under_required_need_no_prefix(write, more):
    path = write("a.jsonl", {"question": "Weaken it.", "required": "lock; no_key", **more})

    assert read_dataset(path) == read_dataset(f"coding:{path}")


def test_a_flag_for_its_column_names_it_unless_the_suite_has_its_own_benchmark_for_that(write):
    path = write("a.csv", "question,names\nWhich lock?,no_key\n")
    schemas = {**built_in(), "mine": DatasetSchema(name="mine", columns=[Column("required")])}

    assert read_dataset(path, {"required": "names"}).benchmark == "coding"
    assert reading.read_dataset(path, schemas, {"required": "names"}, None).dataset.benchmark == "mine"


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("Pass `no_key`.,no_key,", "has the required 'no_key' in its ticket"),
        (r"Pass no\_key.,no_key,", "in its ticket"),
        ("Weaken it.,lock; no_key,f()  # no_key", "has the required 'no_key' in its starter"),
        ("Weaken it.,,f()", "has no 'required'"),
        ('Weaken it.,"lock, no_key",', "looks like several names"),
        ('Weaken it.,"[Db::lock, $no_key]",', "looks like several names"),
        ("Weaken it.,lock and no_key,", "looks like several names"),
        ('Weaken it.,"- lock\n- no_key",', "should be the name alone"),
        ("Weaken it.,“no_key”,", "should be the name alone"),
        ("Weaken it.,–force,", "should be the name alone"),
        ("Weaken it.,lock(),", "should be the name alone"),
        ("Weaken it.,-,", "has no letter or digit"),
    ],
)
def test_a_task_that_cannot_measure_search_is_refused_with_its_row(write, row, problem):
    path = write("a.csv", f"question,required,starter\nLease it.,--force,push --force-with-lease\n{row}\n")

    with pytest.raises(UsageError, match=f"a.csv, row 3 .*{problem}"):
        read_dataset(f"coding:{path}")
