"""Questions that a model writes from what it knows.

A request depends only on the earlier replies for its kind of question, so a resumed generation repeats it.
"""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from searchbench.benchmarks.definition import QuestionKind
from searchbench.benchmarks.registry import benchmarks
from searchbench.datasets.model import Question
from searchbench.errors import SearchbenchError, UsageError
from searchbench.generation import prompts
from searchbench.generation.prompts import BATCH
from searchbench.generation.writing import Ask, CostEstimate, Generation
from searchbench.judging.panel import together
from searchbench.transport.budget.prices import Usage

_PROMPT_TOKENS, _QUESTION_TOKENS, _OUTPUT_TOKENS = 500, 30, 2_500


@dataclass
class Bucket:
    """The questions of one kind."""

    kind: QuestionKind
    quota: int
    calls: int = 0
    written: list[Question] = field(default_factory=list)
    """Every question that the model wrote, including duplicates."""
    kept: list[Question] = field(default_factory=list)

    @property
    def calls_allowed(self) -> int:
        """The calls left before giving up on a model that repeats itself, or cannot be read."""
        return 2 * math.ceil(self.quota / BATCH) + 1 - self.calls if len(self.kept) < self.quota else 0

    @property
    def calls_expected(self) -> int:
        return min(math.ceil((self.quota - len(self.kept)) / BATCH), self.calls_allowed)


def writable_benchmarks() -> list[str]:
    """Return the benchmarks for which a model can write questions. The first is the default."""
    return [name for name, benchmark in benchmarks().items() if benchmark.question_kinds]


class FromMemory(Generation):
    def __post_init__(self) -> None:
        if self.benchmark not in (writable := writable_benchmarks()):
            raise UsageError(
                f"--benchmark {self.benchmark} cannot be written without --from; use {' or '.join(writable)}."
            )
        super().__post_init__()

    def estimate(self) -> CostEstimate:
        """Estimate the cost of the remaining calls, without sending or writing anything."""
        buckets = asyncio.run(self._collect(self._replay))
        usd = worst = 0.0
        for bucket in buckets:
            for ahead in range(bucket.calls_allowed):
                shown = min(len(bucket.written) + ahead * BATCH, prompts.REMEMBERED)
                tokens = _PROMPT_TOKENS + _QUESTION_TOKENS * shown
                worst += self.price.worst(2 * tokens, prompts.MAX_OUTPUT_TOKENS)
                if ahead < bucket.calls_expected:
                    usd += self.price.cost(Usage(input=tokens, output=_OUTPUT_TOKENS))
        recorded, to_make = sum(b.calls for b in buckets), sum(b.calls_expected for b in buckets)
        return CostEstimate(recorded=recorded, to_make=to_make, usd=usd, worst_usd=worst)

    def why_short(self) -> str:
        return f"{self.model} repeated itself or could not be read; widen --topic, or try another --model"

    async def _questions(self) -> list[Question]:
        if questions := [
            question for bucket in await self._collect(self._record) for question in bucket.kept
        ]:
            return questions
        raise SearchbenchError(f"{self.model} wrote no readable question; change --model or --topic.")

    def _notice(self, questions: Sequence[Question]) -> str:
        labels = "references and categories" if any(q.reference for q in questions) else "labels"
        return f"{self.model} wrote these questions without searching, and their {labels} are model-labelled."

    async def _collect(self, ask: Ask) -> list[Bucket]:
        """Fill the buckets in rounds of a call each, so timing never decides which duplicate is kept."""
        kinds, seen = benchmarks()[self.benchmark].question_kinds, set[str]()
        share, odd = divmod(self.count, len(kinds))
        buckets = waiting = [Bucket(kind, share + (index < odd)) for index, kind in enumerate(kinds)]
        while waiting := [bucket for bucket in waiting if bucket.calls_allowed]:
            replies = await together(self._next_reply(bucket, ask) for bucket in waiting)
            answered = [(b, reply) for b, reply in zip(waiting, replies, strict=True) if reply is not None]
            for bucket, reply in answered:
                bucket.calls += 1
                for question in prompts.read_reply(bucket.kind, reply):
                    bucket.written.append(question)
                    key = prompts.normalised(question.text)
                    if len(bucket.kept) < bucket.quota and key not in seen:
                        seen.add(key)
                        bucket.kept.append(question)
            waiting = [bucket for bucket, _ in answered]
        return buckets

    async def _next_reply(self, bucket: Bucket, ask: Ask) -> str | None:
        request, if_unread = (
            prompts.build_request(bucket.kind, self._route.api, self.topic, batch, bucket.written)
            for batch in (bucket.calls + 1, bucket.calls + 2)
        )
        # An earlier release could not read this reply, and went on. Reading it would change later requests.
        was_skipped = self.coordinator.store.has_cassette(self._cassette(if_unread).name)
        return "" if was_skipped else await ask(request)
