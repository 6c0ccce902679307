"""relevance: how good the hits of one search are, by a judge or by people's judgments."""

from collections.abc import Sequence

from searchbench.benchmarks.builtin.relevance import judged, places, qrels, review
from searchbench.benchmarks.builtin.relevance.measures import DEPTH
from searchbench.benchmarks.definition import Benchmark, Metric, Mode
from searchbench.environment import Environment
from searchbench.judging import cross_encoder
from searchbench.models.defaults import available
from searchbench.search.results import Answer

_AMONG_ROWS = [
    Metric(
        "overlap", "Overlap", can_rank=False, meaning="the share of its hits that another row also returned"
    ),
    Metric(
        "unique_finds",
        "Unique finds",
        high=DEPTH,
        meaning="the relevant hits of a search that no other row returned",
    ),
]


def _default_judges(environment: Environment) -> Sequence[str]:
    return [vendor.small_judge if (vendor := available(environment)) else cross_encoder.NAME]


BENCHMARK = Benchmark(
    name="relevance",
    summary="return relevant hits, best first",
    modes=[
        Mode(
            name="judged_hits",
            metrics=[
                Metric(
                    "dcg",
                    "DCG",
                    meaning="discounted cumulative gain: the ten hits' grades added up, "
                    "the first counting most",
                ),
                Metric(
                    "precision",
                    "Precision",
                    meaning="the share of the ten places with a grade of 2 or 3, out of 3",
                ),
                Metric(
                    "pooled_ndcg",
                    "Pooled nDCG",
                    meaning="DCG as a share of that of the best ten hits from all rows",
                ),
                *_AMONG_ROWS,
            ],
            rubrics=[judged.USEFULNESS],
            scorable=lambda question: question.judgments is None,
            scorable_if="a question without qrels",
            view=places.view,
            review=review.review_judged,
            rescore=judged.rescore,
            score_ranked=lambda question, ranked: judged.metrics([gain for _, gain in ranked]),
            judge_calls=(round(DEPTH + DEPTH / judged.CONTROL_ONE_IN), 2 * DEPTH),
            judge_tokens=(450, 100),
            judge_max_input_tokens=1_500,
            shares_verdicts=True,
        ),
        Mode(
            name="qrels",
            metrics=[
                Metric(
                    "ndcg_at_10",
                    "nDCG@10",
                    meaning="people's grades of the ten hits, the first counting most, "
                    "as a share of the best list's",
                ),
                Metric("precision_at_10", "P@10", meaning="the share of the ten places with a relevant hit"),
                Metric(
                    "recall_at_10",
                    "Recall@10",
                    meaning="the share of the relevant documents that are in the ten hits",
                ),
                Metric(
                    "mrr",
                    "MRR",
                    meaning="the mean reciprocal rank: 1 if the first hit is relevant, "
                    "1/2 if the second, and so on",
                ),
                Metric(
                    "judged_at_10",
                    "Judged@10",
                    can_rank=False,
                    meaning="the share of the hits that people graded",
                ),
                *_AMONG_ROWS,
            ],
            scorable=lambda question: question.judgments is not None,
            scorable_if="qrels",
            oracle=qrels.best_list,
            null=lambda question: Answer(text=""),
            view=places.view,
            review=review.review_qrels,
            score_ranked=lambda question, ranked: qrels.metrics([gain for _, gain in ranked], question),
        ),
    ],
    gold="judgments",
    default_for=["queries"],
    default_judges=_default_judges,
)
