"""Naming the local judge, and what it refuses before anything is spent."""

import pytest
from support import need_local_judge
from support.judge import verdict

from searchbench.errors import UsageError
from searchbench.judging import cross_encoder


@pytest.fixture(scope="module")
def transformers():
    need_local_judge()
    import transformers

    return transformers


def test_a_folder_grades_as_the_hubs_copy_and_a_plain_encoder_is_refused(transformers, tmp_path):
    name, pair = cross_encoder.DEFAULT_MODEL, ("which metal is W", "Tungsten has the symbol W.")
    for folder, kind in (("whole", "AutoModelForSequenceClassification"), ("headless", "AutoModel")):
        getattr(transformers, kind).from_pretrained(name).save_pretrained(tmp_path / folder)
        transformers.AutoTokenizer.from_pretrained(name).save_pretrained(tmp_path / folder)

    logit = cross_encoder.load(str(tmp_path / "whole"))

    assert logit(*pair) == pytest.approx(cross_encoder.load(name)(*pair))
    assert logit(*pair) > 0 > logit(pair[0], "Alpacas eat grass. " * 400)
    with pytest.raises(UsageError, match="is not a cross-encoder"):
        cross_encoder.load(str(tmp_path / "headless"))
    with pytest.raises(UsageError, match="cannot be loaded"):
        cross_encoder.load(str(tmp_path))


def test_it_is_the_judge_of_a_user_with_search_keys_alone(suite):
    suite.write("log.txt", "best kettle\n")

    result = suite.pytest("--dataset=log.txt", "--vendors=exa_auto", "--plan")

    assert "$0.00 $0.00 local, on 1 case" in " ".join(result.out.split())


def test_it_is_refused_for_answers(live, world):
    out = live.run(*live.lookup(mode="search_only"), "--judge=local", ret=4)

    assert ("cannot judge lookup" in out, world.seen()) == (True, [])


def test_a_users_own_model_of_that_name_stays_theirs(suite, world):
    suite.settings("[tool.searchbench.prices.local]\ninput = 0\noutput = 0")
    world.model = lambda seen: verdict("correct")
    suite.write("log.txt", "best kettle 1\n")

    suite.pytest(
        "--dataset=log.txt",
        "--vendors=exa_auto",
        "--judge=local",
        "--execute",
        "--confirm-paid",
        env=world.env,
    )

    assert {seen.json["model"] for seen in world.seen("model")} == {"local"}
