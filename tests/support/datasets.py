"""Reading a dataset with the built-in benchmarks, as a suite without any of its own does."""

from searchbench.benchmarks.registry import built_in
from searchbench.datasets import freezing, reading
from searchbench.datasets.columns import roles


def read_dataset(spec, columns=None, sheet=None):
    return reading.read_dataset(spec, built_in(), columns or {}, sheet).dataset


def parse_columns(flags):
    return roles.parse_columns(flags, built_in().values())


def freeze(spec, to=None):
    read = reading.load_unverified(spec, built_in(), {}, None)
    return read.dataset, freezing.freeze(read, to)
