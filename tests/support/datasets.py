"""Reading a dataset with the built-in benchmarks, as a suite without any of its own does."""

from searchbench.benchmarks.registry import built_in
from searchbench.datasets import freezing, reading
from searchbench.datasets.columns import roles


def read_whole(spec, columns=None, sheet=None, **options):
    return reading.read_dataset(spec, built_in(), columns or {}, sheet, **options)


def read_dataset(spec, columns=None, sheet=None, **options):
    return read_whole(spec, columns, sheet, **options).dataset


def parse_columns(flags):
    return roles.parse_columns(flags, built_in().values())


def freeze(spec, to=None, **options):
    read = reading.load_unverified(spec, built_in(), {}, None, **options)
    return read.dataset, freezing.freeze(read, to)
