"""Runs with made-up rows and chosen scores, written as the plugin writes them but with no calls made."""

from searchbench.agent.transcript import Transcript
from searchbench.benchmarks.score import Score
from searchbench.datasets.model import Company, Dataset, Question
from searchbench.execution.finished import FinishedCase
from searchbench.files import dumps, loads, write_whole
from searchbench.planning.case import Case
from searchbench.report.analysis.board import ReportOptions
from searchbench.report.building import write_report
from searchbench.search.results import Hit
from searchbench.search.row import Row
from searchbench.search.steps import Search
from searchbench.storage.manifest import BoardSpec, Manifest
from searchbench.storage.run import Run

KINDS = {"control_oracle": "oracle", "control_null": "null", "no_search": "no_search"}
ACME = Company(entity_key="acme", name="Acme Robotics", domain="acme.example")


def question(number, **fields):
    defaults = {"gold": (ACME,), "answers": ("Lisbon",), "reference": "Lisbon"}
    return Question(**{"id": f"q{number}", "text": f"Question {number}?", **defaults, **fields})


def search(*snippets, cause=None):
    hits = [Hit(url=f"https://pages.example/{n}", snippet=snippet) for n, snippet in enumerate(snippets)]
    return Search(query="a query", hits=hits, retrieved=hits, cause=cause, error=cause)


class Made:
    """One board of a run. Several may share a run."""

    def __init__(
        self,
        root,
        questions,
        *,
        name="main",
        benchmark="companies",
        mode="search_only",
        trials=1,
        slug="mine",
        dataset=None,
        **settings,
    ):
        self.run = Run(root, name)
        self.questions = [question(n) for n in range(questions)] if isinstance(questions, int) else questions
        trials = [trials] * len(self.questions) if isinstance(trials, int) else trials
        self.board_spec = BoardSpec(
            dataset=slug, mode=mode, trials={q.id: n for q, n in zip(self.questions, trials, strict=False)}
        )
        self.dataset = Dataset(
            **{"slug": slug, "name": slug, "benchmark": benchmark, "receipt": "sha256:1", **(dataset or {})},
            questions=self.questions,
        )
        known = self.run.read_manifest() if self.run.exists else Manifest(created_at="2026-12-01T00:00:00Z")
        self.manifest = known.model_copy(update=settings)
        self.manifest.boards.append(self.board_spec)
        if not self.manifest.dataset(slug):
            self.manifest.datasets.append(self.dataset)
        self.mode = self.manifest.mode(slug, mode)
        self.save()

    def save(self):
        self.run.write_manifest(self.manifest)

    def row(self, key, scores=(), *, settings=None, **fields):
        """A score for each question: a number, a list of them by trial, or None for no case."""
        row = {"key": key, "provider": "made_up", "kind": KINDS.get(key, "search"), **(settings or {})}
        self.manifest.rows.setdefault(key, Row(**row))
        if key not in self.board_spec.rows:
            self.board_spec.rows.append(key)
            self.save()
        for number, score in enumerate(scores):
            trials = score if isinstance(score, list) else [score] * self.board_spec.trials[f"q{number}"]
            for trial, value in enumerate(trials, 1):
                if value is not None:
                    self.case(key, number, value, trial=trial, **fields)
        return self

    def controls(self):
        primary, size = self.mode.primary, len(self.board_spec.trials)
        return self.row("control_oracle", [primary.high] * size).row("control_null", [primary.low] * size)

    def case(self, key, number, score, *, trial=1, cause=None, searches=None, result=None, **fields):
        """`score` is the primary metric, a dict of metrics or a `Score`. Other fields replace the file's."""
        if not isinstance(score, Score):
            score = Score(metrics=score if isinstance(score, dict) else {self.mode.primary.name: score})
        case = Case(
            dataset=self.dataset.slug,
            mode=self.mode.name,
            row=key,
            question=self.questions[number].id,
            trial=trial,
            benchmark=self.dataset.benchmark,
            id=f"{key}-{self.mode.name}-d1-q{number + 1:02}-t{trial}",
            judges=tuple(self.manifest.judges.get(self.dataset.benchmark, ())),
        )
        if searches is None:
            searches = [] if key in KINDS else [search("a snippet")]
        finished = FinishedCase(
            manifest=self.manifest,
            case=case,
            question=self.questions[number],
            transcript=Transcript.failed(cause, "it broke") if cause else Transcript(text="an answer"),
            score=score,
            searches=searches,
            latency_ms=1000,
        )
        document = loads(finished.record.to_json())
        document["result"].update(result or {})
        write_whole(self.run.reports / case.trial_file, dumps(document | fields))
        return self.run.reports / case.trial_file

    def report(self, strict=False, **options):
        return write_report(self.run, ReportOptions(**options), strict=strict)

    def board(self, **options):
        return self.report(**options).board(self.dataset.slug, self.mode.name)


def said(board):
    return " ".join(board.conclusion.sentences)


def took(seconds=1, *, model=0, provider=0, judges=0):
    """A case's `result`."""
    costs = {"model_cost_usd": model, "provider_cost_usd": provider, "judge_cost_usd": judges}
    return {"latency_ms": seconds * 1000, **costs}


def upstream_file(folder, row, number, returned, *, name=None, **fields):
    """A trial file with only the fields that the upstream harness documents. The gold is Acme and Bolt."""
    hits = [{"url": "https://news.example/1", "title": "Bolt raises", "snippet": "", "metadata": {}}]
    call = {"status": "ok", "hits": hits, "cost_usd": 0.005, "latency_ms": 300}
    gold = [{"name": "Acme", "domain": "acme.example"}, {"name": "Bolt", "domain": None, "aliases": None}]
    document = {
        "schema_version": "multi-turn-company-search-run-v1",
        "dataset": {"slug": "theirs", "content_sha256": "sha256:1"},
        "research_mode": "search_only",
        "vendor_key": row,
        "vendor": {"depth": "fast"},
        "case": {"case_key": f"c{number}", "question": f"Which companies, {number}?", "gold": gold},
        "trial_index": 1,
        "agent_config": {"model": "a-model"},
        "completed_at": "2026-08-01T00:00:00Z",
        "parsed_companies": [{"name": company, "domain": None} for company in returned],
        "parse_error": None,
        "result": {
            "status": "ok",
            "error": None,
            "final_response": "{}",
            "latency_ms": 2000,
            "model_turn_count": 2,
            "model_cost_usd": 0.1,
            "searches": [{"query": "who raised", "turn_index": 1, "call": call}] * 2,
            "fetches": [],
        },
    }
    path = folder / (name or f"{row}/c{number}/trial-1.json")
    write_whole(path, dumps(document | fields))
    return path
