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

from searchbench.config import models
from searchbench.config.options import Flags
from searchbench.config.suite import Suite
from searchbench.datasets import Dataset, Question, receipt_of, to_document
from searchbench.datasets.reading import slug_of
from searchbench.environment import Environment
from searchbench.errors import SearchbenchError, Unfinished, UsageError
from searchbench.files import digest, dumps, inside, safe_name, write_whole
from searchbench.generation.prompts import BATCH, BRIEFS, MAX_OUTPUT_TOKENS, REMEMBERED, Brief, normalised
from searchbench.judging.panel import together
from searchbench.models.apis.base import Request
from searchbench.models.model import Model, ModelError, UnreadableReply
from searchbench.models.routes import specify
from searchbench.planning import consent
from searchbench.storage.run import exclusive
from searchbench.transport.budget.cap import Ledger
from searchbench.transport.budget.prices import Usage
from searchbench.transport.budget.spend_log import Bill
from searchbench.transport.cassettes.player import Tape
from searchbench.transport.cassettes.store import Store
from searchbench.transport.coordinator import Coordinator
from searchbench.transport.recording import Wire
from searchbench.transport.redaction import redact

_PROMPT_TOKENS, _QUESTION_TOKENS, _OUTPUT_TOKENS = 500, 30, 2_500


@dataclass(frozen=True, kw_only=True)
class Order:
    """What the user asked for."""

    file: Path
    benchmark: str
    count: int
    model: str
    topic: str | None = None
    overwrite: bool = False


@dataclass
class Pile:
    """The questions of one kind."""

    brief: Brief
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
class Estimate:
    recorded: int
    to_make: int
    usd: float
    worst_usd: float


class Generation:
    def __init__(self, suite: Suite, order: Order, flags: Flags) -> None:
        """Raises UsageError for all that is wrong with the order itself."""
        if order.benchmark not in BRIEFS:
            raise UsageError(f"--benchmark {order.benchmark} cannot be written; use {' or '.join(BRIEFS)}.")
        if order.model in models.BUILT_IN:
            raise UsageError(f"{order.model} is not a language model and cannot write; give --model another.")
        self.order, self._flags, self._environment = order, flags, suite.environment
        self._check_file()
        spec = specify(order.model, suite.settings.models)
        price = models.own_price(order.model, spec, suite.settings) or models.listed_price(order.model, spec)
        if price is None:
            raise consent.unpriced(order.model)
        self.price = price
        self._route = models.route(order.model, spec, suite.settings, for_agent=False)
        file, root = order.file.resolve(), suite.root.resolve()
        place = (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()
        # No run's name starts with a dot.
        self.folder = suite.root / "cassettes" / ".generated" / safe_name(place.removesuffix(".json"))
        self.coordinator = Coordinator(Store(self.folder))

    def bill(self) -> Bill:
        return Bill(inside(self.folder, "spend.jsonl"))

    def missing_key(self) -> str | None:
        return consent.missing_keys([self._route], self._environment).get(self.order.model)

    def estimate(self) -> Estimate:
        """What is left to pay for. It sends nothing and writes nothing."""
        piles = asyncio.run(self._collect(self._replay))
        usd = worst = 0.0
        for pile in piles:
            for ahead in range(pile.calls_allowed):
                tokens = _PROMPT_TOKENS + _QUESTION_TOKENS * min(
                    len(pile.written) + ahead * BATCH, REMEMBERED
                )
                worst += self.price.worst(2 * tokens, MAX_OUTPUT_TOKENS)
                if ahead < pile.calls_expected:
                    usd += self.price.cost(Usage(input=tokens, output=_OUTPUT_TOKENS))
        return Estimate(
            recorded=sum(pile.calls for pile in piles),
            to_make=sum(pile.calls_expected for pile in piles),
            usd=usd,
            worst_usd=worst,
        )

    def check_live(self, estimate: Estimate) -> None:
        """Raise UsageError unless it may spend what it plans to."""
        if estimate.to_make and (variable := self.missing_key()):
            raise UsageError(f"{self.order.model} needs {variable}; set it in the environment or in .env.")
        if estimate.to_make and not self.price.free:
            consent.require_consent(
                expected=estimate.usd,
                spent=self.bill().spent,
                max_spend=self._flags.max_spend,
                confirmed=self._flags.confirm_paid,
                smaller="lower --count",
            )

    def execute(self) -> Dataset:
        """Make the calls that are not yet recorded, and write the file. It may fall short of the count."""
        with contextlib.ExitStack() as stack:
            stack.enter_context(exclusive(self.folder, f"the recordings for {self.order.file}"))
            bill = self.bill()
            stack.callback(bill.close)
            self.coordinator.ledger = Ledger(bill, self._flags.cap)
            try:
                piles = asyncio.run(self._collect(self._record))
            except (Unfinished, KeyboardInterrupt) as stop:
                reason = str(stop) or "run this again to go on"
                raise Unfinished(
                    f"{self.order.file} is unfinished, and its calls are kept: {reason}."
                ) from None
            return self._write([question for pile in piles for question in pile.kept])

    async def _collect(self, ask: Callable[[Request], Awaitable[str | None]]) -> list[Pile]:
        """In rounds of a call for each kind, so that which repeat is dropped never depends on timing."""
        briefs, seen = BRIEFS[self.order.benchmark], set[str]()
        share, odd = divmod(self.order.count, len(briefs))
        piles = waiting = [Pile(brief, share + (index < odd)) for index, brief in enumerate(briefs)]
        while waiting := [pile for pile in waiting if pile.calls_allowed]:
            replies = await together(self._next_reply(pile, ask) for pile in waiting)
            answered = [(p, reply) for p, reply in zip(waiting, replies, strict=True) if reply is not None]
            for pile, reply in answered:
                pile.calls += 1
                for question in pile.brief.read(reply):
                    pile.written.append(question)
                    if len(pile.kept) < pile.quota and (key := normalised(question.text)) not in seen:
                        seen.add(key)
                        pile.kept.append(question)
            waiting = [pile for pile, _ in answered]
        return piles

    async def _next_reply(self, pile: Pile, ask: Callable[[Request], Awaitable[str | None]]) -> str | None:
        request, if_unread = (
            pile.brief.request(self._route.api, self.order.topic, pile.calls + ahead, pile.written)
            for ahead in (1, 2)
        )
        # An earlier release could not read this reply, and went on. Reading it would change later requests.
        return "" if self.coordinator.store.has_cassette(self._tape(if_unread).name) else await ask(request)

    async def _replay(self, request: Request) -> str | None:
        """With no environment there is no key, and the transport stops where it would have to send."""
        store, tape = self.coordinator.store, self._tape(request)
        if store.has_cassette(tape.name) or store.in_progress(tape.name):
            with contextlib.suppress(Unfinished, ModelError):
                return await self._post(request, tape, None)
        return None

    async def _record(self, request: Request) -> str:
        tape = self._tape(request)
        try:
            reply = await self._post(request, tape, self._environment)
        except ModelError as error:
            await self.coordinator.seal(tape.name, None)  # or the failure would be replayed for ever
            raise SearchbenchError(
                f"{self.order.model} failed ({error}); run this again to go on, or give --model another."
            ) from None
        await tape.finish()
        return reply

    async def _post(self, request: Request, tape: Tape, environment: Environment | None) -> str:
        name, secrets = self.order.model, self._environment.secrets
        wire = Wire(self.coordinator, tape, case=tape.name, row=name, secrets=secrets)
        async with contextlib.aclosing(wire):
            model = Model(wire, self._route, price=self.price, environment=environment, role="writer")
            try:
                return (await model.complete(request)).completion.text
            except UnreadableReply:
                return ""

    def _tape(self, request: Request) -> Tape:
        model = self._route.model
        body = self._route.api.body(model, replace(request, limit_field="max_completion_tokens"))
        body.pop("model", None)
        name = digest(dumps([model, body]).decode(), 24)
        fix = "restore it, or remove it to pay for that call again"
        return Tape(self.coordinator, name, recording=True, label=str(self.folder / name), fix=fix)

    def _check_file(self) -> None:
        file = self.order.file
        if file.suffix.lower() != ".json" or file.is_dir():
            raise UsageError(f"{file} must name a .json file, which can say that a model wrote it.")
        if file.exists() and not self.order.overwrite:
            raise UsageError(f"{file} exists; name another file, or add --overwrite to replace it.")

    def _write(self, questions: Sequence[Question]) -> Dataset:
        order = self.order
        if not questions:
            raise SearchbenchError(
                f"No reply of {order.model} held a readable question; change --model or --topic."
            )
        labels = "references and categories" if any(q.reference for q in questions) else "labels"
        dataset = Dataset(
            slug=slug_of(order.file.stem),
            name=order.file.stem,
            benchmark=order.benchmark,
            receipt=receipt_of(order.benchmark, questions),
            questions=tuple(questions),
            notice=f"{order.model} wrote these questions without searching, and their {labels} are "
            "model-labelled.",
        )
        self._check_file()  # again, as the calls may have taken minutes
        data = redact(dumps(to_document(dataset), pretty=True), self._environment.secrets)
        write_whole(order.file.resolve(), data)
        return dataset
