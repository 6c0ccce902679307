"""The public names, imported from `searchbench`. They keep working in every later release."""

from searchbench.agent.answers import CompanySet, ShortAnswer
from searchbench.agent.loop import Agent
from searchbench.agent.transcript import Transcript, ask, parse_answer
from searchbench.datasets.model import Question
from searchbench.runs.trial import Trial
from searchbench.scoring.answers import score_answer
from searchbench.scoring.citations import score_citations
from searchbench.scoring.companies import score_companies
from searchbench.scoring.lookup import score_lookup, score_retrieval
from searchbench.scoring.score import Score
from searchbench.search.adapter import Adapter
from searchbench.search.native import ModelProvider
from searchbench.search.provider import PageError, Provider, listed
from searchbench.search.results import Answer, Citation, Hit, Page, Results
from searchbench.search.row import Row
from searchbench.wire.calls import Fault, Reply

__all__ = [
    "Adapter",
    "Agent",
    "Answer",
    "Citation",
    "CompanySet",
    "Fault",
    "Hit",
    "ModelProvider",
    "Page",
    "PageError",
    "Provider",
    "Question",
    "Reply",
    "Results",
    "Row",
    "Score",
    "ShortAnswer",
    "Transcript",
    "Trial",
    "ask",
    "listed",
    "parse_answer",
    "score_answer",
    "score_citations",
    "score_companies",
    "score_lookup",
    "score_retrieval",
]
