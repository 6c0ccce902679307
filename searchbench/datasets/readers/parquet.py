"""Parquet files, through pyarrow."""

from collections.abc import Iterator
from typing import Any

from searchbench.datasets import limits
from searchbench.datasets.table import Table, TableRow
from searchbench.errors import UsageError

# Small, because a file of a few bytes can repeat one long value in every row.
_BATCH_ROWS = 64


def read_parquet(data: bytes, source: str) -> Table:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise UsageError(f"{source} is Parquet, which needs an extra; install `searchbench[hub]`.") from None
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        _check_size(file.metadata, source)
        rows = [TableRow(f"row {n}", dict(enumerate(row))) for n, row in enumerate(_rows(file, source), 1)]
        return Table(source=source, headers=file.schema_arrow.names, rows=rows)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise UsageError(f"{source} is a damaged or cut-off Parquet file; copy or export it again.") from None


def _check_size(metadata: Any, source: str) -> None:
    limits.check(metadata.num_rows, limits.ROWS, "rows", source)
    limits.check(metadata.num_columns, limits.COLUMNS, "columns", source)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    limits.check(sum(chunk.num_values for chunk in chunks), limits.CELLS, "cells", source)
    unpacked = sum(chunk.total_uncompressed_size for chunk in chunks)
    limits.check(unpacked, limits.UNPACKED_BYTES, "bytes when unpacked", source)


def _rows(file: Any, source: str) -> Iterator[tuple[Any, ...]]:
    unpacked = 0
    for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
        unpacked += batch.nbytes
        limits.check(unpacked, limits.UNPACKED_BYTES, "bytes when unpacked", source)
        yield from zip(*map(_values, batch.columns), strict=True)


def _values(column: Any) -> list[Any]:
    if column.type in ("float32", "float64"):
        # pandas stores whole numbers with a gap among them as floats: 1969.0 is 1969, and NaN is blank.
        return [None if text == "nan" else text for text in column.cast("string").to_pylist()]
    return list(column.to_pylist())
