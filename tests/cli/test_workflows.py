"""The workflows that `searchbench init` writes, run command by command against loopback servers."""

import json
import re
import shutil

import pytest
import yaml
from support import ROOT, program
from support.actions import Repository, git
from support.judge import refusal, rubric
from support.live import UNPACED
from support.pages import Site, writer
from support.server import Send
from support.world import EXA_USD, KEYS, TAVILY_USD

from searchbench.cli.init import init

WEEKLY = ".github/workflows/searchbench-weekly.yml"
SETTINGS = yaml.safe_load((ROOT / "searchbench/cli/template/weekly.yml").read_bytes())["env"]
QUESTIONS = 16
WEEK_USD = QUESTIONS * (EXA_USD + TAVILY_USD)


def facts(count):
    return "question,answer\n" + "".join(f"Who makes widget {n},Alpha {n}\n" for n in range(1, count + 1))


class Weekly:
    def __init__(self, root, world, serve, forker):
        init(folder := root / "my suité")
        shutil.rmtree(folder / "cassettes")  # the demo only makes each clone slower
        (folder / "our questions.csv").write_text(facts(QUESTIONS))
        with (folder / "pyproject.toml").open("a") as file:
            file.write(UNPACED)
        self.world, self.repository = world, Repository(folder, root, serve, forker)
        self.context = {f"secrets.{name}": key for name, key in KEYS.items() if name != "OPENAI_API_KEY"}
        self.context["secrets.SEARCHBENCH_HISTORY_KEY"] = "a made-up passphrase"
        self.context["vars.SEARCHBENCH_DATASET"] = "our questions.csv"

    def run(self, day, *, fails=False, context=None):
        """Return the job, and what the servers billed for it."""
        before = self.world.bill
        servers = {name: url for name, url in self.world.env.items() if name not in KEYS}
        context = self.context | (context or {})
        job = self.repository.run("searchbench-weekly.yml", day=day, context=context, env=servers)
        assert job.failed == fails, job.log
        return job, self.world.bill - before

    def edit(self, name, old, new):
        path = self.repository.folder / name
        path.write_text(path.read_text().replace(old, new))
        self.repository.push()

    def kept(self):
        return git(self.repository.remote, "ls-tree", "--name-only", SETTINGS["BRANCH"]).split()


@pytest.fixture
def weekly(tmp_path, world, serve, forker):
    program("openssl", "install openssl")
    return Weekly(tmp_path, world, serve, forker)


def test_two_weeks_pass_and_a_drop_fails_until_it_is_accepted(weekly, world):
    first, spent = weekly.run("2027-01-04")
    assert spent == pytest.approx(WEEK_USD)
    assert "actions/upload-artifact" not in first.used, "the repository may be public"

    weekly.edit("our questions.csv", "widget 1,Alpha 1", "widget 1,Beta 1")  # corrected gold
    pages = {"vars.SEARCHBENCH_PAGES": "true", "github.event.repository.private": True}
    second, spent = weekly.run("2027-01-11", context=pages)
    assert spent == pytest.approx(WEEK_USD)
    assert spent < float(SETTINGS["MAX_SPEND"])
    assert "Every selected row passes --baseline 2027-01-04." in second.summary
    assert second.summary.count("## searchbench") == 1
    assert second.used[-2:] == ["actions/upload-artifact", "actions/upload-pages-artifact"]
    site = second.temp / "site"
    (board,) = json.loads((site / "leaderboard.json").read_bytes())["boards"]
    assert [point["run"] for point in board["trend"]] == ["2027-01-04", "2027-01-11"]
    pointers = (site / "index.html").read_text() + (site / "llms.txt").read_text()
    links = set(re.findall(r'(?:<a href="|\]\()([\w./-]+\.\w+)[")]', pointers))
    assert ("records.jsonl" in links, [link for link in links if not (site / link).is_file()]) == (True, [])
    report = {path.name for path in (second.workspace / "reports/2027-01-11").glob("[!.]*")}
    assert {path.name for path in site.iterdir()} == report - {"trials", "questions", "junit.xml"}
    assert not [path for path in site.rglob("*.*") if b"widget " in path.read_bytes()]

    world.exa = lambda seen: {"results": [{"url": "https://a.example/", "highlights": ["Nothing"]}]}
    third, _ = weekly.run("2027-01-18", fails=True, context=pages)
    assert "exa_auto is worse than in 2027-01-11" in third.summary
    assert 'failures="1"' in (third.workspace / "reports/2027-01-18/junit.xml").read_text()
    assert third.used[-1] == "actions/upload-pages-artifact"

    fourth, _ = weekly.run("2027-01-25", fails=True)
    assert "exa_auto is worse than in 2027-01-11" in fourth.summary, "a failed week is no baseline"

    _, spent = weekly.run("2027-01-25", context={"inputs.accept": "true"})
    assert spent == 0
    passed = [name.removesuffix(".passed") for name in weekly.kept() if name.endswith(".passed")]
    assert passed == ["2027-01-04", "2027-01-11", "2027-01-25"]


def test_one_case_in_error_fails_no_week_and_a_broken_row_does(weekly, world):
    working = world.exa
    world.exa = lambda seen: Send({}, status=400)
    weekly.run("2027-01-04", fails=True)

    world.exa = lambda seen: Send({}, status=400) if seen.json["query"].endswith(" 3") else working(seen)
    weekly.run("2027-01-11")
    job, _ = weekly.run("2027-01-18")
    assert "passes --baseline 2027-01-11" in job.summary
    assert "The week passes despite these errors" in job.summary
    weekly.run("2027-01-18", fails=True, context={"secrets.EXA_API_KEY": ""})

    poor = {"results": [{"url": "https://a.example/", "highlights": ["Nothing"]}]}
    world.exa = lambda seen: Send({}, status=400) if seen.json["query"].endswith(" 3") else poor
    job, _ = weekly.run("2027-01-25", fails=True)
    assert "exa_auto is worse than in 2027-01-18" in job.summary
    assert [name for name in weekly.kept() if ".passed" in name] == ["2027-01-11.passed", "2027-01-18.passed"]


def test_a_run_that_is_cut_off_goes_on_that_day_and_only_its_key_opens_the_history(weekly, world):
    working = world.tavily
    world.tavily = lambda seen: working(seen) if len(world.seen("tavily")) < 5 else Send({}, status=401)
    stopped, first = weekly.run("2027-01-04", fails=True)
    assert "Stopped before the end." in stopped.summary
    assert weekly.kept() == ["2027-01-04.tar.gz.enc"]

    for key, sentence in [("", "Set the secret"), ("another", "does not open the history")]:
        job, spent = weekly.run("2027-01-04", fails=True, context={"secrets.SEARCHBENCH_HISTORY_KEY": key})
        assert (sentence in job.log, spent) == (True, 0)

    world.tavily = working
    _, second = weekly.run("2027-01-04")
    assert (second < WEEK_USD, first + second) == (True, pytest.approx(WEEK_USD))
    assert weekly.kept() == ["2027-01-04.passed", "2027-01-04.tar.gz.enc"]


def test_each_week_s_new_questions_are_paid_for_once_and_never_compared_with_the_last(weekly, world, serve):
    site, model = Site(serve), world.servers["model"]
    weekly.edit(WEEKLY, "--since 7d", f"--since 7d {' '.join(site.allowed)}")
    weekly.edit(WEEKLY, 'SAMPLE: "100"', 'SAMPLE: "3"')
    weekly.context |= {"vars.SEARCHBENCH_SOURCE": f"{site.url}/feed"}
    weekly.context |= {"secrets.OPENAI_API_KEY": KEYS["OPENAI_API_KEY"]}

    site.feed(("/21", 1), ("/22", 2), ("/23", 30))
    world.model = lambda seen: writer(seen) if rubric(seen) == "page_question" else refusal(401, "No")
    stopped, _ = weekly.run("2027-01-04", fails=True)
    assert (weekly.kept(), world.seen("exa")) == (["2027-01-04.tar.gz.enc"], []), stopped.log

    site.feed(("/31", 1), ("/32", 2))
    world.model = writer
    first, _ = weekly.run("2027-01-04")
    assert "The cap is $3.00, of which" in first.log
    assert "$7.00" in first.log, "the run has the rest of the cap"
    assert [rubric(seen) for seen in model.seen].count("page_question") == 2
    assert {"Who makes widget 21", "Who makes widget 22"} < {seen.json["query"] for seen in world.seen("exa")}

    second, _ = weekly.run("2027-01-11")
    assert "passes --baseline 2027-01-04" in second.summary
    assert re.search(r"did not test [^.]*fresh-2027-01-11", second.summary), second.summary
    boards = json.loads((second.workspace / "reports/2027-01-11/leaderboard.json").read_bytes())["boards"]
    assert {board["dataset"]: [point["same_questions"] for point in board["trend"]] for board in boards} == {
        "our-questions": [True, True],
        "fresh-2027-01-11": [False, True],
    }

    alone, _ = weekly.run("2027-01-18", context={"vars.SEARCHBENCH_DATASET": ""})
    assert ("--baseline" in alone.summary, "and not with last week" in alone.summary) == (False, True)


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ('MAX_SPEND: "10"', 'MAX_SPEND: "0.1"', "lower SAMPLE or raise MAX_SPEND"),
        ("MODE: retrieval or", "MODE: answer or", "Check that MODE fits the dataset"),
    ],
)
def test_a_plan_that_cannot_work_spends_nothing(weekly, old, new, advice):
    weekly.edit(WEEKLY, old, new)
    job, spent = weekly.run("2027-01-04", fails=True)
    assert (advice in job.log, spent) == (True, 0)


@pytest.mark.parametrize("header", ["question,answer", "query,note"])
def test_the_settings_fit_half_the_cap_on_a_large_file(suite, header):
    suite.write("large.csv", facts(300).replace("question,answer", header))
    flags = {"--vendors": "ROWS", "-m": "MODE", "--sample": "SAMPLE", "--model": "MODEL", "--judge": "JUDGE"}
    given = [part for flag, name in flags.items() for part in (flag, SETTINGS[name])]

    result = suite.pytest(
        "--dataset=large.csv", *given, f"--max-spend={float(SETTINGS['MAX_SPEND']) / 2}", "--plan"
    )

    assert re.search(rf"^large, \w+ +{SETTINGS['SAMPLE']} ", result.out, re.MULTILINE), result
    assert "passes the cap" not in result.out


def test_the_other_workflow_replays_a_committed_run(suite, world, tmp_path, serve, forker):
    suite.write("facts.csv", facts(1))
    flags = ("--dataset=facts.csv", "--vendors=exa_auto", "-m", "retrieval", "--execute", "--confirm-paid")
    assert suite.pytest(*flags, env=world.env).ret == 0
    init(folder := tmp_path / "made")
    shutil.rmtree(folder / "cassettes")
    shutil.copytree(suite.path / "cassettes/main", folder / "cassettes/main")
    with (folder / ".gitignore").open("a") as file:
        file.write("!/cassettes/main/\n")

    job = Repository(folder, tmp_path, serve, forker).run("searchbench-replay.yml")

    assert not job.failed, job.log
    assert "test_retrieval[exa_auto-retrieval" in (job.workspace / "reports/junit.xml").read_text()
    assert "only exa_auto was run" in job.summary
