"""One case's transport and adapter without pytest around them, for tests of providers and the agent."""

import contextlib
from dataclasses import dataclass

from searchbench.environment import Environment
from searchbench.fetcher import Fetcher
from searchbench.search.adapter import Adapter
from searchbench.search.discovery import discover
from searchbench.search.filters import Filters
from searchbench.search.pages import PageReader
from searchbench.search.provider import Connection
from searchbench.transport.budget.cap import SpendCap
from searchbench.transport.budget.prices import list_price
from searchbench.transport.budget.spend_log import SpendLog
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.cassettes.store import Store
from searchbench.transport.coordinator import Coordinator
from searchbench.transport.recording import RecordingTransport
from support import ROOT


@dataclass
class Line:
    transport: RecordingTransport
    adapter: Adapter
    coordinator: Coordinator
    environment: Environment | None


@contextlib.asynccontextmanager
async def line(
    folder, row, env=None, *, mode="search_and_fetch", name="case", catalog=None, cap=1000, filters=None
):
    """Record to `folder` with the variables in `env`; with `env=None`, replay from it.

    `row` is a built-in row's key, or a `Row` from `catalog`.
    """
    catalog = catalog or discover([ROOT / "providers"])
    row = catalog.rows[row] if isinstance(row, str) else row
    environment = None if env is None else Environment(env)
    if environment:
        catalog.missing_keys(row, environment)
    coordinator = Coordinator(Store(folder), SpendCap(SpendLog(None), cap))
    cassette = CassettePlayer(coordinator, name, recording=env is not None, label=name, fix="record it again")
    transport = RecordingTransport(
        coordinator, cassette, case=name, row=row.key, secrets=environment.secrets if environment else ()
    )
    price = list_price(row.model) if row.model else None
    connection = Connection(
        transport=transport,
        row=row,
        mode=mode,
        can_fetch=mode == "search_and_fetch",
        environment=environment,
        model_price=price,
        filters=filters or Filters(),
    )
    fetcher = Fetcher(["127.0.0.1"])
    try:
        adapter = Adapter(catalog.provider(row)(connection), PageReader(transport, fetcher))
        yield Line(transport, adapter, coordinator, environment)
        await cassette.finish()
    finally:
        await transport.aclose()
        await fetcher.aclose()
