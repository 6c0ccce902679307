"""Where releases are published: a folder, or a dataset on the Hugging Face Hub."""

import contextlib
import os
import re
import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Protocol

from searchbench.datasets.hub import session
from searchbench.environment import Environment
from searchbench.errors import SearchbenchError, UsageError
from searchbench.files import inside, write_whole

_REPO = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


class Destination(Protocol):
    name: str

    def paths(self) -> Collection[str]:
        """Return the paths of the existing files. Called before the other methods."""

    def read(self, path: str) -> bytes: ...

    def commit(self, files: Mapping[str, bytes], stale: Collection[str], message: str) -> None:
        """Write the files, and remove the stale ones."""


class Folder:
    def __init__(self, root: Path) -> None:
        if root.exists() and not root.is_dir():
            raise UsageError(f"--to {root} is a file; name a folder.")
        self.name = str(root)
        self._root = root

    def paths(self) -> Collection[str]:
        found = (path for pattern in ("*", "*/*", "questions/*/*") for path in self._root.glob(pattern))
        return {path.relative_to(self._root).as_posix() for path in found if path.is_file()}

    def read(self, path: str) -> bytes:
        return inside(self._root, path).read_bytes()

    def commit(self, files: Mapping[str, bytes], stale: Collection[str], message: str) -> None:
        for path, data in files.items():
            write_whole(inside(self._root, path), data)
        for path in stale:
            inside(self._root, path).unlink()


class Hub:
    """A Hub dataset. Commits build on the revision that was read, so publishers cannot undo each other."""

    def __init__(self, repo: str, environment: Environment, *, public: bool) -> None:
        self._repo = repo.removeprefix("hf:")
        if not _REPO.fullmatch(self._repo):
            raise UsageError(f"--repo {repo} is not a name on the Hub; write owner/name.")
        if not (token := environment.secret("HF_TOKEN")):
            raise UsageError("--repo needs HF_TOKEN with write access; set it in the environment or in .env.")
        if endpoint := environment.url("HF_ENDPOINT"):
            os.environ["HF_ENDPOINT"] = endpoint  # it may be from .env, and the client reads it on import
        try:
            from huggingface_hub import HfApi
        except ImportError:
            raise UsageError("--repo needs an extra; install `searchbench[hub]`.") from None
        self.name = f"hf:{self._repo}"
        self.created = False
        self._api = HfApi(endpoint=endpoint and endpoint.rstrip("/"), token=token)
        self._environment = environment
        self._public = public
        self._revision: str | None = None

    def paths(self) -> Collection[str]:
        from huggingface_hub.errors import RepositoryNotFoundError

        with self._session():
            try:
                self._revision = self._api.dataset_info(self._repo).sha
            except RepositoryNotFoundError:
                self._api.create_repo(self._repo, repo_type="dataset", private=not self._public)
                self.created = True
                self._revision = self._api.dataset_info(self._repo).sha
            return set(self._api.list_repo_files(self._repo, repo_type="dataset", revision=self._revision))

    def read(self, path: str) -> bytes:
        # Bypass the user's cache, where `--dataset=hf:` would mistake the file for part of its own download.
        with self._session(), tempfile.TemporaryDirectory() as cache:
            file = self._api.hf_hub_download(
                self._repo, path, repo_type="dataset", revision=self._revision, cache_dir=cache
            )
            return Path(file).read_bytes()

    def commit(self, files: Mapping[str, bytes], stale: Collection[str], message: str) -> None:
        from huggingface_hub import CommitOperationAdd, CommitOperationDelete

        with self._session():
            self._api.create_commit(
                self._repo,
                [*map(CommitOperationAdd, files, files.values()), *map(CommitOperationDelete, stale)],
                commit_message=message,
                repo_type="dataset",
                parent_commit=self._revision,
            )

    @contextlib.contextmanager
    def _session(self) -> Iterator[None]:
        """Translate the client's errors, omitting their messages, which may quote a token or a signed URL."""
        from huggingface_hub import errors
        from huggingface_hub.utils.tqdm import disable_progress_bars

        try:
            with session(self._environment), disable_progress_bars():
                yield
        except (OSError, ValueError, errors.HTTPError) as error:  # type: ignore[attr-defined]
            status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
            if status in (401, 403, 404, 409):
                raise UsageError(
                    f"The Hub refused {self.name} (HTTP {status}); "
                    "check the name, and that HF_TOKEN may write to it."
                ) from None
            if status == 412:
                raise SearchbenchError(f"{self.name} changed in the meantime; publish again.") from None
            if isinstance(error, ValueError):
                fix = "check its name, and the YAML at the top of its README.md"
            else:
                fix = "check the connection, HF_ENDPOINT and HF_HUB_OFFLINE, and publish again"
            cause = f"HTTP {status}" if status else type(error).__name__
            raise SearchbenchError(f"Publishing to {self.name} failed ({cause}); {fix}.") from None
