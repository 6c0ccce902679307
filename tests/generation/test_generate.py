import json
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest
import zstandard
from support.datasets import read_dataset
from support.judge import completion, material, refusal
from support.world import KEYS, LIVE

from searchbench.datasets.questions import question_id

KEY = KEYS["OPENAI_API_KEY"]
CALL_USD = 0.1
"""What each reply says that it cost."""


def reply(*questions):
    items = [{"question": text, "reference": f"The answer to {text}"} for text in questions]
    return completion(json.dumps({"questions": items})) | {"usage": {"cost": CALL_USD}}


def ten_new(seen):
    asked = material(seen)
    kind = asked.get("category") or asked["difficulty"]
    return reply(*(f"What is {kind} thing {asked['batch']} {letter}?" for letter in "abcdefghij"))


@pytest.fixture
def model(model):
    model.respond = ten_new
    return model


def repeated(model):
    return [body for body, times in Counter(seen.body for seen in model.seen).items() if times > 1]


def test_it_writes_a_model_labelled_dataset_across_the_categories(generate, command, model):
    result = generate("--count", "19", "--topic", "Rivers", *LIVE)
    assert (result.ret, "with 8 new calls; $0.80 has been spent" in result.out) == (0, True)
    dataset = read_dataset("mine.json")
    assert (dataset.slug, dataset.benchmark) == ("mine", "answers")
    assert sorted(Counter(q.category for q in dataset.questions).values()) == [2] * 5 + [3] * 3
    assert all(q.id == question_id(q.text) for q in dataset.questions)
    assert {q.category for q in dataset.questions if q.reference is None} == {"recency"}
    assert {material(seen)["topic"] for seen in model.seen} == {"Rivers"}
    assert "model-labelled" in command("dataset", "check", "mine.json").out


def test_questions_for_citations_have_a_difficulty_and_no_reference(generate):
    assert generate("--benchmark", "citations", "--count", "4", *LIVE).ret == 0
    dataset = read_dataset("mine.json")
    assert dataset.benchmark == "citations"
    assert [q.difficulty for q in dataset.questions] == ["easy", "easy", "medium", "hard"]
    assert not any(q.reference or q.category for q in dataset.questions)


def test_a_plan_needs_no_key_and_sends_and_writes_nothing(generate, model, monkeypatch, tmp_path):
    monkeypatch.delenv("OPENAI_API_KEY")
    result = generate("--plan")
    assert result.ret == 0
    # Eight calls of 500 tokens in and 2,500 out.
    assert "0 calls recorded, 8 to make.\nExpected $0.62" in result.out
    assert "needs OPENAI_API_KEY" in result.out
    assert (model.seen, {path.name for path in tmp_path.iterdir()}) == ([], {"pyproject.toml", "pytest.ini"})
    assert (generate(*LIVE).ret, model.seen) == (4, [])


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ((), "either --plan"),
        (("--plan", *LIVE), "either --plan"),
        (("--execute",), "add --confirm-paid"),
        (("--count", "2000", *LIVE), "over the default cap"),
        (("--model", "unheard-of", *LIVE), "no known price"),
        (("--model", "baseline", *LIVE), "not a language model"),
        (("--benchmark", "companies", *LIVE), "use answers or citations"),
        (("--max-spend", "nan", *LIVE), "not an amount"),
    ],
)
def test_a_mistake_is_refused_before_any_call(generate, model, arguments, says):
    result = generate(*arguments)
    assert (result.ret, says in result.out, model.seen) == (4, True, [])


def test_a_free_model_behind_a_gateway_needs_no_confirmation(generate, model, monkeypatch):
    monkeypatch.setenv("REQUESTY_BASE_URL", f"{model.url}/requesty/v1")
    monkeypatch.setenv("REQUESTY_API_KEY", "made-up-requesty-key")
    assert generate("--count", "1", "--model", "acme/free", "--execute").ret == 0
    assert [seen.path for seen in model.seen] == ["/requesty/v1/chat/completions"]


def test_a_file_is_replaced_only_when_asked(generate, command, model):
    Path("mine.json").write_text("precious")
    result = generate(*LIVE)
    assert (result.ret, "--overwrite" in result.out, model.seen) == (4, True, [])
    assert command("dataset", "generate", "mine.csv", *LIVE).ret == 4
    assert Path("mine.json").read_text() == "precious"
    assert generate("--count", "1", "--overwrite", *LIVE).ret == 0
    assert len(read_dataset("mine.json").questions) == 1


def test_a_file_that_appears_meanwhile_is_not_replaced(generate, model):
    model.respond = lambda seen: Path("mine.json").write_text("precious") and ten_new(seen)
    assert generate("--count", "1", *LIVE).ret == 4
    assert Path("mine.json").read_text() == "precious"


def test_repeats_are_dropped_and_made_up_for(generate, model):
    def respond(seen):
        if material(seen)["batch"] > 1:
            return ten_new(seen)
        return reply("Who wrote Faust?", " who WROTE  faust", "Who wrote “Faust”?", "?", "#N/A")

    model.respond = respond
    assert generate("--benchmark", "citations", "--count", "6", *LIVE).ret == 0
    texts = [question.text for question in read_dataset("mine.json").questions]
    assert (len(texts), [text for text in texts if "thing" not in text]) == (6, ["Who wrote Faust?"])
    assert "Who wrote Faust?" in material(model.seen[-1])["already_written"]


def test_a_model_that_only_repeats_itself_is_given_up_on_and_its_work_kept(generate, model):
    model.respond = lambda seen: reply("Who wrote Faust?")
    result = generate("--benchmark", "citations", "--count", "2", *LIVE)
    assert (result.ret, "short of 2" in result.out, len(model.seen)) == (1, True, 4)
    assert len(read_dataset("mine.json").questions) == 1


@pytest.mark.parametrize(
    "content", ['{"questions": [{"question": "Cut o', None, "[]", '{"questions": [3, {"question": 4}]}']
)
def test_unreadable_replies_make_no_file(generate, model, content):
    model.respond = lambda seen: completion(content)
    result = generate("--count", "1", *LIVE)
    assert (result.ret, "readable question" in result.out, Path("mine.json").exists()) == (1, True, False)


def test_the_cap_holds_and_a_higher_one_resumes(generate, model):
    result = generate("--max-spend", "0.6", *LIVE)
    made = len(model.seen)
    assert (result.ret, "higher --max-spend" in result.out, Path("mine.json").exists()) == (2, True, False)
    assert 0 < made * CALL_USD <= 0.6
    assert generate("--max-spend", "0.6", *LIVE).ret == 2, "the cap counts what was spent before"
    assert f"{made} calls recorded, {8 - made} to make" in generate("--plan").out
    assert len(model.seen) == made
    assert generate("--max-spend", "2", *LIVE).ret == 0
    assert (len(model.seen), repeated(model), len(read_dataset("mine.json").questions)) == (8, [], 80)


def test_a_higher_count_pays_only_for_the_rest_and_a_lost_file_is_free(generate, model, monkeypatch):
    generate("--count", "8", *LIVE)
    assert generate("--count", "81", "--overwrite", *LIVE).ret == 0
    assert (len(model.seen), repeated(model)) == (9, [])
    written = Path("mine.json").read_bytes()
    Path("mine.json").unlink()
    monkeypatch.delenv("OPENAI_API_KEY")
    assert "0 new calls" in generate("--count", "81", "--execute").out
    assert Path("mine.json").read_bytes() == written


@pytest.mark.parametrize(("status", "exits"), [(400, 1), (401, 2)])
def test_a_failed_call_is_made_again_and_no_other(generate, model, status, exits):
    def respond(seen):
        return refusal(status, f"No: {KEY}") if material(seen)["batch"] == 2 else ten_new(seen)

    model.respond = respond
    result = generate("--count", "81", *LIVE)
    assert (result.ret, f"HTTP {status}" in result.out, KEY in result.out) == (exits, True, False)
    model.respond = ten_new
    assert generate("--count", "81", *LIVE).ret == 0
    assert [material(seen)["batch"] for seen in model.seen] == [1] * 8 + [2, 2]


def test_a_killed_generation_repeats_only_the_call_in_flight(generate, model):
    reached, killed = threading.Event(), threading.Event()

    def respond(seen):
        if material(seen)["batch"] == 2:
            reached.set()
            killed.wait(120)
        return ten_new(seen)

    model.respond = respond
    arguments = ["-m", "searchbench", "dataset", "generate", "mine.json", "--count", "81", *LIVE]
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        try:
            assert reached.wait(120)
            assert "Another process" in generate("--count", "81", *LIVE).out
        finally:
            process.kill()
            killed.set()
    result = generate("--count", "81", *LIVE)
    assert (result.ret, "1 new call;" in result.out) == (0, True)
    assert [material(seen)["batch"] for seen in model.seen] == [1] * 8 + [2, 2]


def test_no_key_reaches_a_file(generate, model, tmp_path):
    model.respond = lambda seen: reply(f"Is {seen.headers['authorization']} valid?")
    result = generate("--count", "1", "--topic", f"about {KEY}", *LIVE)
    assert read_dataset("mine.json").questions[0].text == "Is Bearer REDACTED valid?"
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    unpacked = [zstandard.decompress(path.read_bytes()) for path in files if path.suffix == ".zst"]
    assert unpacked
    assert KEY.encode() not in b"".join([result.out.encode(), *unpacked, *map(Path.read_bytes, files)])
