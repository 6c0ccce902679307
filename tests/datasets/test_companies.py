import hashlib
import json
from pathlib import Path

import pytest
from support.datasets import freeze, read_dataset

from searchbench.datasets.columns.cells import company_key
from searchbench.datasets.receipts import freeze_document
from searchbench.errors import UsageError

CASE = {
    "case_key": "c1",
    "id": 17,
    "question": "Which Swiss firms sell food?",
    "constraints": ["Swiss", "sell food"],
    "predicates": {"share": 0.5},
    "gold": [
        {"entity_key": "k1", "name": "Nestlé", "domain": "nestle.com", "aliases": ["Nestle S.A."]},
        {"entity_key": "k2", "name": "Lindt", "label_notes": "no domain"},
    ],
}
METADATA = {
    "schema_version": "company-research-dataset-v1",
    "dataset": {"slug": "food", "name": "Food", "notice": "Small."},
}
DOCUMENT = {**METADATA, "cases": [CASE]}
CANONICAL = json.dumps(DOCUMENT, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
HASH = "sha256:" + hashlib.sha256(CANONICAL.encode()).hexdigest()


def names(dataset):
    return [
        [(company.name, company.domain, *company.aliases) for company in q.gold] for q in dataset.questions
    ]


def test_a_company_file(read):
    dataset = read(freeze_document(DOCUMENT), "any.json")
    assert (dataset.slug, dataset.benchmark, dataset.receipt, dataset.notice) == (
        "food",
        "companies",
        HASH,
        "Small.",
    )
    assert names(dataset) == [[("Nestlé", "nestle.com", "Nestle S.A."), ("Lindt", None)]]
    [question] = dataset.questions
    assert (question.id, question.constraints, question.gold[0].entity_key) == (
        "c1",
        ("Swiss", "sell food"),
        "k1",
    )


def test_a_draft_has_the_receipt_that_freezing_gives_it(read):
    assert read(DOCUMENT, "draft.json").receipt == HASH


def test_a_wrong_hash_is_refused_until_frozen(write):
    path = write({**DOCUMENT, "content_sha256": "sha256:0"}, "set.json")
    with pytest.raises(UsageError, match="`searchbench dataset freeze`"):
        read_dataset(path)
    freeze(path)
    assert json.loads(Path(path).read_bytes()) == {**DOCUMENT, "content_sha256": HASH}


def test_the_two_file_release(write, tmp_path):
    metadata = write({**METADATA, "content_sha256": HASH}, "release/metadata.json")
    cases = write(CASE, "release/data/test.jsonl")
    whole = read_dataset(write(DOCUMENT, "whole.json"))
    assert [read_dataset(path) for path in (metadata, cases, str(tmp_path / "release"))] == [whole] * 3

    write({**CASE, "question": "Which others?"}, "release/data/test.jsonl")
    with pytest.raises(UsageError, match="content_sha256"):
        read_dataset(cases)
    assert freeze(cases)[0] == read_dataset(metadata) != whole
    assert "cases" not in json.loads(Path(metadata).read_bytes())


def test_the_entity_key():
    assert company_key("Acme-Bolt, Inc. (US)") == "name:" + hashlib.sha256(b"acme bolt inc").hexdigest()[:24]
    assert len({company_key(name) for name in ("東芝", "日立", "टाटा", "टीटी", "+", "&")}) == 6


@pytest.mark.parametrize(
    "text",
    [
        "question,gold\nWho?,Acme|acme.com|ACME Corp; Bolt\nWhy?,Core (core.io)\n",
        'question,gold\nWho?,"Acme | acme.com | ACME Corp\nBolt|;"\nWhy?,Core|core.io\n',
        "question,gold\nWho?,Acme|acme.com|ACME Corp\nWhy?,Core|core.io\nWho?,Bolt\n",
        "question,company,domain,aliases\nWho?,Acme,acme.com,ACME Corp\n,Bolt,,\nWhy?,Core,core.io,\n",
        "question,gold,website,aka\nWho?,Acme,acme.com,ACME Corp\nWhy?,Core,core.io,\nwho,Bolt,,\n",
        "question;gold\nWho?;[{'name': 'Acme', 'domain': 'acme.com', 'aliases': ['ACME Corp']},"
        "{'name': 'Bolt'}]\n"
        "Why?;['Core|core.io']\n",
    ],
)
def test_gold_in_a_sheet(read, write, tmp_path, text):
    dataset = read(text)
    assert names(dataset) == [[("Acme", "acme.com", "ACME Corp"), ("Bolt", None)], [("Core", "core.io")]]
    freeze(write(text), tmp_path / "frozen.json")
    assert read_dataset(str(tmp_path / "frozen.json")) == dataset


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("question,gold\nWho?,Acme|acme.com\nWhy?,\n", "row 3 has no gold company"),
        ("question,company,domain\nWho?,,acme.com\n", "row 2 has no gold company"),
        ('question,gold\nWho?,"Acme|acme.com, Bolt|bolt.com"\n', "as a domain"),
        ("question,company,domain\nWho?,Acme; Bolt,acme.com; bolt.com\n", "beside a column of domains"),
        ("question,gold\nWho?,Acme|Bolt|Core\n", "'Bolt' as a domain"),
        ('question,gold\nWho?,Acme; Bolt\nWhy?,"Core, Dyn"\n', "one company or several"),
        ("question,gold\nWho?,Acme|acme.com; ACME\n", "'ACME' twice"),
        ("id,question,company\n1,Who?,Acme\n2,Who?,Bolt\n", "row 3 repeats the question '1'"),
        ("id,question,company\n1,Who?,Acme\n1,Who?,Bolt\n1,Why?,Core\n", "row 4 repeats the id"),
    ],
)
def test_doubtful_gold_is_refused(refusal, text, says):
    assert says in refusal(text)
