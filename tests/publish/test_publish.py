import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import yaml
from report.factory import Made, question, search
from support import ROOT, sample
from support.command import searchbench
from support.datasets import read_dataset
from support.hub import TOKEN, Hub
from support.world import KEYS, LIVE

from searchbench.benchmarks.registry import built_in
from searchbench.benchmarks.score import Score
from searchbench.datasets.receipts import receipt_of
from searchbench.judging.verdicts import Verdict
from searchbench.storage.run import Run

FIRST, SECOND = "2026-01-01", "2026-01-08"
OUT = Path("out")
NO_GOLD = {"gold": (), "answers": (), "reference": None}
SOURCE = {
    "url": "https://news.example/1",
    "title": "News",
    "snippet": "word " * 100,
    "metadata": {"x": "RAW"},
}

LOAD = """
import datasets, json
for config in ("results", "questions"):
    names = ("latest", "train", "2026_01_01")
    splits = {name: datasets.load_dataset("out", config, split=name) for name in names}
    print(json.dumps({name: split.to_list() for name, split in splits.items()}, default=str))
"""
COMMANDS = """
import json, os, sys
from searchbench.cli import main
for arguments in json.loads(sys.argv[1]):
    os.environ |= dict(word.split("=") for word in arguments if "=" in word)
    sys.argv = ["searchbench", *(word for word in arguments if "=" not in word)]
    try:
        main()
    except SystemExit as stop:
        print(f"exit {stop.code}", flush=True)
"""


@pytest.fixture
def publish(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("pytest.ini").touch()
    return partial(searchbench, monkeypatch, capsys, "publish")


@pytest.fixture
def hub(serve):
    return Hub(serve)


def week(name, *, score=0.75, slug="weekly", text="A fine answer [1]"):
    """A finished run of the citations benchmark."""
    asked = [question(n, text=f"Question {n} of {name}?", difficulty="easy", **NO_GOLD) for n in range(2)]
    made = Made(
        Path.cwd(),
        asked,
        name=name,
        slug=slug,
        benchmark="citations",
        mode="answer",
        judges={"citations": ["j"]},
    )
    metrics = dict.fromkeys(("composite", "source_relevance", "answer_quality", "groundedness"), score)
    verdict = Verdict(judge="j", subject="answer", value=1, label="responsive", reason="RAW", raw="RAW")
    return made.row(
        "engine",
        [Score(metrics=metrics, verdicts=[verdict])] * 2,
        settings={"kind": "answer", "model": "a-model"},
        answer={"text": text, "sources": [SOURCE], "searches": 1},
        result={"final_response": text, "raw_model_response": ["RAW"], "provider_cost_usd": 0.005},
    )


def lines(path):
    return [json.loads(line) for line in (OUT / path).read_bytes().splitlines()]


def everything():
    return "\n".join(f"{path}\n{path.read_text('utf-8')}" for path in sorted(OUT.rglob("*.*")))


def front_matter():
    return yaml.safe_load((OUT / "README.md").read_text("utf-8").split("---\n")[1])


def splits(name):
    [config] = [config for config in front_matter()["configs"] if config["config_name"] == name]
    return {entry["split"]: entry["path"] for entry in config["data_files"]}


def commands(environment, *each):
    """The Hub's client reads its settings on import, so it gets a process. `NAME=value` sets a variable."""
    arguments = [sys.executable, "-c", COMMANDS, json.dumps([command.split() for command in each])]
    done = subprocess.run(
        arguments, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert (done.returncode, TOKEN in done.stdout) == (0, False), done.stdout
    return done.stdout


def test_a_result_has_the_answer_and_its_sources_but_no_raw_reply(publish):
    week(FIRST)
    assert publish(FIRST, "--to", OUT).ret == 0
    assert lines(f"results/{FIRST}.jsonl")[0] == {
        "date": FIRST,
        "benchmark": "citations",
        "dataset": "weekly",
        "mode": "answer",
        "question_id": "q0",
        "category": None,
        "difficulty": "easy",
        "question": f"Question 0 of {FIRST}?",
        "provider": "engine",
        "model": "a-model",
        "trial": 1,
        "answer": "A fine answer [1]",
        "sources": [{"url": "https://news.example/1", "title": "News", "snippet": "word " * 60}],
        "elapsed_seconds": 1.0,
        "cost_usd": 0.005,
        "web_search_called": True,
        "answer_quality_verdict": "responsive",
        "error": None,
        **dict.fromkeys(("composite", "source_relevance", "answer_quality", "groundedness"), 0.75),
    }
    assert "RAW" not in everything()
    assert publish(FIRST, "--to", OUT, "--no-answers").ret == 0
    assert ("A fine answer" in everything(), "news.example" in everything()) == (False, False)


def test_hits_controls_and_the_words_of_an_error_stay_behind(publish):
    made = Made(Path.cwd(), 2, name=FIRST).controls().row("a", [0.5], searches=[search("RAW")])
    made.case("a", 1, 0, cause="transient", result={"error": "RAW"})
    assert publish(FIRST, "--to", OUT).ret == 0
    found = [(line["provider"], line["f1"], line["error"]) for line in lines(f"results/{FIRST}.jsonl")]
    assert found == [("a", 0.5, None), ("a", 0, "transient")]
    assert ("RAW" in everything(), "pages.example" in everything()) == (False, False)


def test_the_datasets_library_loads_both_configs_after_two_runs(publish, hub, tmp_path):
    Made(tmp_path, [question(n, answers=(), reference=None) for n in range(2)], name=FIRST).row("a", [1, 0])
    week(SECOND)
    assert [publish(name, "--to", OUT).ret for name in (FIRST, SECOND)] == [0, 0]
    offline = hub.environment(tmp_path / "home") | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "-c", LOAD], env=offline, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    results, questions = map(json.loads, done.stdout.splitlines())
    for loaded in (results, questions):
        dates = {split: [line["date"] for line in found] for split, found in loaded.items()}
        assert dates == {
            "latest": [SECOND] * 2,
            "train": [FIRST] * 2 + [SECOND] * 2,
            "2026_01_01": [FIRST] * 2,
        }
    scores = [(line["f1"], line["composite"]) for line in results["train"]]
    assert scores == [(1, None), (0, None), (None, 0.75), (None, 0.75)]
    assert results["latest"][0]["sources"][0]["url"] == SOURCE["url"]
    assert results["latest"][0]["answer"] == "A fine answer [1]"
    assert questions["latest"][1]["question"] == f"Question 1 of {SECOND}?"
    assert questions["train"][0]["gold"][0]["domain"] == "acme.example"
    assert hub.server.seen == []


def test_an_older_run_joins_without_becoming_the_latest(publish):
    week(SECOND, score=0.625)
    publish(SECOND, "--to", OUT)
    for folder in ("cassettes", "reports"):
        shutil.rmtree(folder)
    week(FIRST, score=0.125)
    assert f"2 dates; the latest is {SECOND}" in publish(FIRST, "--to", OUT).out
    latest = json.loads((OUT / "latest.json").read_bytes())
    assert (latest["results"], latest["dates"]) == (f"results/{SECOND}.jsonl", [FIRST, SECOND])
    assert splits("results")["latest"] == f"results/{SECOND}.jsonl"
    card = (OUT / "README.md").read_text("utf-8")
    assert ("0.625" in card, "0.125" in card) == (True, False)


def test_a_date_is_overwritten_only_when_asked(publish):
    week(FIRST, slug="one")
    week(FIRST, slug="two")
    publish(FIRST, "--to", OUT)
    before = everything()
    assert (publish(FIRST, "--to", OUT).ret, everything()) == (0, before)
    week(f"{FIRST}-again")
    result = publish(f"{FIRST}-again", "--to", OUT)
    assert (result.ret, "add --replace" in result.out, everything()) == (4, True, before)
    assert publish(f"{FIRST}-again", "--to", OUT, "--replace").ret == 0
    assert [path.name for path in (OUT / "questions").rglob("*.jsonl")] == [f"{FIRST}.jsonl"]


def test_what_the_owner_added_to_the_card_stays(publish):
    week(FIRST)
    week(SECOND)
    card = OUT / "README.md"
    OUT.mkdir()
    card.write_text("---\nlicense: mit\n---\n")
    publish(FIRST, "--to", OUT)
    card.write_text(card.read_text("utf-8") + "\nAsk Ada.\n", "utf-8", newline="\r\n")
    assert publish(SECOND, "--to", OUT).ret == 0
    assert (front_matter()["license"], card.read_text("utf-8").endswith("Ask Ada.\n")) == ("mit", True)
    assert list(splits("questions")) == ["latest", "train", "2026_01_01", "2026_01_08"]


@pytest.mark.parametrize("text", ["# My project\n", "---\nconfigs: []\n---\n", "---\n[\n---\n"])
def test_another_readme_is_never_overwritten(publish, text):
    week(FIRST)
    OUT.mkdir()
    (OUT / "README.md").write_text(text)
    assert (publish(FIRST, "--to", OUT).ret, everything()) == (4, f"{OUT / 'README.md'}\n{text}")


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda made: made.row("b", [1, None]), "is partial: b has 1 of 2 cases"),
        (lambda made: shutil.rmtree(made.run.reports), "replay it with `pytest --run main`"),
        (lambda made: made.row("control_oracle", [0, 0]).row("control_null", [0, 0]), "is invalid"),
        (lambda made: made.case("a", 1, Score(metrics={}, ungraded=True)), "no judge has seen"),
    ],
)
def test_a_partial_invalid_or_ungraded_run_is_refused(publish, spoil, says):
    spoil(Made(Path.cwd(), 2, benchmark="lookup").row("a", [1, 0]))
    result = publish("--to", OUT)
    assert (result.ret, says in result.out, OUT.exists()) == (1, True, False), result


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (f"{FIRST}", "either --repo"),
        (f"{FIRST} --to out --repo me/weekly", "either --repo"),
        ("--to out", "no run called main"),
        (f"{FIRST} --to pytest.ini", "is a file"),
        (f"{FIRST} --repo weekly", "write owner/name"),
        (f"{FIRST} --repo me/weekly", "needs HF_TOKEN"),
    ],
)
def test_a_mistake_is_named(publish, arguments, says):
    week(FIRST)
    result = publish(*arguments.split())
    assert (result.ret, says in result.out) == (4, True)


def test_a_key_in_a_question_or_an_answer_is_not_published(publish):
    key = KEYS["EXA_API_KEY"]
    Path(".env").write_text(f"EXA_API_KEY={key}")
    made = Made(Path.cwd(), [question(0, text=f"Is {key} mine?")], dataset={"notice": f"From {key}."})
    made.row("a", [1], result={"final_response": key})
    assert publish("--to", OUT).ret == 0
    assert (key in everything(), "Is REDACTED mine?" in everything()) == (False, True)


def test_nothing_of_a_private_dataset_is_published_but_its_scores(publish):
    hidden = [question(n, text=f"SECRET {n}?", answers=("SECRET",), category="SECRET") for n in range(2)]
    made = Made(Path.cwd(), hidden, name=FIRST, benchmark="lookup", slug="shy", dataset={"private": True})
    verdict = Verdict(judge="j", subject="answer", value=1, label="correct", reason="SECRET", raw="SECRET")
    made.row(
        "a",
        [Score(metrics={"accuracy": 1}, verdicts=[verdict])] * 2,
        settings={"kind": "answer"},
        answer={"sources": [SOURCE | {"title": "SECRET"}]},
        leaks=[{"url": "https://leak.example/SECRET", "kind": "question_with_answer"}],
        result={"final_response": "SECRET"},
    )
    result = publish(FIRST, "--to", OUT)
    assert (result.ret, "Only the scores of shy" in result.out, "SECRET" in everything()) == (0, True, False)
    assert [line["accuracy"] for line in lines(f"results/{FIRST}.jsonl")] == [1, 1]
    assert [config["config_name"] for config in front_matter()["configs"]] == ["results"]


def test_a_real_run_of_browsecomp_is_published_without_its_text(suite, world, monkeypatch, capsys):
    path = sample("datasets/browsecomp.csv")
    asked = read_dataset(str(path)).questions[:2]
    answers = {q.text: q.answers[0] for q in asked}

    def leaking(seen):
        text = seen.json["query"]
        answer = answers.get(text, "")
        return {
            "results": [
                {"url": f"https://leak.example/{answer}", "title": answer, "content": f"{text} {answer}"}
            ]
        }

    world.tavily = leaking
    choice = ("-m", "retrieval", "--vendors", "tavily_basic", *(f"--question={q.id}" for q in asked))
    assert suite.pytest(f"--dataset={path}", *choice, *LIVE, env=world.env).ret == 0
    assert suite.board("retrieval")["leaks"], "the report itself does hold an answer"
    assert searchbench(monkeypatch, capsys, "publish", "--to", OUT).ret == 0
    for secret in (*(text[:30] for text in answers), *answers.values(), "leak.example"):
        assert secret not in everything()


def test_the_questions_of_each_benchmark_read_back_the_same(publish, tmp_path):
    originals = Run(ROOT, "demo").read_manifest().datasets
    for dataset in originals:
        mode = "search_only" if dataset.benchmark in ("companies", "lookup") else "answer"
        asked = dataset.questions[:3]
        made = Made(tmp_path, asked, name=FIRST, benchmark=dataset.benchmark, mode=mode, slug=dataset.slug)
        made.row("a")
        for number in range(len(asked)):
            made.case("a", number, made.mode.primary.high)
    assert "name the config questions-SLUG" in publish(FIRST, "--to", OUT).out
    assert len(lines(f"questions/{FIRST}.jsonl")) == 12
    for dataset in originals:
        again = read_dataset(str(OUT / splits(f"questions-{dataset.slug}")["latest"]))
        # The date, benchmark and dataset columns come back as metadata, which is not scored.
        questions = tuple(question.model_copy(update={"metadata": {}}) for question in again.questions)
        assert (again.benchmark, questions) == (dataset.benchmark, dataset.questions[:3])


def test_coding_tasks_read_back_the_same_without_their_other_columns(publish, tmp_path):
    tasks = read_dataset(str(ROOT / "benchmarks/datasets/coding/starter.json")).questions[:2]
    made = Made(tmp_path, tasks, name=FIRST, benchmark="coding", mode="retrieval").row("a")
    for number in range(len(tasks)):
        made.case("a", number, 1)

    assert publish(FIRST, "--to", OUT).ret == 0

    again = read_dataset(str(OUT / splits("questions")["latest"]))
    assert again.receipt == receipt_of("coding", map(built_in()["coding"].scored_part, tasks))
    assert "checked_against" not in everything()
    [features] = [each["features"] for each in front_matter()["dataset_info"][1:]]
    assert {"name": "required", "list": "string"} in features


def test_the_hub_gets_one_commit_a_run_and_a_fresh_machine_keeps_the_earlier(publish, hub, tmp_path):
    week(FIRST)
    said = commands(hub.environment(tmp_path / "one"), *[f"publish {FIRST} --repo me/weekly"] * 2)
    assert (said.count("exit 0"), said.count("is new, and private")) == (2, 1)
    assert (hub.created_as["type"], hub.created_as["visibility"]) == ("dataset", "private")
    publish(FIRST, "--to", OUT)
    for folder in ("cassettes", "reports"):
        shutil.rmtree(folder)

    week(SECOND)
    environment = hub.environment(tmp_path / "two")
    Path(".env").write_text(f"HF_TOKEN={TOKEN}\nHF_ENDPOINT={environment.pop('HF_ENDPOINT')}")
    said = commands(
        environment,
        f"publish {SECOND} --repo hf:me/weekly",
        "dataset check hf:me/weekly",
        "dataset check hf:me/weekly:questions:2026_01_01",
    )
    assert (said.count("exit 0"), said.count("citations")) == (3, 2), said
    assert said.index(f"Question 1 of {SECOND}?") < said.index(f"Question 1 of {FIRST}?")
    assert hub.commits == [f"Publish the results of {date}" for date in (FIRST, SECOND)]
    publish(SECOND, "--to", OUT)
    folder = {path.relative_to(OUT).as_posix(): path.read_bytes() for path in OUT.rglob("*.*")}
    assert hub.files == {".gitattributes": b"#", **folder}


def test_a_refusal_or_a_rival_commit_is_one_sentence_and_changes_nothing(publish, hub, tmp_path):
    week(FIRST)
    hub.before_commit = lambda: hub.files.update({"rival.txt": b"first"})
    command = f"publish {FIRST} --repo me/weekly --public"
    said = commands(hub.environment(tmp_path / "home"), command, f"{command} HF_TOKEN={TOKEN}x")
    assert said.splitlines() == [
        "ERROR: hf:me/weekly changed in the meantime; publish again.",
        "exit 1",
        "ERROR: The Hub refused hf:me/weekly (HTTP 401); check the name, and that HF_TOKEN may write to it.",
        "exit 4",
    ]
    assert (hub.commits, hub.created_as["visibility"]) == ([], "public")
