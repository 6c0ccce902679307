"""relevance with people's judgments, checked against trec_eval."""

import random
from types import SimpleNamespace

import pytest
from support.ranked import JUDGE, hit
from support.trec import MEASURES, evaluate, evaluate_files

from searchbench import Hit, Question, load_run, score_qrels
from searchbench.report.wording import view_of


def score(hits, judgments):
    search = SimpleNamespace(retrieved=hits, ok=True)
    return score_qrels(search, Question(id="q", text="?", judgments=judgments)).metrics


@pytest.mark.parametrize("seed", range(40))
def test_each_measure_is_trec_evals(seed):
    draw, names = random.Random(seed), [f"d{n}" for n in range(25)]
    judgments = {name: draw.choice([-1, 0, 0, 1, 2, 4]) for name in draw.sample(names, draw.randint(1, 20))}
    returned = draw.sample(names, draw.randint(1, 10))

    ours = score([Hit(id=name) for name in returned], judgments)

    theirs = evaluate({"q": judgments}, {"q": {name: -rank for rank, name in enumerate(returned)}})
    assert ours == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize(
    ("hit", "found"),
    [
        (Hit(id="7", url="https://other.example/"), 1),
        (Hit(id="8", url="http://www.pages.example/a/?utm_source=x"), 1),
        (Hit(url="https://pages.example/a#part"), 1),
        (Hit(url="https://pages.example/a/b"), 0),
        (Hit(id="07"), 0),
        (Hit(id="Annual Report.pdf"), 1),
    ],
)
def test_a_hit_matches_by_its_id_or_else_its_url(hit, found):
    assert score([hit], {"7": 1, "https://pages.example/a": 1, "Annual%20Report.pdf": 1})["mrr"] == found


def test_a_document_counts_once_but_a_page_may_have_several():
    hits = [Hit(id=name, url="https://pages.example/a") for name in ("p1", "p1", "p2")]

    assert score(hits, {"p1": 1, "p2": 1})["precision_at_10"] == 0.2


@pytest.fixture
def files(suite):
    suite.write("queries.tsv", "".join(f"{n}\ttopic {n}\n" for n in range(1, 9)))
    suite.write(
        "qrels.txt", "".join(f"{n} 0 a3 2\n{n} 0 b2 1\n{n} 0 z9 1\n{n} 0 d0 0\n" for n in range(1, 8))
    )
    return "--dataset=queries.tsv", "--qrels=qrels.txt"


def test_a_run_needs_no_judge_and_its_files_give_trec_eval_the_same_means(ranked, suite, files):
    ranked.rows(good="a3 a3 c1 b2", patchy=lambda n: "d0 b2" if n % 3 else "")

    out = ranked.run(*files)
    exported = ranked.command("report", "--trec", "trec")

    assert (ranked.judge.seen, len(ranked.engine.seen), exported.ret) == ([], 14, 0)
    assert "good leads with nDCG@10" in out
    assert [board["controls"]["status"] for board in suite.leaderboard()["boards"]] == ["passed"]
    for row in ("good", "patchy"):
        theirs = evaluate_files(
            suite.path / "trec" / "queries.qrels", suite.path / "trec" / f"queries.{row}.run"
        )
        assert {name: ranked.means(name, "qrels")[row] for name in MEASURES} == pytest.approx(theirs)


def test_corrected_qrels_score_the_recordings_again_for_free(ranked, suite, files):
    ranked.rows(good="c1 a3")
    ranked.run(*files)
    suite.write("qrels.txt", "".join(f"{n} 0 c1 1\n" for n in range(1, 8)))

    result = suite.pytest(*files)

    assert (result.ret, ranked.means("mrr", "qrels")["good"], len(ranked.engine.seen)) == (0, 1, 7), result


def test_an_index_with_ids_and_no_urls_is_a_row_only_if_its_settings_say_so(ranked, files):
    bare = {"results": [{"id": "a3", "title": "A", "snippet": "Text"}]}
    ranked.rows(bare=bare)
    assert "no hit has a URL" in ranked.run(*files, "--run=without", "--query-limit=1", ret=1)
    ranked.rows('fields = { id = "id" }\n')

    ranked.run(*files)

    assert ranked.means("mrr", "qrels")["bare"] == 1


def test_a_row_whose_hits_cannot_be_matched_loses_to_nobody(ranked, files):
    ranked.rows(good="a3", nameless={"results": [hit("a3", 1) | {"id": None}]})

    out = ranked.run(*files)

    assert "nameless is not ranked (it has no hit that is in the qrels)" in out
    assert "The qrels may name documents otherwise than nameless does" in out


def test_the_judges_qrels_give_its_pooled_scores_and_can_be_used_again(ranked, suite):
    ranked.rows(good="a3 b2 c1 d0", poor=lambda n: "d0 c1 f2" if n > 1 else "")
    ranked.run(ranked.questions(5), JUDGE)

    assert ranked.command("report", "--trec", "trec").ret == 0
    ranked.run("--run=again", "--dataset=trec/log.queries.tsv", "--qrels=trec/log.qrels")

    for row in ("good", "poor"):
        theirs = evaluate_files(suite.path / "trec" / "log.qrels", suite.path / "trec" / f"log.{row}.run")
        again = suite.rows("qrels", "again")[row]["metrics"]["ndcg_at_10"]["mean"]
        assert ranked.means("pooled_ndcg")[row] == pytest.approx(theirs["ndcg_at_10"]) == again


def test_qrels_that_people_edited_are_not_written_over(ranked, suite, files):
    ranked.rows(good="a3")
    ranked.run(*files)
    mine = suite.write("trec/queries.qrels", "1 0 a3 1\n")

    result = ranked.command("report", "--trec", "trec")

    assert (result.ret, "would replace" in result.out, mine.read_text()) == (4, True, "1 0 a3 1\n")


def test_qrels_do_not_replace_a_judged_board(ranked, files):
    ranked.rows(good="a3")
    ranked.run(files[0].replace("=", "=relevance:"), JUDGE)

    assert "choose another --run" in ranked.run(*files, ret=4)
    assert "judged_hits" in ranked.run(live=[])


def test_the_judges_qrels_have_one_name_for_each_page_whatever_the_rows_ids(ranked, suite):
    def named(**ids):
        return {"results": [hit(name, 1) | {"id": id_} for name, id_ in ids.items()]}

    ranked.rows(one=named(a3="1", b2="2", e1="e"), two=named(c0="1", b2="x", a3="1"), bare=named(b2=None))
    ranked.run(ranked.questions(1), JUDGE)

    ranked.command("report", "--trec", "trec")

    for row in ranked.lists:
        theirs = evaluate_files(suite.path / "trec" / "log.qrels", suite.path / "trec" / f"log.{row}.run")
        assert ranked.means("pooled_ndcg")[row] == pytest.approx(theirs["ndcg_at_10"])
    assert " 0 e 1\n" in (suite.path / "trec" / "log.qrels").read_text()


def test_rows_overlap_on_the_documents_of_the_qrels_whatever_their_urls(ranked, files):
    first = hit("a3", 1)
    ranked.rows(
        live={"results": [first]},
        staging={"results": [first | {"url": "https://staging.example/a3"}]},
        passage={"results": [first | {"id": "b2"}]},
    )

    ranked.run(*files)

    assert [ranked.means("unique_finds", "qrels")[row] for row in ranked.lists] == [0, 0, 1]


def test_a_passage_is_never_shown_with_the_text_of_another(ranked, files):
    first = hit("d0", 1)
    ranked.rows(passages={"results": [first, hit("a3", 1) | {"url": first["url"]}]})

    ranked.run(*files)

    hits = view_of(next(trial for trial in load_run() if trial.vendor_key == "passages")).hits
    assert [(each.title, each.grade) for each in hits] == [("Page d0", 0), ("a3", 2)]
