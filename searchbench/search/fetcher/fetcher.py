"""The fetcher's interface."""

from collections.abc import Callable, Collection

from searchbench.search.results import Page


class Fetcher:
    def __init__(self, allow_hosts: Collection[str] = (), *, deadline: float = 30) -> None:
        self._allow_hosts = allow_hosts
        self._deadline = deadline

    async def fetch(self, url: str, waited: Callable[[float], None] | None = None) -> Page:
        raise NotImplementedError

    async def start_browser(self) -> None:
        raise NotImplementedError

    async def aclose(self) -> None:
        """Nothing is held yet."""
