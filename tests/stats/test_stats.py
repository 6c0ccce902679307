import json
import math
import os
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import ROOT, sample

from searchbench.stats import (
    Comparison,
    Composite,
    Pair,
    compare_pairs,
    compare_rows,
    detectable_difference,
    interval,
    intervals,
    mean,
    percentile,
    sample_sd,
)

approx = pytest.approx

UNIT = (0, 1)
WEIGHTS = [0.4, 0.3, 0.3]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def compare(a, b, scale=UNIT, **options):
    [comparison] = compare_rows({"a": a, "b": b}, scale, **options)
    return comparison


def record(wins, losses, ties):
    """Two right-or-wrong rows."""
    return [1] * wins + [0] * (losses + ties), [0] * wins + [1] * losses + [0] * ties


def holm(p_values):
    """From the definition: the least level at which every step up to this one rejects."""
    return [min(1, max(q * sum(r >= q for r in p_values) for q in p_values if q <= p)) for p in p_values]


def with_gaps(rng, level, questions):
    parts = rng.beta(4 * level, 4 * (1 - level), (3, questions))
    parts[::2, rng.random(questions) < 0.3] = np.nan
    return parts


def composite_of(parts):
    return Composite([[None if math.isnan(x) else x for x in part] for part in parts], WEIGHTS)


class TestInterval:
    @pytest.mark.parametrize("scale", [UNIT, (1, 5)])
    @pytest.mark.parametrize("questions", [20, 45, 250])
    def test_is_the_t_interval_away_from_the_ends(self, rng, scale, questions):
        scores = rng.uniform(*scale, questions)
        expected = stats.ttest_1samp(scores, 0).confidence_interval()
        assert interval([None, *scores], scale) == approx(expected)

    @pytest.mark.parametrize(("right", "questions"), [(0, 20), (1, 20), (19, 20), (2, 2), (3, 6), (245, 250)])
    def test_is_clopper_pearson_near_an_end(self, right, questions):
        expected = stats.binomtest(right, questions).proportion_ci()
        assert interval([1] * right + [0] * (questions - right), UNIT) == approx(expected)

    def test_equal_scores_get_the_exact_bound(self):
        unseen = 1 - 0.025 ** (1 / 30)
        assert interval([4] * 30, (1, 5)) == approx((4 - 3 * unseen, 4 + unseen))

    def test_rounding_noise_is_not_variation(self):
        assert interval([0.1 + 0.2, 0.3] * 20, UNIT) == approx(interval([0.3] * 40, UNIT))

    def test_near_an_end_it_is_close_to_gaffkes_bound(self, rng):
        scores = rng.beta(0.3, 3, 20)
        weights = rng.dirichlet(np.ones(21), 40_000)
        expected = np.quantile(weights @ [*scores, 0], 0.025), np.quantile(weights @ [*scores, 1], 0.975)
        assert interval(list(scores), UNIT) == approx(expected, abs=0.015)

    @pytest.mark.parametrize("scores", [[], [0.5], [None, 0.5], Composite([[1, 0], [1, None]], [1, 1])])
    def test_needs_two_questions(self, scores):
        assert interval(scores, UNIT) is None

    @pytest.mark.parametrize("questions", [20, 30, 45, 100, 250])
    def test_exact_coverage_of_right_or_wrong_scores(self, questions):
        right = np.arange(questions + 1)
        low, high = np.transpose([interval([1] * k + [0] * (questions - k), UNIT) for k in right])
        truth = np.linspace(0.01, 0.99, 197)[:, None]
        coverage = (stats.binom.pmf(right, questions, truth) * ((low <= truth) & (truth <= high))).sum(axis=1)
        assert coverage.min() >= 0.93


class TestVerdicts:
    def test_ten_wins_and_ninety_ties_is_better_although_the_intervals_overlap(self):
        a, b = [1] * 60 + [0] * 40, [1] * 50 + [0] * 50
        assert interval(a, UNIT)[0] < interval(b, UNIT)[1]
        assert compare(a, b).verdict == "better"
        assert compare(a, b).p == approx(stats.ttest_rel(a, b).pvalue)

    def test_agrees_with_scipy_on_every_pair(self, rng):
        rows = {str(i): list(rng.uniform(1, 3 + 0.4 * i, 45)) for i in range(6)}
        tests = [stats.ttest_rel(a, b) for a, b in combinations(rows.values(), 2)]
        comparisons = compare_rows(rows, (1, 5))
        assert [(c.a, c.b) for c in comparisons] == list(combinations(rows, 2))
        assert [c.p for c in comparisons] == approx([test.pvalue for test in tests], rel=1e-9, abs=0)
        assert [c.p_adjusted for c in comparisons] == approx(holm([test.pvalue for test in tests]))
        assert [c.ci95 for c in comparisons] == [approx(test.confidence_interval()) for test in tests]

    @pytest.mark.parametrize("metric", ["precision_at_10", "precision_at_25", "precision_at_100"])
    @pytest.mark.parametrize("margin", [5, 15])
    def test_real_scores_match_an_independent_computation(self, metric, margin):
        cells = json.loads(sample("datasets/scores_openbenchmarks_lookalikes.json").read_bytes())[
            "seed_vendors"
        ]
        rows = {}
        for cell in sorted(cells, key=lambda cell: cell["seed_slug"]):
            rows.setdefault(cell["provider_slug"], []).append(cell[metric])
        differences = [
            [x - y for x, y in zip(a, b, strict=True) if None not in (x, y)]
            for a, b in combinations(rows.values(), 2)
        ]
        adjusted = holm([stats.ttest_1samp(each, 0).pvalue for each in differences])
        expected = []
        for each, p in zip(differences, adjusted, strict=True):
            above = stats.ttest_1samp(each, -margin, alternative="greater").pvalue
            below = stats.ttest_1samp(each, margin, alternative="less").pvalue
            if p <= 0.05:
                expected.append("better" if sum(each) > 0 else "worse")
            else:
                expected.append("equivalent" if max(above, below) < 0.05 else "undecided")

        comparisons = compare_rows(rows, (0, 100), margin=margin / 100)
        assert len(set(expected)) > 1
        assert [
            each
            for c, each in zip(comparisons, expected, strict=True)
            if c.verdict != each and not c.withheld
        ] == []
        assert sum(bool(c.withheld) for c in comparisons) <= 1
        assert [c.p_adjusted for c in comparisons] == approx(adjusted)
        assert [c.questions for c in comparisons] == [len(each) for each in differences]

    def test_the_margin_is_a_share_of_the_scale(self):
        a, b = [3.5, 2.5] * 20, [3] * 40  # the 90% interval is 0 ± 0.135
        assert compare(a, b, (1, 5)).verdict == "equivalent"
        assert compare(a, b, (1, 5), margin=0.03).verdict == "undecided"

    def test_a_real_difference_inside_the_margin_is_still_a_win(self):
        assert compare([0.51, 0.52] * 100, [0.5] * 200).verdict == "better"

    def test_four_wins_are_not_enough_although_the_t_test_says_so(self):
        a, b = record(4, 0, 16)
        assert stats.ttest_rel(a, b).pvalue < 0.05
        assert compare(a, b).verdict == "undecided"
        assert compare(a, b).ci95[0] < 0

    @pytest.mark.parametrize(("wins", "verdict"), [(5, "undecided"), (6, "better")])
    def test_a_clean_sweep_is_the_sign_test(self, wins, verdict):
        comparison = compare(*record(wins, 0, 0))
        assert (comparison.p, comparison.verdict) == (approx(stats.binomtest(wins, wins).pvalue), verdict)

    def test_identical_rows_are_equivalent_only_on_enough_questions(self):
        few = compare(*record(0, 0, 20))
        assert (few.verdict, few.p, few.questions_needed) == ("undecided", 1, 59)
        assert few.ci95 == approx((0.025 ** (1 / 20) - 1, 1 - 0.025 ** (1 / 20)))
        assert compare(*record(0, 0, 58)).verdict == "undecided"
        assert compare(*record(0, 0, 59)).verdict == "equivalent"

    def test_a_pair_uses_the_questions_that_both_have(self, rng):
        a, b = rng.random((2, 30))
        assert compare([*a, None, 1], [*b, 1, None]) == compare(list(a), list(b))

    def test_a_pair_with_one_shared_question_has_no_figures_and_costs_the_others_nothing(self):
        a, b = record(10, 0, 90)
        first, second, _ = compare_rows({"a": a, "b": b, "c": [1] + [None] * 99}, UNIT)
        assert second == Comparison(a="a", b="c", questions=1)
        assert first.p_adjusted == first.p

    def test_a_gate_corrects_over_its_own_pairs(self):
        records = {"dropped": (0, 12, 88), "noisy": (3, 11, 86), "same": (0, 0, 100)}
        pairs = [Pair(row, "baseline", *record(*counts), UNIT) for row, counts in records.items()]
        dropped, noisy, same = comparisons = compare_pairs(pairs)
        assert (dropped.verdict, noisy.verdict, same.verdict) == ("worse", "undecided", "equivalent")
        assert noisy.p < 0.05
        assert [c.p_adjusted for c in comparisons] == approx(holm([c.p for c in comparisons]))

    def test_one_row_has_no_pairs(self):
        assert compare_rows({"a": [0, 1]}, UNIT) == []

    def test_exact_false_winner_rate_of_right_or_wrong_scores(self):
        questions = 45
        counts = [(w, n - w) for n in range(questions + 1) for w in range(n + 1)]
        wins, losses = np.transpose(
            [each for each in counts if compare(*record(*each, questions - sum(each))).p <= 0.05]
        )
        untied = np.linspace(0.02, 0.5, 25)[:, None]
        chances = stats.binom.pmf(wins + losses, questions, untied) * stats.binom.pmf(
            wins, wins + losses, 0.5
        )
        assert chances.sum(axis=1).max() == approx(0.054, abs=0.0005)

    @pytest.mark.parametrize(
        ("a", "b", "margin", "message"),
        [
            ([0, 2], [0, 1], 0.05, "outside the scale"),
            ([0, 1], [0, 1, 1], 0.05, "same parts and questions"),
            ([0, 1], [0, 1], 5, "share of the scale"),
            (Composite([[0, 1]], [1, 1]), [0, 1], 0.05, "cannot have the weights"),
            (Composite([[0, 1]], [0]), [0, 1], 0.05, "cannot have the weights"),
        ],
    )
    def test_refuses_what_would_give_a_wrong_number(self, a, b, margin, message):
        with pytest.raises(ValueError, match=message):
            compare(a, b, margin=margin)


class TestComposite:
    def test_weighs_the_means_of_the_parts(self):
        assert mean(Composite([[1, None], [1, 0], [0.5, None]], WEIGHTS)) == approx(0.4 + 0.15 + 0.15)

    def test_is_unknown_without_a_part_unless_that_has_no_weight(self):
        assert mean(Composite([[1, 0], [None, None]], [1, 1])) is None
        assert mean(Composite([[1, 0], [None, None]], [2, 0])) == 0.5

    def test_without_gaps_it_is_a_plain_metric(self, rng):
        a, b = rng.random((2, 3, 40))
        expected = stats.ttest_rel(WEIGHTS @ a, WEIGHTS @ b)
        assert compare(composite_of(a), composite_of(b)).p == approx(expected.pvalue)

    def test_with_gaps_it_agrees_with_scipys_paired_bootstrap(self, rng):
        a = with_gaps(rng, 0.5, 150)
        b = 0.7 * a + 0.3 * with_gaps(rng, 0.4, 150)

        def difference(picks):
            return WEIGHTS @ (np.nanmean(a[:, picks], axis=1) - np.nanmean(b[:, picks], axis=1))

        expected = stats.bootstrap([np.arange(150)], difference, n_resamples=3000, method="basic", rng=rng)
        comparison = compare(composite_of(a), composite_of(b))
        assert comparison.difference == approx(difference(np.arange(150)))
        assert np.ptp(comparison.ci95) == approx(np.ptp(expected.confidence_interval), rel=0.1)

    def test_a_clear_leader_survives_the_correction_for_171_pairs(self, rng):
        rows = {str(i): composite_of(with_gaps(rng, 0.4 if i else 0.8, 45)) for i in range(19)}
        leads = [c for c in compare_rows(rows, UNIT) if c.a == "0"]
        assert {c.verdict for c in leads} == {"better"}
        assert all(0 < c.p_adjusted < 1e-4 for c in leads)


class TestPlanning:
    @pytest.mark.parametrize(("questions", "rows"), [(20, 2), (45, 19), (250, 5)])
    def test_the_detectable_difference_has_80_percent_power(self, questions, rows):
        plan = detectable_difference(questions, rows, (1, 5))
        critical = stats.t.isf(0.045 * questions / (questions + 8) / max(rows - 1, 2), questions - 1)
        assert (plan.spread, plan.assumed) == (2, True)
        assert stats.nct.sf(critical, questions - 1, plan.difference / 2 * questions**0.5) == approx(0.8)

    def test_recordings_replace_the_assumption(self, rng):
        a, b = rng.random((2, 30))
        plan = detectable_difference(100, 2, UNIT, recorded=[list(a), list(b)])
        assert (plan.spread, plan.assumed) == (approx(np.std(a - b, ddof=1)), False)

    def test_recordings_that_hardly_differ_do_not(self):
        assert detectable_difference(100, 2, UNIT, recorded=record(1, 0, 29)).assumed

    @pytest.mark.parametrize(("questions", "rows"), [(100, 1), (5, 2), (6, 19)])
    def test_some_runs_can_detect_nothing(self, questions, rows):
        assert detectable_difference(questions, rows, UNIT) is None

    @pytest.mark.parametrize("counts", [(8, 4, 18), (3, 0, 17), (3, 3, 24), (1, 1, 38), (1, 0, 39)])
    def test_the_questions_needed_likely_settle_the_pair(self, rng, counts):
        def settled(questions):
            reruns = rng.multinomial(questions, np.divide(counts, sum(counts)), 400)
            return np.mean([compare(*record(*rerun)).verdict != "undecided" for rerun in reruns])

        needed = compare(*record(*counts)).questions_needed
        assert settled(needed // 2) < 0.7 < settled(needed)

    def test_more_undecided_pairs_need_more_questions(self):
        a, b = record(8, 4, 18)
        crowded = compare_rows({"a": a, "b": b, "c": b, "d": b}, UNIT)[0]
        assert crowded.questions_needed > compare(a, b).questions_needed

    def test_nothing_settles_a_tie_without_a_margin(self):
        assert compare(*record(5, 5, 10), margin=0).questions_needed is None


@st.composite
def boards(draw):
    """Rows of one to three parts, with the ties, gaps and extremes that real scores have."""
    questions, parts = draw(st.integers(0, 30)), draw(st.integers(1, 3))
    score = draw(
        st.sampled_from([st.sampled_from([0, 1]), st.sampled_from([0, 1 / 3, 1, None]), st.floats(0, 1)])
    )
    part = st.lists(score, min_size=questions, max_size=questions)
    return {row: Composite([draw(part) for _ in range(parts)], WEIGHTS[:parts]) for row in "abc"}


def transformed(rows, change):
    return {name: replace(row, parts=[change(part) for part in row.parts]) for name, row in rows.items()}


def figures(c):
    return (c.a, c.b, c.questions, c.difference, *(c.ci95 or ()), c.p, c.p_adjusted, c.verdict)


def assert_same(actual, expected):
    assert [figures(c) for c in actual] == [approx(figures(c), abs=1e-6) for c in expected]


class TestProperties:
    @given(boards())
    def test_figures_stay_in_bounds_and_agree_with_each_other(self, rows):
        for row in rows.values():
            if limits := interval(row, UNIT):
                assert 0 <= limits[0] < limits[1] <= 1
                assert limits[0] - 1e-8 <= mean(row) <= limits[1] + 1e-8
        for c in compare_rows(rows, UNIT):
            if c.ci95:
                low, high = c.ci95
                assert -1 <= low < high <= 1
                assert low - 1e-8 <= c.difference <= high + 1e-8
                assert 0 <= c.p <= c.p_adjusted <= 1
                assert (c.p < 0.05) == (not low <= 0 <= high)
                assert (
                    c.questions_needed > c.questions if c.verdict == "undecided" else not c.questions_needed
                )

    @given(boards())
    def test_reversing_the_rows_mirrors_each_pair(self, rows):
        def mirrored(c):
            verdict = {"better": "worse", "worse": "better"}.get(c.verdict, c.verdict)
            if c.ci95:
                c = replace(c, difference=-c.difference, ci95=(-c.ci95[1], -c.ci95[0]))
            return replace(c, a=c.b, b=c.a, verdict=verdict)

        backwards = compare_rows(dict(reversed(rows.items())), UNIT)
        assert_same([mirrored(c) for c in reversed(backwards)], compare_rows(rows, UNIT))

    @given(boards(), st.integers(0, 99))
    def test_the_order_of_questions_does_not_matter(self, rows, seed):
        order = np.random.default_rng(seed).permutation(len(rows["a"].parts[0]))
        shuffled = transformed(rows, lambda part: [part[i] for i in order])
        assert_same(compare_rows(shuffled, UNIT), compare_rows(rows, UNIT))
        assert interval(shuffled["a"], UNIT) == approx(interval(rows["a"], UNIT))

    @given(st.lists(st.sampled_from([0, 0.25, 0.5, 1]), min_size=2, max_size=60))
    def test_the_scale_is_only_a_unit(self, scores):
        stretched = [1 + 4 * x for x in scores]
        assert interval(stretched, (1, 5)) == approx([1 + 4 * x for x in interval(scores, UNIT)])
        unit, wide = compare(scores, sorted(scores)), compare(stretched, sorted(stretched), (1, 5))
        assert (wide.verdict, wide.questions_needed) == (unit.verdict, unit.questions_needed)


def test_percentile():
    assert percentile([4, 1, 3, 2], 50) == 2.5
    assert percentile(range(11), 95) == approx(9.5)
    assert percentile([], 50) is None


def test_sample_sd():
    assert sample_sd([0.4, 0.5, 0.9]) == approx(stats.tstd([0.4, 0.5, 0.9]))
    assert sample_sd([0.4]) is None


def test_scipy_is_imported_late_and_its_slow_part_never():
    program = """
import sys
from searchbench.stats import compare_rows, detectable_difference
assert "scipy" not in sys.modules
compare_rows({"a": [0, 1, 1], "b": [1, 0, 0]}, (0, 1)), detectable_difference(45, 2, (0, 1))
assert "scipy.stats" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


class TestSimulation:
    @pytest.fixture
    def simulate(self, monkeypatch):
        monkeypatch.syspath_prepend(ROOT)
        with mock.patch.dict(os.environ):
            from scripts.simulate import __main__, boards
        for name, value in {"LEVELS": (0.5,), "QUESTIONS": (45,), "QUESTIONS_FOR_TRUTH": 20_000}.items():
            monkeypatch.setattr(boards, name, value)
        return __main__.main

    def test_passes_on_the_shipped_functions(self, simulate, capsys):
        assert simulate(["--effort=0.03"]) == 0
        assert "Every target is met" in capsys.readouterr().out

    def test_fails_on_overconfident_ones(self, simulate, capsys, monkeypatch):
        monkeypatch.setattr(intervals.PairedTest, "p_value", lambda self: 1e-9)
        monkeypatch.setattr(intervals.Student, "interval", lambda self, alpha: (self.estimate.mean,) * 2)
        assert simulate(["--effort=0.03"]) == 1
        output = capsys.readouterr().out
        for miss in ("false winners", "coverage", "A false winner among equal rows", "The true best"):
            assert f"MISSED: {miss}" in output
