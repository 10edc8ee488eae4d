"""The published tables that a study shows beside its own results."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from weka_ca.errors import InputError
from weka_ca.report.table import Table
from weka_ca.workflows.study.validation import read_toml, validate_table

_FILE_SCHEMA = {"citation": str, "tables": {str: dict}}
_TABLE_SCHEMA = {"caption": str, "header": [str], "rows": [[(str, int, float)]]}


@dataclass(frozen=True)
class Publication:
    citation: str = ""
    tables: Mapping[str, Table] = field(default_factory=dict)
    """By the table's number or name in the publication. Cells are strings, exactly as printed."""


def read_publication(path: Path) -> Publication:
    content = validate_table(read_toml(path), _FILE_SCHEMA, path.name, required_keys=_FILE_SCHEMA)
    citation, tables = content["citation"], {}
    for key, entry in content["tables"].items():
        table_name = f"table {key} of {path.name}"
        table = validate_table(entry, _TABLE_SCHEMA, table_name, required_keys=_TABLE_SCHEMA)
        header, rows = table["header"], [list(map(str, row)) for row in table["rows"]]
        for number, row in enumerate(rows, 1):
            if len(row) != len(header):
                raise InputError(
                    f"row {number} of {table_name} has length {len(row)}, but header has length {len(header)}"
                )
        label = f"Published, Table {key}" if key.isdecimal() else "Published"
        tables[key] = Table(f"{label}: {table['caption']}", header, rows, f"As printed in {citation}.")
    return Publication(citation, tables)
