"""The public names, imported from `searchbench`. They keep working in every later release."""

from searchbench.agent.answers import Code, CompanySet, ShortAnswer
from searchbench.agent.loop import Agent
from searchbench.agent.transcript import Transcript, ask, parse_answer
from searchbench.benchmarks.builtin.answers import score_answer
from searchbench.benchmarks.builtin.citations import score_citations
from searchbench.benchmarks.builtin.coding import score_code, score_code_retrieval, with_starter
from searchbench.benchmarks.builtin.companies import score_companies
from searchbench.benchmarks.builtin.lookup import score_lookup, score_retrieval
from searchbench.benchmarks.builtin.relevance.judged import score_relevance
from searchbench.benchmarks.builtin.relevance.qrels import score_qrels
from searchbench.benchmarks.definition import Benchmark, CaseView, GradedHit, Metric, Mode
from searchbench.benchmarks.review import BoardCase, BoardReview, DamagedCopy
from searchbench.benchmarks.score import Score
from searchbench.datasets.model import Question
from searchbench.datasets.schema import Column
from searchbench.execution.trial import Trial
from searchbench.judging.rubric import Rubric
from searchbench.report.load.trials import load_run
from searchbench.search.adapter import Adapter
from searchbench.search.filters import Filters
from searchbench.search.mcp.provider import McpProvider
from searchbench.search.native import ModelProvider
from searchbench.search.provider import PageError, Provider, listed
from searchbench.search.results import Answer, Citation, Hit, Page, Results
from searchbench.search.row import McpServer, Row
from searchbench.storage.trial_record import TrialRecord
from searchbench.transport.calls import Fault, Reply

__all__ = [
    "Adapter",
    "Agent",
    "Answer",
    "Benchmark",
    "BoardCase",
    "BoardReview",
    "CaseView",
    "Citation",
    "Code",
    "Column",
    "CompanySet",
    "DamagedCopy",
    "Fault",
    "Filters",
    "GradedHit",
    "Hit",
    "McpProvider",
    "McpServer",
    "Metric",
    "Mode",
    "ModelProvider",
    "Page",
    "PageError",
    "Provider",
    "Question",
    "Reply",
    "Results",
    "Row",
    "Rubric",
    "Score",
    "ShortAnswer",
    "Transcript",
    "Trial",
    "TrialRecord",
    "ask",
    "listed",
    "load_run",
    "parse_answer",
    "score_answer",
    "score_citations",
    "score_code",
    "score_code_retrieval",
    "score_companies",
    "score_lookup",
    "score_qrels",
    "score_relevance",
    "score_retrieval",
    "with_starter",
]
