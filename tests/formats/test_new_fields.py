"""A later release may add a field to any stored model, and no stored run notices."""

import re
import shutil
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from support import ROOT
from support.world import LIVE

from searchbench import Question
from searchbench.agent.settings import AgentSettings
from searchbench.datasets.model import Company
from searchbench.files import digest

GROWN = {
    "datasets/model.py": ["Company", "Question", "Dataset"],
    "agent/settings.py": ["AgentSettings"],
    "search/row.py": ["Endpoint", "Row"],
    "transport/budget/prices.py": ["Rates"],
}


def later_release(folder):
    """Copy the package, give each stored model a new first field, and return the variables that import it."""
    for name in ("searchbench", "providers", "benchmarks"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for file, classes in GROWN.items():
        path = folder / "searchbench" / file
        pattern = rf"^class ({'|'.join(classes)})\(.*\n"
        text, added = re.subn(pattern, '\\g<0>    brand_new: str = "x"\n', path.read_text(), flags=re.M)
        assert added == len(classes)
        path.write_text(text)
    return {"PYTHONPATH": str(folder)}


def test_a_new_defaulted_field_changes_no_digest(suite, tmp_path):
    shutil.copytree(Path(__file__).parent / "v1", suite.path, dirs_exist_ok=True)
    suite.settings((suite.path / "settings.toml").read_text())
    env = later_release(tmp_path)
    index = suite.path / "cassettes" / "whole" / "cases.jsonl"
    before = index.read_bytes()

    report = suite.process("report", "whole", "--strict", module="searchbench", env=env)
    again = suite.process("--run", "whole", *LIVE, env=env)

    assert report.ret == 0, report
    assert (again.ret, "This made no call" in again.out) == (0, True), again
    assert index.read_bytes() == before
    assert all(board["graded"] for board in suite.leaderboard("whole")["boards"])
    assert "brand_new" in suite.trials("local_bm25", "whole")[0]["vendor"], "the copy was not what ran"


def test_a_later_field_counts_once_it_is_set():
    class Later(AgentSettings):
        temperature: float | None = None

    assert Later().stable_dump() == AgentSettings().stable_dump()
    assert Later(temperature=1).stable_dump() == AgentSettings().stable_dump() | {"temperature": 1}


@given(st.text(), st.lists(st.text(), max_size=2))
def test_the_gold_digest_is_that_of_version_1(text, answers):
    gold = [Company(entity_key="k", name=text, aliases=answers)]
    question = Question(id="q", text=text, answers=answers, gold=gold)
    original = dict.fromkeys(Question.original_fields, True) | {
        "gold": {"__all__": set(Company.original_fields)}
    }

    assert question.gold_digest() == digest(question.model_dump_json(include=original))
