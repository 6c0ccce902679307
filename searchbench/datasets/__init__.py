"""Questions from the files that people keep them in, each dataset with a receipt for its content."""

from searchbench.datasets.columns.cells import company_key
from searchbench.datasets.columns.layout import BENCHMARKS
from searchbench.datasets.columns.roles import parse_columns
from searchbench.datasets.model import Company, Dataset, Question
from searchbench.datasets.questions import question_id
from searchbench.datasets.reading import read_dataset
from searchbench.datasets.receipts import freeze_document, receipt_of, to_document

__all__ = [
    "BENCHMARKS",
    "Company",
    "Dataset",
    "Question",
    "company_key",
    "freeze_document",
    "parse_columns",
    "question_id",
    "read_dataset",
    "receipt_of",
    "to_document",
]
