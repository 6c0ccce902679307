"""Having a model write a dataset, through the transport and under the consent and cap of a run.

Each call has a cassette of its own, named by its request, and a request depends only on the earlier replies
for its kind of question. So starting again replays what was paid for, and continues from there.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, closing, suppress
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
from searchbench.generation import prompts
from searchbench.generation.prompts import BATCH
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
_Ask = Callable[[Request], Awaitable[str | None]]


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


@dataclass(frozen=True, kw_only=True)
class CostEstimate:
    recorded: int
    to_make: int
    usd: float
    worst_usd: float


def writable_benchmarks() -> list[str]:
    """Return the benchmarks for which a model can write questions. The first is the default."""
    return [name for name, benchmark in benchmarks().items() if benchmark.question_kinds]


@dataclass
class Generation:
    """One dataset to write. Creating it raises UsageError for a bad benchmark, model or file."""

    suite: Suite
    options: RunOptions
    file: Path
    benchmark: str
    count: int
    model: str
    topic: str | None
    overwrite: bool

    def __post_init__(self) -> None:
        model, settings = self.model, self.suite.settings
        if self.benchmark not in (writable := writable_benchmarks()):
            raise UsageError(f"--benchmark {self.benchmark} cannot be written; use {' or '.join(writable)}.")
        if model in demo.MODELS:
            raise UsageError(f"{model} is not a language model and cannot write; choose another --model.")
        self._check_file()
        spec = specify(model, settings.models)
        if (price := models.own_price(model, spec, settings) or models.listed_price(model, spec)) is None:
            raise consent.unpriced(model)
        self.price = price
        self._route = models.route(model, spec, settings, for_agent=False)
        file, root = self.file.resolve(), self.suite.root.resolve()
        place = (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()
        # No run's name starts with a dot.
        self.folder = self.suite.root / "cassettes" / ".generated" / safe_name(place.removesuffix(".json"))
        self.coordinator = Coordinator(Store(self.folder))

    def spend_log(self) -> SpendLog:
        return SpendLog(inside(self.folder, "spend.jsonl"))

    def missing_key(self) -> str | None:
        return consent.missing_keys([self._route], self.suite.environment).get(self.model)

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

    def check_live(self, estimate: CostEstimate) -> None:
        """Raise UsageError if the key, or consent to the estimated cost, is missing."""
        if estimate.to_make and (variable := self.missing_key()):
            raise UsageError(f"{self.model} needs {variable}; set it in the environment or in .env.")
        if estimate.to_make and not self.price.free:
            consent.require_consent(
                expected=estimate.usd,
                spent=self.spend_log().spent,
                max_spend=self.options.max_spend,
                confirmed=self.options.confirm_paid,
                smaller="lower --count",
            )

    def execute(self) -> int:
        """Make the calls that are not yet recorded, write the file, and return how many questions it has."""
        with exclusive(self.folder, f"the recordings for {self.file}"), closing(self.spend_log()) as log:
            self.coordinator.spend_cap = SpendCap(log, self.options.cap)
            try:
                buckets = asyncio.run(self._collect(self._record))
            except (Unfinished, KeyboardInterrupt) as stop:
                reason = str(stop) or "run this again to continue"
                raise Unfinished(f"{self.file} is unfinished, and its calls are kept: {reason}.") from None
            questions = [question for bucket in buckets for question in bucket.kept]
            self._write(questions)
        return len(questions)

    async def _collect(self, ask: _Ask) -> list[Bucket]:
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

    async def _next_reply(self, bucket: Bucket, ask: _Ask) -> str | None:
        request, if_unread = (
            prompts.build_request(bucket.kind, self._route.api, self.topic, batch, bucket.written)
            for batch in (bucket.calls + 1, bucket.calls + 2)
        )
        # An earlier release could not read this reply, and went on. Reading it would change later requests.
        was_skipped = self.coordinator.store.has_cassette(self._cassette(if_unread).name)
        return "" if was_skipped else await ask(request)

    async def _replay(self, request: Request) -> str | None:
        """Return the recorded reply, or None. Without an environment there is no key, so nothing is sent."""
        store, cassette = self.coordinator.store, self._cassette(request)
        if store.has_cassette(cassette.name) or store.in_progress(cassette.name):
            with suppress(Unfinished, ModelError):
                return await self._post(request, cassette, None)
        return None

    async def _record(self, request: Request) -> str:
        cassette = self._cassette(request)
        try:
            reply = await self._post(request, cassette, self.suite.environment)
        except ModelError as error:
            await self.coordinator.seal(cassette.name, None)  # or the failure would be replayed for ever
            raise SearchbenchError(
                f"{self.model} failed ({error}); run this again to continue, or try another --model."
            ) from None
        await cassette.finish()
        return reply

    async def _post(self, request: Request, cassette: CassettePlayer, environment: Environment | None) -> str:
        case, secrets = cassette.name, self.suite.environment.secrets
        transport = RecordingTransport(self.coordinator, cassette, case=case, row=self.model, secrets=secrets)
        async with aclosing(transport):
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
        file = self.file
        if file.suffix.lower() != ".json" or file.is_dir():
            raise UsageError(f"{file} must name a .json file, which can say that a model wrote it.")
        if file.exists() and not self.overwrite:
            raise UsageError(f"{file} exists; name another file, or add --overwrite to replace it.")

    def _write(self, questions: Sequence[Question]) -> None:
        if not questions:
            raise SearchbenchError(f"{self.model} wrote no readable question; change --model or --topic.")
        labels = "references and categories" if any(q.reference for q in questions) else "labels"
        dataset = Dataset(
            slug=slug_of(self.file.stem),
            name=self.file.stem,
            benchmark=self.benchmark,
            receipt=receipt_of(self.benchmark, questions),
            questions=tuple(questions),
            notice=f"{self.model} wrote these questions without searching, and their {labels} are "
            "model-labelled.",
        )
        self._check_file()  # again, as the calls may have taken minutes
        data = redact(dumps(to_document(dataset), pretty=True), self.suite.environment.secrets)
        write_whole(self.file.resolve(), data)
