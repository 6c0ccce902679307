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
    Metric("overlap", "Overlap", can_rank=False),
    Metric("unique_finds", "Unique finds", high=DEPTH),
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
                Metric("dcg", "DCG"),
                Metric("precision", "Precision"),
                Metric("pooled_ndcg", "Pooled nDCG"),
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
                Metric("ndcg_at_10", "nDCG@10"),
                Metric("precision_at_10", "P@10"),
                Metric("recall_at_10", "Recall@10"),
                Metric("mrr", "MRR"),
                Metric("judged_at_10", "Judged@10", can_rank=False),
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
