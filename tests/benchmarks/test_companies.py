from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchbench import CompanySet, Hit, Page, score_companies
from searchbench.benchmarks.diagnosis import diagnose
from searchbench.benchmarks.score import Target
from searchbench.datasets.model import Company
from searchbench.search.steps import Fetch, Search


def gold(name, domain=None, *aliases):
    return Company(entity_key=name, name=name, domain=domain, aliases=aliases)


def answer(*companies):
    found = [
        {"name": c} if isinstance(c, str) else dict(zip(("name", "domain"), c, strict=True))
        for c in companies
    ]
    return CompanySet(companies=found)


def scores(predictions, golds):
    metrics = score_companies(answer(*predictions), golds).metrics
    return [metrics[name] for name in ("precision", "recall", "f1", "exact_set_accuracy")]


@pytest.mark.parametrize(
    ("prediction", "company"),
    [
        (("Other", "HTTPS://www.Acme.com:8443/about?x=1"), gold("Acme", "acme.com")),
        (("Other", "acme.com."), gold("Acme", "http://www.acme.com/")),
        (("ACME, inc.", "wrong.example"), gold("Acme Inc", "acme.com")),
        ("Acme (formerly Apex)", gold("Acme")),
        ("Big Blue", gold("IBM", None, "big-blue")),
        ("Societe Generale", gold("Société Générale")),
        ("Orsted", gold("Ørsted")),
        ("Acme™", gold("Acme")),
        ("株式会社メルカリ", gold("株式会社メルカリ")),
    ],
)
def test_the_same_company(prediction, company):
    assert scores([prediction], [company]) == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("prediction", "company"),
    [
        ("Acme Inc", gold("Acme")),
        ("Acmee", gold("Acme")),
        (("Other", "shop.acme.com"), gold("Acme", "acme.com")),
        (("Other", "N/A"), gold("Acme", "N/A")),
        (("", None), gold("???")),
        ("任天堂", gold("索尼")),
        ("कमल", gold("कमाल")),
    ],
)
def test_nothing_fuzzy_scores(prediction, company):
    assert scores([prediction], [company]) == [0, 0, 0, 0]


def test_two_predictions_of_one_company_count_once_right_or_wrong():
    predictions = ["Acme", ("Acme Corp", "acme.com"), ("Zed", "zed.com"), ("Zed Ltd", "zed.com"), "zed"]
    golds = [gold("Acme", "acme.com"), gold("Beta"), gold("Gamma"), gold("Delta")]

    assert scores(predictions, golds) == [1 / 2, 1 / 4, pytest.approx(1 / 3), 0]


@pytest.mark.parametrize(
    "site",
    [
        "linkedin.com/company/{}",
        "https://uk.linkedin.com/company/{}/",
        "https://www.crunchbase.com/organization/{}",
        "en.wikipedia.org/wiki/{}",
        "github.com/{}",
        "xing.com/pages/{}",
        "https://directory.example/en/companies/{}-inc",
        "linkedin.com",
        "linkedin.com/company/",
        "prnewswire.com/news-releases/{}",
        "N.A.",
    ],
)
def test_a_profile_host_joins_no_companies_and_matches_no_gold(site):
    golds = [gold("Acme", site.format("acme")), gold("Beta", "beta.com")]
    wrong = [(name, site.format(name)) for name in ("Cox", "Dax", "Eon", "Fay", "Gus")]
    assert scores(["Acme", "Beta", *wrong], golds)[:2] == [2 / 7, 1]
    assert scores(wrong, golds) == [0, 0, 0, 0]
    assert score_companies(answer(), golds).targets[0].domain is None


@pytest.mark.parametrize("site", ["acme.com/company/about", "acme.com/company/about-acme"])
def test_a_page_of_a_companys_own_site_is_no_profile(site):
    assert scores([("Acme Labs", site)], [gold("Acme", "acme.com")])[:2] == [1, 1]


def test_a_profile_host_is_its_owners_domain():
    golds = [gold("GitHub", "github.com")]
    assert scores([("GitHub, Inc.", "github.com"), ("Zed", "github.com/zed")], golds)[:2] == [1 / 2, 1]


@pytest.mark.parametrize(
    ("predictions", "count"),
    [
        ([("Nestlé", "nestle.com"), "Nestle SA"], 1),
        ([("Nestlé", "nestle.com"), ("Nestlé S.A.", "linkedin.com/company/nestle")], 1),
        (["Zed", "The Zed Company", ("Zed Co., Ltd.", "zed.com")], 1),
        (["Zed Inc", "Zed Incorporated"], 1),
        ([("Zed", "linkedin.com/company/zed"), ("Zed Labs", "https://de.linkedin.com/company/Zed/")], 1),
        ([("Zed", "linkedin.com/company/zed"), ("Zed", "linkedin.com/company/zed-bank")], 2),
        ([("Nestlé", "nestle.com"), "Nestle Waters"], 2),
        (["Merck", "Merck KGaA", "Merck & Co."], 2),
        ([("Mercury", "mercury.com"), "Mercury", ("Mercury", "mercuryinsurance.com")], 2),
        (["Lotus", "Lotus Spa"], 2),
    ],
)
def test_a_company_counts_once_and_two_never_merge_in_any_order(predictions, count):
    golds = [gold("Nestlé", "nestle.com"), gold("Acme")]
    for order in permutations(predictions):
        score = score_companies(answer(*order), golds)
        assert sum(target.found for target in score.targets) + len(score.details["not_in_gold"]) == count


def test_the_domain_decides_before_the_name():
    score = score_companies(
        answer(("Beta", "acme.com")), [gold("Beta", "beta.com"), gold("Acme", "acme.com")]
    )
    assert [target.found for target in score.targets] == [False, True]


@pytest.mark.parametrize("empty", [None, answer()])
def test_an_empty_or_failed_answer_scores_0_and_has_no_citation_rate(empty):
    metrics = score_companies(empty, [gold("Acme")]).metrics
    assert metrics == {"f1": 0, "precision": 0, "recall": 0, "exact_set_accuracy": 0, "citation_rate": None}


def test_a_company_is_cited_by_a_url_or_by_evidence():
    found = [{"name": "A", "cited_urls": ["u"]}, {"name": "B", "evidence": [{"url": "u"}]}, {"name": "C"}]
    assert score_companies(CompanySet(companies=found), [gold("A")]).metrics["citation_rate"] == 2 / 3


NAMES = st.sampled_from([f"Firm {letter}" for letter in "ABCDEFGH"])


@given(st.lists(NAMES), st.sets(NAMES, min_size=1))
def test_scores_are_those_of_plain_sets(predicted, wanted):
    right = len(set(predicted) & wanted)
    assert scores(predicted, [gold(name) for name in sorted(wanted)]) == pytest.approx(
        [
            right / len(set(predicted)) if predicted else 0,
            right / len(wanted),
            2 * right / (len(set(predicted)) + len(wanted)),
            float(set(predicted) == wanted),
        ]
    )


def diagnosis(golds, returned, *, shown=(), cut=(), fetches=(), failed=False):
    search = Search(query="q", hits=list(shown), retrieved=[*shown, *cut])
    targets = score_companies(answer(*returned), golds).targets
    question = "Which firms make blue widgets?"
    return diagnose(targets, [search], fetches, question=question, dataset="widget-makers", failed=failed)


def hit(text, url="https://news.example/"):
    return Hit(url=url, snippet=text)


def test_each_miss_has_its_cause():
    golds = [gold(name) for name in ("Alpha", "Beta", "Gamma", "Delta", "Omega")] + [
        gold("Zed", "zed.example")
    ]
    page = Page(text="Omega too")
    found = diagnosis(
        golds,
        ["Alpha"],
        shown=[hit("Alpha, beta and Deltaplan"), hit("Welcome", "https://shop.zed.example/")],
        cut=[hit("Gamma")],
        fetches=[Fetch(url="https://news.example/", page=page, retrieved=page)],
    )

    assert {miss.name: miss.cause for miss in found.misses} == {
        "Beta": "not_returned",
        "Gamma": "cut_off",
        "Delta": "never_retrieved",
        "Omega": "not_returned",
        "Zed": "not_returned",
    }
    assert found.evidence_recall == 4 / 6


def test_a_gold_page_whose_snippet_lacks_the_answer_was_cut_off():
    target = Target(name="Ada", found=False, phrases=["Ada"], urls=["https://news.example/"])
    search = Search(query="q", hits=[hit("It was founded by")])

    found = diagnose([target], [search], [], question="Who?", dataset="mine", failed=False)

    assert ([miss.cause for miss in found.misses], found.evidence_recall) == (["cut_off"], 0)


def test_a_dataset_named_by_a_common_word_has_no_mirror():
    shown = [hit("rows", "https://github.com/someone/interview-questions")]
    searches = [Search(query="q", hits=shown, retrieved=shown)]
    assert diagnose([], searches, [], question="Who?", dataset="questions", failed=False).leaks == []


def test_a_failed_case_loses_its_gold_to_the_error():
    assert [
        miss.cause for miss in diagnosis([gold("Alpha")], [], shown=[hit("Alpha")], failed=True).misses
    ] == ["error"]


@pytest.mark.parametrize(
    ("shown", "kinds"),
    [
        (hit("Q: Which firms make blue widgets? A: Alpha"), ["question_with_answer"]),
        (hit("rows", "https://huggingface.co/datasets/me/widget_makers"), ["dataset_mirror"]),
        (hit("Which firms make blue widgets? Nobody knows."), []),
        (hit("Alpha makes blue widgets", "https://github.com/alpha/widgets"), []),
    ],
)
def test_leaks(shown, kinds):
    assert [leak.kind for leak in diagnosis([gold("Alpha")], [], shown=[shown]).leaks] == kinds
