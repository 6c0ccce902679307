import pytest

from searchbench.config.suite import Suite


@pytest.fixture
def rows(tmp_path):
    """The rows of a suite with these settings."""

    def rows(toml):
        (tmp_path / "pyproject.toml").write_bytes(toml if isinstance(toml, bytes) else toml.encode())
        return Suite(tmp_path).catalog.rows

    return rows
