import base64
import hashlib
import json
from itertools import cycle

import pytest
from support import sample
from support.datasets import freeze, read_dataset

from searchbench.errors import UsageError

SETS = [
    ("deepsearchqa.csv", "lookup", 30, "New Zealand"),
    ("desearch_2025_questions.jsonl", "lookup", 30, "The Steve Jobs statue is located in Budapest, Hungary."),
    ("desearch_weekly_questions.jsonl", "citations", 4, None),
    ("exa_company_search.jsonl", "answers", 30, None),
    ("frames.csv", "lookup", 30, "Jane Ballou"),
    ("freshqa.csv", "lookup", 30, "No animal has ever landed on the moon yet."),
    ("sealqa_seal0.csv", "lookup", 30, "Serban Ghenea"),
    ("simpleqa.csv", "lookup", 30, "Michio Sugeno"),
    ("simpleqa_verified.csv", "lookup", 30, "120,000 euros"),
]


def published(name):
    return read_dataset(str(sample(f"datasets/{name}")))


@pytest.mark.parametrize(("name", "benchmark", "count", "answer"), SETS)
def test_a_public_set_loads_unchanged_and_freezes_to_the_same(name, benchmark, count, answer, tmp_path):
    dataset = published(name)
    assert (dataset.benchmark, len(dataset.questions), dataset.private) == (benchmark, count, False)
    assert next(iter(dataset.questions[0].answers), None) == answer
    freeze(str(sample(f"datasets/{name}")), tmp_path / "frozen.json")
    assert read_dataset(str(tmp_path / "frozen.json")) == dataset


def test_further_answers_are_aliases_and_set_answers_are_marked():
    assert published("freshqa.csv").questions[0].answers[1].endswith("Neil Armstrong.")
    assert [q.answer_is_set for q in published("deepsearchqa.csv").questions[:4]] == [
        False,
        True,
        True,
        False,
    ]
    assert not any(q.answer_is_set for q in published("simpleqa_verified.csv").questions)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("frames.csv", 5),
        ("freshqa.csv", 2),
        ("sealqa_seal0.csv", 1),
        ("simpleqa.csv", 3),
        ("simpleqa_verified.csv", 3),
    ],
)
def test_sources_become_urls(name, count):
    questions = published(name).questions
    assert len(questions[0].urls) == count
    assert all(url.startswith("http") and url[-1] not in "],'" for q in questions for url in q.urls)


def test_a_partly_answered_set_is_judged_and_says_so():
    dataset = published("exa_company_search.jsonl")
    assert sum(question.reference is not None for question in dataset.questions) == 8 + 5
    assert "13 of 30" in dataset.notice
    with pytest.raises(UsageError, match="line 6 has no answer"):
        read_dataset(f"lookup:{sample('datasets/exa_company_search.jsonl')}")


@pytest.mark.parametrize(
    "name", ["scoreboard_desearch_2026-07-16.json", "scores_openbenchmarks_lookalikes.json"]
)
def test_scores_are_not_taken_for_questions(name):
    with pytest.raises(UsageError):
        published(name)


def test_browsecomp_is_decrypted_and_private():
    dataset = published("browsecomp.csv")
    counts = (dataset.benchmark, len(dataset.questions), dataset.private)
    readable = [question.text.count(" ") > 5 for question in dataset.questions]
    del dataset  # so that a failure shows none of its text
    assert counts == ("lookup", 30, True)
    assert all(readable)


def test_an_encrypted_set_is_never_frozen(write, refusal, tmp_path):
    canary = "canary GUID browsecomp:made-up"
    key = hashlib.sha256(canary.encode()).digest()
    question, answer = (
        base64.b64encode(bytes(a ^ b for a, b in zip(text.encode(), cycle(key)))).decode()
        for text in ("Which café?", "Zoë's")
    )
    path = write(f"problem,answer,canary\n{question},{answer},{canary}\n")
    [plain] = read_dataset(path).questions
    assert (plain.text, plain.answers) == ("Which café?", ("Zoë's",))
    with pytest.raises(UsageError, match="forbid"):
        freeze(path, tmp_path / "out.json")
    assert not (tmp_path / "out.json").exists()
    assert read_dataset(write(f"problem,answer,canary\nWhich café?,Zoë's,{canary}\n")).private
    assert "row 2 is damaged" in refusal(f"problem,answer,canary\n{question[1:]},{answer},{canary}\n")


def test_company_news_is_lookup_although_it_has_gold_and_a_company(read):
    record = {
        "id": "n1", "recipe": "deal", "company": "Acme", "company_domain": "acme.com", "domain": "news",
        "question": "Whom did Acme buy?", "ground_truth": "Acme bought Bolt.", "expected_answer": "Bolt",
        "ground_truth_url": "https://acme.com/news", "gold": {"target": "Bolt"},
    }  # fmt: skip
    [question] = read(json.dumps([record]), "news.json").questions
    assert (question.answers, question.urls, question.gold) == (("Bolt",), ("https://acme.com/news",), ())
