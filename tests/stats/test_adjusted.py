"""Means that are weighted by frequency, or corrected by people's labels."""

import csv
from statistics import fmean

import numpy as np
import pytest
from support import sample

from searchbench.stats import kappa
from searchbench.stats.adjusted import corrected_mean, effective_size, weighted_mean
from searchbench.stats.intervals import Student, interval_of

DRAWS = 2000


@pytest.fixture(scope="module")
def llmjudge():
    with sample("relevance/llmjudge_labels.csv").open() as file:
        lines = list(csv.DictReader(file))
    return {name: np.array([float(line[name]) for line in lines]) for name in [*lines[0]][2:]}


def coverage(judge, people, labels, scale, draws=DRAWS):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(draws):
        known = np.full(len(people), np.nan)
        drawn = rng.choice(len(people), labels, replace=False)
        known[drawn] = people[drawn]
        low, high = interval_of(corrected_mean(judge, known, scale))
        covered += low <= people.mean() <= high
    return covered / draws


@pytest.mark.parametrize("judge", ["willia-umbrela1", "RMITIR-llama38b"])
def test_fifty_labels_cover_the_assessors_mean(llmjudge, judge):
    assert 0.93 <= coverage(llmjudge[judge], llmjudge["nist"], 50, (0, 3)) < 0.99


def test_labels_remove_a_judges_bias_between_two_equal_rows():
    rng, false = np.random.default_rng(1), 0
    for _ in range(500):
        a, b = rng.random((2, 300)) < 0.5
        liked = a | (rng.random(300) < 0.15)  # the judge passes some of the first row's wrong answers
        people = np.where(np.arange(300) < 20, 1.0 * a - b, np.nan)
        false += Student(corrected_mean(1.0 * liked - b, people, (-1, 1))).p_value() < 0.05
    assert false / 500 <= 0.06


def test_a_good_judge_narrows_the_interval_and_a_useless_one_is_ignored():
    truth = np.random.default_rng(2).random(2000)
    people = np.where(np.arange(2000) < 60, truth, np.nan)

    good, useless = (corrected_mean(judge, people, (0, 1)) for judge in (truth * 0.9, np.ones(2000)))

    assert good.error < useless.error / 2
    assert useless.mean == pytest.approx(truth[:60].mean())


def test_too_few_labels_correct_nothing():
    assert corrected_mean([0, 1] * 20, [1] * 5 + [None] * 35, (0, 1)) is None


def test_equal_weights_give_the_plain_mean_and_a_little_more_than_its_error():
    values = [0.1, 0.9, 0.4, None, 0.5]

    found = weighted_mean(values, [3] * 5, (0, 1))

    known = [0.1, 0.9, 0.4, 0.5]
    assert (found.mean, found.error, found.size) == pytest.approx(
        (fmean(known), np.std(known, ddof=1) / 3**0.5, 4)
    )


@pytest.mark.parametrize("exponent", [0.5, 1, 1.5])
def test_a_logs_few_common_queries_make_no_false_winner(exponent):
    rng, weights = np.random.default_rng(3), 1000 / np.arange(1, 201) ** exponent

    tests = [Student(weighted_mean(rng.normal(0, 0.2, 200), weights, (-1, 1))) for _ in range(1000)]

    assert fmean(test.p_value() < 0.05 for test in tests) <= 0.06
    assert effective_size(weights) < 200


def test_kappa(llmjudge):
    assert kappa([*zip(llmjudge["nist"], llmjudge["willia-umbrela1"], strict=True)]) == pytest.approx(
        0.2863, abs=1e-4
    )
    assert (kappa([(1, 1), (0, 0)]), kappa([(1, 1), (1, 0)]), kappa([(1, 1)])) == (1, 0, None)
