"""Keys from the environment and from `.env`."""

import re

import pytest
from support import ROOT

from searchbench.config.suite import Suite
from searchbench.environment import Environment
from searchbench.errors import UsageError

KEY = "made-up#Tn4$Bv8="


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / ".env").write_bytes(text.encode(encoding))
        return Environment.load(tmp_path)

    return load


@pytest.mark.parametrize(
    "line",
    [
        "EXA_API_KEY={}",
        'EXA_API_KEY="{}"',
        "EXA_API_KEY='{}'",
        "EXA_API_KEY=“{}”",
        'EXA_API_KEY=" {} "',
        "export EXA_API_KEY={}",
        "set EXA_API_KEY={}",
        '$env:EXA_API_KEY = "{}"',
        " \tEXA_API_KEY  =  {}  ",
        "EXA_API_KEY={}\N{NO-BREAK SPACE}",
        "exa_api_key={}",
        "EXA_API_KEY={}  # ours",
        "EXA_API_KEY=old\nEXA_API_KEY={}",
        "exa_api_key={}\nEXA_API_KEY=",
        "EXA_API_KEY={}\nEXA_API_KEY=",
        "EXA_API_KEY={}\nEXA_API_KEY= # paste it here",
        "EXA_API_KEY={}\nOTHER='[\n  \"private_key\": 1\n]'",
        "source ../other program's file\nEXA_API_KEY={}",
    ],
)
def test_a_key_is_read_however_it_was_typed(load, line):
    assert load(line.format(KEY)).secret("EXA_API_KEY") == KEY


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_key_is_read_however_the_file_was_saved(load, encoding, end):
    environment = load(end.join([f"EXA_API_KEY={KEY}", "# café", "YOU_API_KEY=b", ""]), encoding)

    assert (environment.get("EXA_API_KEY"), environment.get("YOU_API_KEY")) == (KEY, "b")


def test_a_variable_in_a_value_is_not_expanded(load):
    assert load("A=1\nEXA_API_KEY=x${A}$A").get("EXA_API_KEY") == "x${A}$A"


@pytest.mark.parametrize("value", ["", '""', "  ", " # paste it here"])
def test_an_empty_value_is_unset(load, value):
    assert load(f"EXA_API_KEY={value}\nOTHER=b").get("EXA_API_KEY") is None


@pytest.mark.parametrize(("value", "wins"), [("outer", "outer"), ('"outer"', "outer"), ("", KEY)])
def test_the_environment_beats_the_file_unless_it_is_empty(load, monkeypatch, value, wins):
    monkeypatch.setenv("exa_api_key", value)

    assert load(f"EXA_API_KEY={KEY}").get("EXA_API_KEY") == wins


@pytest.mark.parametrize(
    "line", ["EXA_API_KEY: {}", "EXA_API_KEY {}", 'EXA_API_KEY="{}', 'EXA_API_KEY="{}\nB="b"']
)
def test_a_key_that_cannot_be_read_is_named_and_not_shown(load, line):
    with pytest.raises(UsageError, match=r"\.env cannot be read; write it as EXA_API_KEY=value") as raised:
        load(line.format(KEY))

    assert "Tn4" not in str(raised.value)


def test_a_key_with_an_invisible_character_is_refused(load):
    with pytest.raises(UsageError, match="EXA_API_KEY has an invalid character"):
        load(f"EXA_API_KEY={KEY}\N{ZERO WIDTH SPACE}").secret("EXA_API_KEY")


@pytest.mark.parametrize(
    "url", ["localhost:8080", "http://", "http://host:port", "http://[::1", "ftp://host"]
)
def test_a_base_url_must_be_an_address(url):
    with pytest.raises(UsageError, match="EXA_BASE_URL must start with http"):
        Environment({"EXA_BASE_URL": url}).url("EXA_BASE_URL")


def test_a_virtual_environment_called_env_is_passed_over(tmp_path):
    (tmp_path / ".env").mkdir()

    assert Environment.load(tmp_path).get("EXA_API_KEY") is None


def test_the_example_names_every_rows_variable_and_sets_none(load, tmp_path):
    text, catalog = (ROOT / ".env.example").read_text(encoding="utf-8"), Suite(tmp_path).catalog
    needed = {name for row in catalog.rows.values() for name in catalog.provider(row).needs(row)}

    assert set(re.findall(r"^(\w+)=$", text, re.M)) == needed | {"HF_TOKEN"}
    assert not any(map(load(text).get, needed))
