"""A file in the suite's `providers/` folder."""

import re
import sys

import pytest
from support import ROOT
from support.manual import example
from support.world import LIVE, TURN_USD

from searchbench.config.suite import Suite
from searchbench.errors import UsageError

ACME = example("own-search.md", "python", "class Acme")
KEY = "acme-made-up-Hw3Jd7Pq1Vs5"
BARE = "from searchbench import *\n\nclass Mine(Provider):\n"
SEARCH = "    async def search(self, query, limit): ...\n"


@pytest.fixture
def acme(serve):
    def respond(seen):
        if seen.path == "/page":
            return {"text": "A page."}
        n, names = seen.json["q"].split()[-1], ["Alpha", "Beta"][: 1 + (seen.json["depth"] == "deep")]
        hits = [
            {"link": f"https://a.example/{name}", "title": f"{name} {n}", "text": "Widgets."}
            for name in names
        ]
        return {"results": hits}

    return serve(respond)


def catalog(folder, **files):
    (folder / "providers").mkdir()
    for name, text in files.items():
        (folder / "providers" / f"{name}.py").write_text(text, encoding="utf-8")
    return Suite(folder).catalog


def test_the_manuals_provider_is_one_short_file_that_its_name_selects(suite, world, acme):
    assert len(ACME.splitlines()) < 40
    suite.write("providers/acme.py", ACME)
    suite.write(".env", f"ACME_API_KEY={KEY}")
    env = world.env | {"ACME_BASE_URL": acme.url}

    checked = suite.pytest("-m", "contract", "-k", "acme", *LIVE, env=env)
    live = suite.pytest("-k", "acme", suite.dataset(), "--trials=1", *LIVE, env=env)

    assert "2 adapters were checked live" in checked.out, checked
    assert live.ret == 0, live
    assert {seen.headers["x-api-key"] for seen in acme.seen} == {KEY}
    assert world.seen("exa", "tavily") == []
    rows = suite.rows("search_and_fetch")
    assert [rows[key]["metrics"]["recall"]["mean"] for key in ("acme_deep", "acme_fast")] == [1, 0.5]
    assert rows["acme_deep"]["median_cost_usd"] == pytest.approx(2 * TURN_USD + 0.012)
    suite.write(".env", "")
    replay = suite.pytest("-k", "acme", "-v")
    assert replay.ret == 0, replay
    assert "test_companies[acme_fast-search_only-d1-q02-t1] PASSED" in replay.out
    assert "test_contract[acme_deep] PASSED" in replay.out


def test_the_example_that_init_writes_loads(tmp_path):
    readme = (ROOT / "searchbench/cli/template/providers.md").read_text(encoding="utf-8")

    rows = catalog(tmp_path, acme=re.search(r"```python\n(.*?)```", readme, re.S)[1]).rows

    assert rows["acme_fast"].kind == "search"


def test_a_file_called_openai_does_not_shadow_the_package(suite, world, acme):
    suite.write("providers/openai.py", f"import openai\nassert openai.AsyncOpenAI\n{ACME}")
    env = world.env | {"ACME_API_KEY": KEY}
    suite.settings(f'[tool.searchbench.rows.acme_deep]\nbase_url = "{acme.url}"')
    flags = ("--vendors=acme_deep", "-m", "search_only", "--trials=1", "--query-limit=1")

    result = suite.process(suite.dataset(), *flags, *LIVE, env=env)

    assert result.ret == 0, result
    assert (len(world.seen("model")), len(acme.seen)) == (2, 1)


def test_a_file_with_no_rows_is_one_row_of_its_name_and_can_import_a_helper(tmp_path):
    text = f"from ._shared import HOST\n{BARE}    base_url = HOST\n{SEARCH}"

    found = catalog(tmp_path, _shared="HOST = 'https://a.example'", **{"My-Search": text})

    assert found.provider(found.rows["my_search"]).base_url == "https://a.example"
    assert found.rows["my_search"].paid
    assert "_shared" not in sys.modules


def test_a_file_replaces_the_built_in_provider_of_its_name(tmp_path):
    rows = catalog(tmp_path, Exa=BARE + SEARCH).rows

    assert [key for key, row in rows.items() if row.provider == "exa"] == ["exa"]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("mine", "class Mine(Provider)\n", r"mine.py could not be loaded \(SyntaxError: .*line 1"),
        ("mine", "\nimport no_such_sdk", r"mine.py, line 2, .*No module named 'no_such_sdk'"),
        (
            "mine",
            "from ._filters import x",
            r"mine.py, line 1, imports _filters.py, which is not in its folder",
        ),
        ("mine", "raise SystemExit('no key')", r"mine.py, line 1, .*no key"),
        ("mine", "", r"mine.py must define one Provider class"),
        ("mine", f"{BARE}{SEARCH}class Other(Provider): ...", r"mine.py must define one Provider class"),
        ("mine", f"{BARE}    pass", r"needs `async def search` in providers/mine.py"),
        ("mine", f"{BARE}    def search(self, query, limit): ...", r"mine.py .* write `async def search`"),
        ("mine", f"{BARE}    rows = [Row()]\n{SEARCH}", r"`rows` in .*mine.py must map keys to rows"),
        ("mine", f"{BARE}    rows = {{'a': {{}}}}\n{SEARCH}", r"`rows` in .*mine.py must map keys to rows"),
        (
            "mine",
            f"{BARE}    rows = {{'a': Row(key_evn='{KEY}')}}",
            r"line 4, .*\(Row.key_evn: Extra [\w ]+\)",
        ),
        ("mine", f"{BARE}    rows = {{'My Row': Row()}}\n{SEARCH}", r"'My Row' in .*mine.py must be"),
        (
            "mine",
            f"{BARE}    rows = {{'exa_auto': Row()}}\n{SEARCH}",
            r"exa.py and .*mine.py both .* exa_auto",
        ),
        ("lookup", BARE + SEARCH, r"lookup.py has the name of the marker `lookup`"),
        ("2go", BARE + SEARCH, r"'2go' in .*2go.py must be a lower-case letter"),
    ],
)
def test_a_broken_file_is_named_with_the_fix(tmp_path, name, text, said):
    with pytest.raises(UsageError, match=said) as raised:
        catalog(tmp_path, **{name: text})

    assert "\n" not in str(raised.value)
    assert "; " in str(raised.value)


def test_pytest_prints_that_sentence_and_nothing_else(suite):
    suite.write("providers/mine.py", "1 / 0")

    result = suite.pytest()

    assert result.ret == 4
    assert result.out.strip() == (
        f"ERROR: {suite.path / 'providers' / 'mine.py'}, line 1, could not be loaded "
        "(ZeroDivisionError: division by zero); fix that file."
    )
