from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchbench import Answer, Hit, Page, Question, parse_answer
from searchbench.agent.answers import Code
from searchbench.benchmarks.builtin.coding import BENCHMARK, score_code, score_code_retrieval
from searchbench.benchmarks.diagnosis import diagnose
from searchbench.report.analysis.combinations import fuse
from searchbench.search.plaintext import plain
from searchbench.search.steps import Fetch, Search

GOLD, OTHER = "https://docs.example/api/locks", "https://blog.example/post"
RIGHT = "lock(no_key=True)"


def task(*required, urls=(GOLD,)):
    return Question(
        id="q", text="Take a weak lock.", urls=urls, metadata={"required": required or ["no_key"]}
    )


def search(*snippets, url=OTHER, query="weak lock", summary=None, beyond=(), **fields):
    hits = [s if isinstance(s, Hit) else Hit(url=url, snippet=s) for s in snippets]
    retrieved = [*hits, *(Hit(url=url, snippet=snippet) for snippet in beyond)]
    answer = summary and Answer(text=summary)
    return Search(query=query, turn=1, hits=hits, retrieved=retrieved, answer=answer, **fields)


def fetch(text, url=OTHER, beyond=""):
    return Fetch(url=url, page=Page(text=text), retrieved=Page(text=text + beyond))


def adapter(*steps):
    searches, fetches = ([step for step in steps if isinstance(step, kind)] for kind in (Search, Fetch))
    return SimpleNamespace(searches=searches, fetches=fetches)


def causes(score, used):
    found = diagnose(score.targets, used.searches, used.fetches, question="?", dataset="mine", failed=False)
    return [miss.cause for miss in found.misses]


@pytest.mark.parametrize(
    ("code", "step", "passed", "cause"),
    [
        (RIGHT, search("Pass no_key."), 1, None),
        (RIGHT, search(r"Pass no\_key."), 1, None),
        (RIGHT, search(Hit(url=OTHER, title="no_key")), 1, None),
        (RIGHT, search("", url=f"{OTHER}#Lock.no_key"), 1, None),
        (RIGHT, search(summary="Pass no_key."), 1, None),
        (RIGHT, fetch("Pass <em>no</em>_key."), 1, None),
        # From memory
        (RIGHT, search("Nothing of use."), 1, "never_retrieved"),
        (RIGHT, search("No key, NO_KEY or no_keys."), 1, "never_retrieved"),
        (RIGHT, search("Welcome.", url="https://docs.example/"), 1, "never_retrieved"),
        (RIGHT, search("Its opening.", url=GOLD), 1, "cut_off"),
        (RIGHT, search("Nothing of use.", beyond=["no_key"]), 1, "cut_off"),
        (RIGHT, fetch("A long page.", beyond=" no_key"), 1, "cut_off"),
        (RIGHT, search(cause="transient"), 1, "error"),
        # The agent's own words, repeated
        (RIGHT, search(query="lock no_key", summary="I know nothing of no_key."), 1, "never_retrieved"),
        (RIGHT, search("You typed: Lock no_key", query='lock "no_key"'), 1, "never_retrieved"),
        (RIGHT, search("No results for 'no_key'. Try again.", query="no_key"), 1, "never_retrieved"),
        (RIGHT, search("No results for Lock.no_key.", query="Lock.no_key"), 1, "never_retrieved"),
        (RIGHT, search("no_key", query="no_key"), 1, "never_retrieved"),
        (
            RIGHT,
            search("Is no_key spelt right?", url=f"{OTHER}?q=no_key", query="no_key"),
            1,
            "never_retrieved",
        ),
        (RIGHT, search("", url=f"{OTHER}/search/no_key", query="no_key"), 1, "never_retrieved"),
        (RIGHT, fetch("Nothing of use.", url=f"{OTHER}#no_key"), 1, "never_retrieved"),
        (RIGHT, fetch("0 pages have no_key.", url=f"{OTHER}?q=no_key"), 1, "never_retrieved"),
        # A guess that a page confirms
        (RIGHT, search("Pass no_key for a weaker lock.", query="no_key"), 1, None),
        (RIGHT, search("Pass no_key for a weaker lock.", query="lock no_key"), 1, None),
        (RIGHT, search("lock(no_key=True)", url=GOLD, query="lock no_key"), 1, None),
        (RIGHT, search("Call lock(no_key=True).", query="lock no_key"), 1, None),
        (RIGHT, search("Set Lock.no_key for a weaker lock.", query="Lock.no_key"), 1, None),
        # Wrong code
        ("lock(no_key_update=True)", search("Pass no_key_update."), 0, "never_retrieved"),
        ("lock(no_key_update=True)", search("Pass no_key."), 0, "not_returned"),
        ("lock()  # or no_key", search("Pass no_key."), 0, "not_returned"),
    ],
)
def test_code_passes_by_its_names_and_is_grounded_by_what_was_shown(code, step, passed, cause):
    score = score_code(Code(code=code), task(), used := adapter(step))

    assert score.metrics == {"grounded": cause is None, "passed": passed}
    assert causes(score, used) == ([cause] if cause else [])


def test_every_name_is_needed():
    both, used = task("lock", "no_key"), adapter(search("Call lock."))

    assert score_code(Code(code=RIGHT), both, used).metrics == {"grounded": 0, "passed": 1}
    assert score_code(Code(code="lock()"), both, used).metrics == {"grounded": 0, "passed": 0}
    assert score_code(None, both, used).metrics == {"grounded": 0, "passed": 0}


@pytest.mark.parametrize(
    ("hits", "urls", "mrr"),
    [
        (["no_key", "a", "lock", "lock"], [], 1 / 3),
        (["no_key", "locks", "Lock"], [], 0),
        (["a", Hit(url=f"{GOLD}/?utm_source=x#top")], [GOLD], 1 / 2),
        ([Hit(url="https://docs.example/"), Hit(url="https://docs.example/api")], [GOLD], 0),
        ([Hit(url="https://docs.example/index.html")], ["https://docs.example"], 0),
        (["a"] * 10 + ["lock no_key"], [], 0),
    ],
)
def test_retrieval_has_the_rank_by_which_each_name_or_a_gold_page_is_there(hits, urls, mrr):
    score = score_code_retrieval(task("lock", "no_key", urls=urls), adapter(search(*hits)))

    assert (score.metrics["mrr"], score.metrics["hit_at_5"]) == (mrr, mrr > 0)


def test_two_rows_together_may_have_the_names_that_neither_has():
    both = task("lock", "no_key")
    one, other = (
        score_code_retrieval(both, adapter(search(n, url=f"{GOLD}/{len(n)}"))) for n in ("lock", "no_key")
    )

    assert (one.metrics["mrr"], other.metrics["mrr"]) == (0, 0)
    assert BENCHMARK.mode("retrieval").score_ranked(both, fuse(one.ranked, other.ranked))["mrr"] == 1 / 2


_ODD = ["<time>", "# fmt: skip", "**kwargs", "//go:embed", "a&amp;b", "$expand", "/{id}/tags", r"\copy"]


@given(st.lists(st.sampled_from(_ODD) | st.text("-_.ab").map("{}z".format), min_size=1, max_size=20))
def test_the_controls_score_exactly_on_any_names(names):
    asked, mode = task(*names), BENCHMARK.mode("search_only")
    for control, expected in ((mode.oracle(asked), 1), (mode.null(asked), 0)):
        used = adapter(search(*(Hit(url=hit.url, snippet=plain(hit.snippet)) for hit in control.sources)))

        assert (
            score_code(parse_answer(control.text, Code).answer, asked, used).metrics["grounded"] == expected
        )
        assert score_code_retrieval(asked, used).metrics["hit_at_1"] == expected
