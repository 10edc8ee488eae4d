"""Reading Parquet files."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from weka_ca.data.options import ReadOptions
from weka_ca.data.raw_table import RawTable
from weka_ca.data.readers.frames import build_typed_table
from weka_ca.data.readers.parquet_size import check_decoded_size
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.formats import ArrowArray


def read_table(path: Path, options: ReadOptions) -> RawTable:
    try:
        with path.open("rb") as stream, pyarrow.parquet.ParquetFile(stream) as file:
            schema = file.schema_arrow
            ignored_names = set(options.ignore) - {options.group, options.target}
            skipped_names = {name for name in ignored_names if schema.names.count(name) == 1}
            check_decoded_size(path, file, skipped_names, options)
            read_names = [name for name in dict.fromkeys(schema.names) if name not in skipped_names]
            arrow_table = file.read(read_names if skipped_names else None)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: not a readable Parquet file: {str(error).strip()}") from error
    row_count = arrow_table.num_rows
    columns: list[tuple[str, ArrowArray]] = list(
        zip(arrow_table.column_names, arrow_table.columns, strict=True)
    )
    for index, name in enumerate(schema.names):
        if name in skipped_names:
            columns.insert(index, (name, pa.nulls(row_count)))
    columns = [(name, cells) for name, cells in columns if not name.startswith("__index_level_")]
    # pandas stores a named index as the last columns, where it would become the default target.
    index_names = (schema.pandas_metadata or {}).get("index_columns", ())
    columns.sort(key=lambda column: column[0] not in index_names)
    return build_typed_table(str(path), columns, np.arange(row_count) + 1, options)
