"""trec_eval's figures, through ir_measures, under our metrics' names."""

import pytest

ir_measures = pytest.importorskip("ir_measures", reason="ir_measures has no build for Linux on Arm")

MEASURES = {
    "ndcg_at_10": ir_measures.nDCG @ 10,
    "precision_at_10": ir_measures.P @ 10,
    "recall_at_10": ir_measures.R @ 10,
    "mrr": ir_measures.RR,
    "judged_at_10": ir_measures.Judged @ 10,
}


def evaluate(qrels, run):
    found = ir_measures.calc_aggregate(MEASURES.values(), qrels, run)
    return {name: found[measure] for name, measure in MEASURES.items()}


def evaluate_files(qrels, run):
    return evaluate([*ir_measures.read_trec_qrels(str(qrels))], [*ir_measures.read_trec_run(str(run))])
