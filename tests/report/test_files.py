"""What a report reads, and the files that it writes."""

import json
import re
import shutil
import tracemalloc

import jsonschema
import pytest
from report.factory import Made, question, search, took
from support import ROOT

from searchbench.benchmarks.score import Score, Target
from searchbench.files import write_whole
from searchbench.report.building import read_run, write


def written(made):
    made.report()
    folder = made.run.reports
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith("trials/")}


def test_the_leaderboard_has_the_promised_shape_and_meets_its_schema(tmp_path):
    made = Made(tmp_path, 4, trials=2).controls().row("a", [1, 1, 0, 1], result=took(89.5, model=0.717))
    files = written(made.row("b", [0, 1, 0, 0]).row("stopped"))
    leaderboard, schema = (
        json.loads(files[name]) for name in ("leaderboard.json", "leaderboard.schema.json")
    )
    jsonschema.validate(leaderboard, schema)
    assert (leaderboard["schema_version"], leaderboard["run"]) == ("searchbench-leaderboard-v1", "main")
    (board,) = leaderboard["boards"]
    promised = {"benchmark": "companies", "dataset": "mine", "mode": "search_only", "primary_metric": "f1"}
    assert board.items() >= {**promised, "partial": False}.items()
    promised = {"provider": "a", "rank": 1, "cases": 8, "errors": 0, "flags": []}
    assert board["rows"][0].items() >= {**promised, "median_seconds": 89.5, "median_cost_usd": 0.717}.items()
    assert board["rows"][0]["metrics"]["f1"].keys() >= {"mean", "sd", "ci95"}
    assert board["comparisons"][0].keys() >= {"a", "b", "difference", "ci95", "p_adjusted", "verdict"}
    del board["rows"][0]["rank"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(leaderboard, schema)


def test_the_published_schema_is_current(tmp_path):
    schema = written(Made(tmp_path, 1).row("a", [1]))["leaderboard.schema.json"]
    published = (ROOT / "docs" / "leaderboard.schema.json").read_bytes()
    assert json.loads(published) == json.loads(schema), "copy it from any report to docs/"


def test_records_have_a_line_for_each_case_that_leads_to_its_file(tmp_path):
    made = Made(tmp_path, 2, trials=2).row("a", [[1, 0], [0.5, None]])
    lines = [json.loads(line) for line in written(made)["records.jsonl"].splitlines()]
    cases = [(line["question"], line["trial"], line["metrics"]["f1"]) for line in lines]
    assert cases == [("q0", 1, 1), ("q0", 2, 0), ("q1", 1, 0.5)]
    assert all((made.run.reports / line["trial_file"]).is_file() for line in lines)


def test_the_order_of_recording_changes_no_byte(tmp_path):
    def record(root, step):
        for mode in ["search_only", "search_and_fetch"][::step]:
            made = Made(root, 7, mode=mode)
            made.board_spec.trials = dict(list(made.board_spec.trials.items())[::step])
            for key in ["a", "b", "c"][::step]:
                made.row(key)
                for number in range(7)[::step]:
                    made.case(key, number, (number * ord(key) % 10) / 9, result=took(number / 7, model=0.1))
        return written(made)

    assert record(tmp_path / "one", 1) == record(tmp_path / "other", -1)


def test_files_from_other_gold_are_not_read(tmp_path):
    made = Made(tmp_path, 2).row("a", [1, 1])
    made.manifest.datasets = [made.dataset.model_copy(update={"receipt": "sha256:corrected"})]
    made.save()
    leaderboard = made.row("a", [0]).report()
    assert leaderboard.boards[0].row("a").metrics["f1"].mean == 0
    assert "1 trial file; `pytest --run main` makes them again" in leaderboard.notes[0]


def test_the_file_of_a_question_that_left_the_dataset_is_not_read(tmp_path):
    made = Made(tmp_path, 2).row("a", [1, 0])
    made.manifest.datasets = [made.dataset.model_copy(update={"questions": made.dataset.questions[:1]})]
    made.save()
    assert made.board(strict=True).row("a").metrics["f1"].mean == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:300]),
        lambda path: path.write_bytes(b"[]"),
        lambda path: path.write_bytes(path.read_bytes().replace(b'"f1":1', b'"f1":7')),
        lambda path: path.write_bytes(path.read_bytes().replace(b'"result"', b'"other"')),
        lambda path: shutil.copy(path.parents[1] / "q0" / path.name, path),
    ],
)
def test_a_damaged_file_is_named_and_not_trusted(tmp_path, damage):
    made = Made(tmp_path, 2).row("a", [0, 0]).row("b", [0.5])
    damage(made.case("b", 1, 1))
    leaderboard = made.report()
    assert leaderboard.boards[0].row("b").lacks == "has 1 of 2 cases"
    assert "damaged: 1 trial file (trials/mine/search_only/b/q1/trial-1.json)" in leaderboard.notes[0]


@pytest.mark.parametrize(("private", "texts"), [(True, True), (False, False)])
def test_a_copy_without_the_questions_names_no_leaked_page(tmp_path, private, texts):
    made = Made(tmp_path, 2, dataset={"private": private})
    made.row("a", [1, 0], leaks=[{"url": "https://a.example/the-secret", "kind": "question_with_answer"}])
    assert b"the-secret" in written(made)["leaderboard.json"]

    write(read_run(made.run), tmp_path / "out", texts=texts)

    assert not any(b"secret" in path.read_bytes() for path in (tmp_path / "out").rglob("*.*"))


def test_a_private_dataset_s_text_stays_beside_its_trial_files(tmp_path):
    made = Made(tmp_path, [question(0, text="Who is the secret?")], dataset={"private": True})
    score = Score(metrics={"f1": 0}, targets=[Target(name="The secret", found=False)])
    for key in "ab":
        made.row(key, [score], not_in_gold=[{"name": "Another secret", "domain": None}])
    holders = {name.partition("/")[0] for name, content in written(made).items() if b"secret" in content}
    assert holders == {"questions"}
    write(read_run(made.run), tmp_path / "out")
    assert not any(b"secret" in path.read_bytes() for path in (tmp_path / "out").rglob("*.*"))
    assert "This dataset is private" in (tmp_path / "out" / "index.html").read_text(encoding="utf-8")


def test_an_earlier_report_s_charts_and_questions_go_and_the_user_s_own_files_stay(tmp_path):
    out, own = tmp_path / "out", ["charts/sales.svg", "questions/quiz.js"]
    for name in own:
        write_whole(out / name, b"<svg/>")

    def names(made):
        write(read_run(made.run), out)
        return {path.relative_to(out).as_posix() for path in out.glob("*/*")}

    first = names(Made(tmp_path, 3, name="first", slug="old").row("a", [1, 0, 1]))
    second = names(Made(tmp_path, 1, name="second", slug="new").row("a", [1]))
    assert (len(first), len(second), first & second) == (7, 5, set(own))


def test_llms_txt_gives_the_verdict_and_leads_to_the_other_files(tmp_path):
    files = written(Made(tmp_path, 2, dataset={"notice": "The gold is model-labelled."}).row("a", [1, 0]))
    guide = files["llms.txt"].decode()
    assert "a is the only provider ranked, with F1 0.500" in guide
    assert "The gold is model-labelled." in guide
    linked = set(re.findall(r"\]\((.+?)\)", guide))
    assert {"leaderboard.md", "leaderboard.json", "leaderboard.schema.json"} <= linked <= files.keys()


def test_trial_files_are_not_held_in_memory(tmp_path):
    made = Made(tmp_path, 40).row("a", [1, 0] * 20, searches=[search("word " * 100_000)])
    made.report()  # imports are not what is measured
    tracemalloc.start()
    made.report()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 40 * 500_000 / 2
