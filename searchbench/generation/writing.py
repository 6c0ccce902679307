"""Having a model write a dataset, through the transport and under the consent and cap of a run.

Each call has a cassette of its own, named by its request. So starting again replays what was paid for, and
continues from there.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from searchbench import demo
from searchbench.config import models
from searchbench.config.options import RunOptions
from searchbench.config.suite import Suite
from searchbench.datasets.model import Dataset, Question
from searchbench.datasets.reading import slug_of
from searchbench.datasets.receipts import receipt_of, to_document
from searchbench.environment import Environment
from searchbench.errors import SearchbenchError, Unfinished, UsageError
from searchbench.files import digest, dumps, inside, safe_name, write_whole
from searchbench.models.apis.base import Request
from searchbench.models.model import Model, ModelError, UnreadableReply
from searchbench.models.routes import specify
from searchbench.planning import consent
from searchbench.storage.run import exclusive
from searchbench.transport.budget.cap import SpendCap
from searchbench.transport.budget.spend_log import SpendLog
from searchbench.transport.calls import Reply
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.cassettes.store import Store
from searchbench.transport.coordinator import Coordinator
from searchbench.transport.recording import RecordingTransport
from searchbench.transport.redaction import redact

Ask = Callable[[Request], Awaitable[str | None]]
"""Returns the text of a reply, or None if it is not recorded and may not be bought."""


@dataclass(frozen=True, kw_only=True)
class CostEstimate:
    recorded: int
    to_make: int
    usd: float
    worst_usd: float


@dataclass
class Generation(ABC):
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
        self.calls_made = 0
        """The new calls to the model."""
        self._refused: set[str] = set()
        """The cassettes of failed replies that count as empty."""

    def spend_log(self) -> SpendLog:
        return SpendLog(inside(self.folder, "spend.jsonl"))

    def missing_key(self) -> str | None:
        return consent.missing_keys([self._route], self.suite.environment).get(self.model)

    @abstractmethod
    def estimate(self) -> CostEstimate:
        """Estimate the cost of the remaining calls, without sending or writing anything."""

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
                questions = asyncio.run(self._questions())
            except (Unfinished, KeyboardInterrupt) as stop:
                reason = str(stop) or "run this again to continue"
                raise Unfinished(f"{self.file} is unfinished, and its calls are kept: {reason}.") from None
            self._write(questions)
        return len(questions)

    @abstractmethod
    def why_short(self) -> str | None:
        """Return the cause and the fix of having too few questions, or None if that is no failure."""

    @abstractmethod
    async def _questions(self) -> list[Question]:
        """Return at least one question, making the calls that are not recorded."""

    @abstractmethod
    def _notice(self, questions: Sequence[Question]) -> str:
        """Return what a reader of the scores must know about these questions."""

    def _counts_as_empty(self, failed: Reply) -> bool:
        """Return whether a failed reply is recorded as one with no text, instead of stopping the work."""
        return False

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
        self.calls_made += cassette.grew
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
            except ModelError:
                if (failed := transport.calls[-1].exchange.reply) and self._counts_as_empty(failed):
                    self._refused.add(cassette.name)
                    return ""
                raise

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
        dataset = Dataset(
            slug=slug_of(self.file.stem),
            name=self.file.stem,
            benchmark=self.benchmark,
            receipt=receipt_of(self.benchmark, questions),
            questions=tuple(questions),
            notice=self._notice(questions),
        )
        self._check_file()  # again, as the calls may have taken minutes
        data = redact(dumps(to_document(dataset), pretty=True), self.suite.environment.secrets)
        write_whole(self.file.resolve(), data)
