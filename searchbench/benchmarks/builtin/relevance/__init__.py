"""relevance: how good the hits of one search are."""

from searchbench.benchmarks.definition import Benchmark, Metric, Mode

BENCHMARK = Benchmark(
    name="relevance",
    summary="return relevant hits, best first",
    modes=[Mode(name="judged_hits", metrics=[Metric("dcg", "DCG")])],
    gold="judgments",
    default_for=["queries"],
)
