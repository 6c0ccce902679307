"""The local fetcher: a page's main text, for rows with no fetch of their own and for judges."""

from searchbench.fetcher.failure import Cause, FetchFailed
from searchbench.fetcher.fetcher import Fetcher

__all__ = ["Cause", "FetchFailed", "Fetcher"]
