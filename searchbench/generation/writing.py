"""Having a model write a dataset, through the transport and under the consent and cap of a run.

Each call has a cassette of its own, named by its request, and a request depends only on the earlier replies
for its kind of question. So starting again replays what was paid for, and goes on from there.
"""

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from searchbench import demo
from searchbench.benchmarks.definition import QuestionKind
from searchbench.benchmarks.registry import benchmarks
from searchbench.config import models
from searchbench.config.options import RunOptions
from searchbench.config.suite import Suite
from searchbench.datasets.model import Dataset, Question
from searchbench.datasets.reading import slug_of
from searchbench.datasets.receipts import receipt_of, to_document
from searchbench.environment import Environment
from searchbench.errors import SearchbenchError, Unfinished, UsageError
from searchbench.files import digest, dumps, inside, safe_name, write_whole
from searchbench.generation.prompts import (
    BATCH,
    MAX_OUTPUT_TOKENS,
    REMEMBERED,
    build_request,
    normalised,
    read_reply,
)
from searchbench.judging.panel import together
from searchbench.models.apis.base import Request
from searchbench.models.model import Model, ModelError, UnreadableReply
from searchbench.models.routes import specify
from searchbench.planning import consent
from searchbench.storage.run import exclusive
from searchbench.transport.budget.cap import SpendCap
from searchbench.transport.budget.prices import Usage
from searchbench.transport.budget.spend_log import SpendLog
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.cassettes.store import Store
from searchbench.transport.coordinator import Coordinator
from searchbench.transport.recording import RecordingTransport
from searchbench.transport.redaction import redact

_PROMPT_TOKENS, _QUESTION_TOKENS, _OUTPUT_TOKENS = 500, 30, 2_500


@dataclass(frozen=True, kw_only=True)
class GenerationRequest:
    """What the user asked for."""

    file: Path
    benchmark: str
    count: int
    model: str
    topic: str | None = None
    overwrite: bool = False


@dataclass
class Bucket:
    """The questions of one kind."""

    kind: QuestionKind
    quota: int
    calls: int = 0
    written: list[Question] = field(default_factory=list)
    """All that the model gave, repeats too."""
    kept: list[Question] = field(default_factory=list)

    @property
    def calls_allowed(self) -> int:
        """Those left before giving up on a model that repeats itself, or cannot be read."""
        return 2 * math.ceil(self.quota / BATCH) + 1 - self.calls if len(self.kept) < self.quota else 0

    @property
    def calls_expected(self) -> int:
        return min(math.ceil((self.quota - len(self.kept)) / BATCH), self.calls_allowed)


@dataclass(frozen=True, kw_only=True)
class CostEstimate:
    recorded: int
    to_make: int
    usd: float
    worst_usd: float


def writable_benchmarks() -> list[str]:
    """Return the benchmarks for which a model can write questions. The first is the default."""
    return [name for name, benchmark in benchmarks().items() if benchmark.question_kinds]


class Generation:
    def __init__(self, suite: Suite, job: GenerationRequest, options: RunOptions) -> None:
        """Raises UsageError for all that is wrong with the order itself."""
        if job.benchmark not in (writable := writable_benchmarks()):
            raise UsageError(f"--benchmark {job.benchmark} cannot be written; use {' or '.join(writable)}.")
        if job.model in demo.MODELS:
            raise UsageError(f"{job.model} is not a language model and cannot write; give --model another.")
        self.job, self._options, self._environment = job, options, suite.environment
        self._check_file()
        spec = specify(job.model, suite.settings.models)
        price = models.own_price(job.model, spec, suite.settings) or models.listed_price(job.model, spec)
        if price is None:
            raise consent.unpriced(job.model)
        self.price = price
        self._route = models.route(job.model, spec, suite.settings, for_agent=False)
        file, root = job.file.resolve(), suite.root.resolve()
        place = (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()
        # No run's name starts with a dot.
        self.folder = suite.root / "cassettes" / ".generated" / safe_name(place.removesuffix(".json"))
        self.coordinator = Coordinator(Store(self.folder))

    def spend_log(self) -> SpendLog:
        return SpendLog(inside(self.folder, "spend.jsonl"))

    def missing_key(self) -> str | None:
        return consent.missing_keys([self._route], self._environment).get(self.job.model)

    def estimate(self) -> CostEstimate:
        """What is left to pay for. It sends nothing and writes nothing."""
        buckets = asyncio.run(self._collect(self._replay))
        usd = worst = 0.0
        for bucket in buckets:
            for ahead in range(bucket.calls_allowed):
                tokens = _PROMPT_TOKENS + _QUESTION_TOKENS * min(
                    len(bucket.written) + ahead * BATCH, REMEMBERED
                )
                worst += self.price.worst(2 * tokens, MAX_OUTPUT_TOKENS)
                if ahead < bucket.calls_expected:
                    usd += self.price.cost(Usage(input=tokens, output=_OUTPUT_TOKENS))
        return CostEstimate(
            recorded=sum(bucket.calls for bucket in buckets),
            to_make=sum(bucket.calls_expected for bucket in buckets),
            usd=usd,
            worst_usd=worst,
        )

    def check_live(self, estimate: CostEstimate) -> None:
        """Raise UsageError unless it may spend what it plans to."""
        if estimate.to_make and (variable := self.missing_key()):
            raise UsageError(f"{self.job.model} needs {variable}; set it in the environment or in .env.")
        if estimate.to_make and not self.price.free:
            consent.require_consent(
                expected=estimate.usd,
                spent=self.spend_log().spent,
                max_spend=self._options.max_spend,
                confirmed=self._options.confirm_paid,
                smaller="lower --count",
            )

    def execute(self) -> Dataset:
        """Make the calls that are not yet recorded, and write the file. It may fall short of the count."""
        with contextlib.ExitStack() as stack:
            stack.enter_context(exclusive(self.folder, f"the recordings for {self.job.file}"))
            spend_log = self.spend_log()
            stack.callback(spend_log.close)
            self.coordinator.spend_cap = SpendCap(spend_log, self._options.cap)
            try:
                buckets = asyncio.run(self._collect(self._record))
            except (Unfinished, KeyboardInterrupt) as stop:
                reason = str(stop) or "run this again to go on"
                raise Unfinished(
                    f"{self.job.file} is unfinished, and its calls are kept: {reason}."
                ) from None
            return self._write([question for bucket in buckets for question in bucket.kept])

    async def _collect(self, ask: Callable[[Request], Awaitable[str | None]]) -> list[Bucket]:
        """In rounds of a call for each kind, so that which repeat is dropped never depends on timing."""
        kinds, seen = benchmarks()[self.job.benchmark].question_kinds, set[str]()
        share, odd = divmod(self.job.count, len(kinds))
        buckets = waiting = [Bucket(kind, share + (index < odd)) for index, kind in enumerate(kinds)]
        while waiting := [bucket for bucket in waiting if bucket.calls_allowed]:
            replies = await together(self._next_reply(bucket, ask) for bucket in waiting)
            answered = [(p, reply) for p, reply in zip(waiting, replies, strict=True) if reply is not None]
            for bucket, reply in answered:
                bucket.calls += 1
                for question in read_reply(bucket.kind, reply):
                    bucket.written.append(question)
                    if len(bucket.kept) < bucket.quota and (key := normalised(question.text)) not in seen:
                        seen.add(key)
                        bucket.kept.append(question)
            waiting = [bucket for bucket, _ in answered]
        return buckets

    async def _next_reply(
        self, bucket: Bucket, ask: Callable[[Request], Awaitable[str | None]]
    ) -> str | None:
        request, if_unread = (
            build_request(bucket.kind, self._route.api, self.job.topic, bucket.calls + ahead, bucket.written)
            for ahead in (1, 2)
        )
        # An earlier release could not read this reply, and went on. Reading it would change later requests.
        return (
            "" if self.coordinator.store.has_cassette(self._cassette(if_unread).name) else await ask(request)
        )

    async def _replay(self, request: Request) -> str | None:
        """With no environment there is no key, and the transport stops where it would have to send."""
        store, cassette = self.coordinator.store, self._cassette(request)
        if store.has_cassette(cassette.name) or store.in_progress(cassette.name):
            with contextlib.suppress(Unfinished, ModelError):
                return await self._post(request, cassette, None)
        return None

    async def _record(self, request: Request) -> str:
        cassette = self._cassette(request)
        try:
            reply = await self._post(request, cassette, self._environment)
        except ModelError as error:
            await self.coordinator.seal(cassette.name, None)  # or the failure would be replayed for ever
            raise SearchbenchError(
                f"{self.job.model} failed ({error}); run this again to go on, or give --model another."
            ) from None
        await cassette.finish()
        return reply

    async def _post(self, request: Request, cassette: CassettePlayer, environment: Environment | None) -> str:
        name, secrets = self.job.model, self._environment.secrets
        transport = RecordingTransport(
            self.coordinator, cassette, case=cassette.name, row=name, secrets=secrets
        )
        async with contextlib.aclosing(transport):
            model = Model(transport, self._route, price=self.price, environment=environment, role="writer")
            try:
                return (await model.complete(request)).completion.text
            except UnreadableReply:
                return ""

    def _cassette(self, request: Request) -> CassettePlayer:
        model = self._route.model
        body = self._route.api.body(model, replace(request, limit_field="max_completion_tokens"))
        body.pop("model", None)
        name = digest(dumps([model, body]).decode(), 24)
        fix = "restore it, or remove it to pay for that call again"
        return CassettePlayer(self.coordinator, name, recording=True, label=str(self.folder / name), fix=fix)

    def _check_file(self) -> None:
        file = self.job.file
        if file.suffix.lower() != ".json" or file.is_dir():
            raise UsageError(f"{file} must name a .json file, which can say that a model wrote it.")
        if file.exists() and not self.job.overwrite:
            raise UsageError(f"{file} exists; name another file, or add --overwrite to replace it.")

    def _write(self, questions: Sequence[Question]) -> Dataset:
        job = self.job
        if not questions:
            raise SearchbenchError(
                f"No reply of {job.model} held a readable question; change --model or --topic."
            )
        labels = "references and categories" if any(q.reference for q in questions) else "labels"
        dataset = Dataset(
            slug=slug_of(job.file.stem),
            name=job.file.stem,
            benchmark=job.benchmark,
            receipt=receipt_of(job.benchmark, questions),
            questions=tuple(questions),
            notice=f"{job.model} wrote these questions without searching, and their {labels} are "
            "model-labelled.",
        )
        self._check_file()  # again, as the calls may have taken minutes
        data = redact(dumps(to_document(dataset), pretty=True), self._environment.secrets)
        write_whole(job.file.resolve(), data)
        return dataset
