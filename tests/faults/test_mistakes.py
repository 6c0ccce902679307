"""A built-in model in the wrong role, or a score that cannot be ranked, gets one sentence."""

import pytest
from support.world import LIVE

TEST = """
import pytest
from searchbench import Score, ask

@pytest.mark.lookup("retrieval")
async def test_retrieval(adapter, question, trial):
    trial.record(await ask(adapter, question.text), {})
"""
FLAGS = ("--dataset=facts.csv", "--vendors=exa_auto", *LIVE)


@pytest.fixture(autouse=True)
def facts(suite):
    suite.write("facts.csv", "question,answer\nWho makes widget 1,Beta 1\n")


@pytest.mark.parametrize(
    ("flag", "said"),
    [("--model=overlap", "overlap is a judge"), ("--judge=baseline", "baseline is an agent's model")],
)
def test_a_built_in_model_in_the_wrong_role_is_refused(suite, world, flag, said):
    result = suite.pytest(*FLAGS, flag, env=world.env)

    assert (result.ret, result.out.count(said), world.seen()) == (4, 1, []), result
    assert not (suite.path / "cassettes").exists()


def test_a_score_that_cannot_be_ranked_fails_its_case_and_keeps_the_call(suite, world):
    def run(score):
        suite.write("benchmarks/test_lookup.py", TEST.format(score))
        return suite.pytest(*FLAGS, "--no-controls", env=world.env)

    for score, said in {
        "Score(metrics={'MRR': 1})": "lacks 'hit_at_5', by which retrieval is ranked (it has 'MRR')",
        "Score(metrics={'mrr': float('nan')})": "'mrr' is nan, and must be a number from 0 to 1",
        "Score(metrics={'mrr': 50})": "'mrr' is 50,",
        "{'mrr': 1}": "takes a Score, and was given a dict",
    }.items():
        result = run(score)
        assert (result.ret, said in result.out, "trial.py" in result.out) == (1, True, False), result

    assert run("Score(metrics={'mrr': 0.25, 'hit_at_1': None})").ret == 0
    assert suite.rows("retrieval")["exa_auto"]["metrics"]["mrr"]["mean"] == 0.25
    assert len(world.seen()) == 1
