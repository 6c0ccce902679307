"""The manual's commands run, its links lead somewhere, and its reference leaves nothing out."""

import json
import re
import shlex

import pytest
from support import ROOT, need_local_judge
from support.judge import material, verdict
from support.manual import example
from support.world import LIVE, message, responses, tool_call

import searchbench
from searchbench.cli import app
from searchbench.config.suite import Suite
from searchbench.plugin import options

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
ANSWERS = "Henry Dunant and others founded the Red Cross. Tungsten has the symbol W."
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.fixture
def web(world):
    """Exa finds both answers of the manual's sheet, and Tavily neither. The model gives the first title."""

    def vendor(text):
        page = {"url": "https://example.com/", "title": text, "content": text, "highlights": [text]}
        return lambda seen: {"results": [page | {"text": text, "raw_content": text}]}

    def model(seen):
        if "messages" in seen.json:
            return verdict(
                "correct" if material(seen)["gold"][0] in material(seen)["answer"] else "incorrect"
            )
        outputs = [json.loads(item["output"]) for item in seen.json["input"] if "output" in item]
        if "tools" in seen.json and not outputs:
            return responses(tool_call("web_search", query="it"))
        return responses(message({"answer": outputs[0]["results"][0]["title"] if outputs else ""}))

    world.exa, world.tavily, world.model = vendor(ANSWERS), vendor("Nothing"), model
    return world


@pytest.mark.parametrize(
    ("page", "file", "mode"),
    [("README.md", "queries.txt", "judged_hits"), ("docs/tutorial.md", "mine.csv", "search_only")],
)
def test_the_commands_run_in_order(suite, web, page, file, mode):
    text = (ROOT / page).read_text(encoding="utf-8")
    if "--judge local" in text:
        need_local_judge()
    suite.write(file, blocks(text, "(?:csv|text)")[0])
    suite.write(".env", "\n".join(f"{name}={value}" for name, value in web.env.items()))
    commands = [
        shlex.split(line, comments=True) for block in blocks(text, "sh") for line in block.splitlines()
    ]
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE)

    for program, *args in commands:
        if program in ("make", "pip"):  # this test is part of what they run
            assert args[0] in (*targets, "install")
            continue
        calls = len(web.seen())
        result = suite.pytest(*args) if program == "pytest" else suite.process(*args, module=program)
        assert result.ret == 0, (args, result.out)
        assert (len(web.seen()) > calls) == ("--execute" in args), args

    rows, metric = suite.rows(mode), suite.board(mode)["primary_metric"]
    assert rows["exa_auto"]["metrics"][metric]["mean"] > rows["tavily_basic"]["metrics"][metric]["mean"] == 0


def test_the_manuals_repeatable_agent_is_recorded_priced_and_replayed(suite, world):
    conftest = (suite.path / "conftest.py").read_text(encoding="utf-8")
    suite.write("conftest.py", f"{conftest}\n{example('own-agent.md', 'python', 'OneSearch')}")
    world.model = lambda seen: responses(
        message({"companies": [{"name": name} for name in re.findall(r"(\w+ \d) makes", seen.json["input"])]})
    )
    live = (suite.dataset(), "--vendors", "exa_auto", "-m", "search_only", "--trials", "1", *LIVE)

    for flags, env in [(live, world.env), ((), None)]:
        result = suite.pytest(*flags, env=env)

        assert result.ret == 0, result
        row = suite.rows()["exa_auto"]
        assert (row["metrics"]["f1"]["mean"], row["median_cost_usd"]) == (1, pytest.approx(world.bill / 2))
    assert len(world.seen()) == 4


def test_the_references_settings_are_valid(tmp_path):
    (tmp_path / "pyproject.toml").write_text(blocks(REFERENCE, "toml")[0])
    settings = Suite(tmp_path).settings
    assert (list(settings.prices), sum(settings.weights.values())) == (["my-model"], 1)


def test_the_reference_lists_every_flag_command_and_public_name():
    flags = list(options.flags())
    commands = [command.callback.__name__ for command in app.registered_commands]
    names = [*flags, *commands, *searchbench.__all__]

    assert len(flags) > 20
    assert [name for name in names if not re.search(rf"`(searchbench )?{name}[` =]", REFERENCE)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        return ["", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)]

    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for name, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", prose)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
