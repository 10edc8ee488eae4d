"""An entry of a study's ``data`` array."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from weka_ca.data.options import ReadOptions
from weka_ca.errors import InputError
from weka_ca.workflows.study.validation import TomlTable, validate_table

_READ_OPTIONS_SCHEMA: dict[str, Any] = {
    **{key: [str] for key in ("ignore", "keep", "nominal", "missing")},
    **dict.fromkeys(("header", "row_names"), bool),
    **dict.fromkeys(("header_rows", "footer_rows"), int),
    **dict.fromkeys(("target", "group", "group_pattern"), str),
    **dict.fromkeys(("encoding", "delimiter", "decimal", "date_format", "sheet"), str),
}
_DATASET_SCHEMA = _READ_OPTIONS_SCHEMA | {
    "name": str,
    "source": str,
    "also": [str],
    "images": str,
    "clusters": dict,
    "columns": [int],
    "shape": [int],
    "mean_in_range": {str: float},
}
_CLUSTERS_SCHEMA = {"rows": int, "attributes": int, "classes": int, "spread": float, "seed": int}


@dataclass(frozen=True)
class DatasetDefinition:
    """Exactly one of ``source``, ``clusters`` and ``download_instructions`` is set."""

    name: str | None
    source: str | None
    """A path, a built-in name or ``openml:ID``."""
    clusters: Mapping[str, Any] | None
    """The generator's parameters, by their TOML keys."""
    download_instructions: str | None
    """The key ``images``: how to obtain the images that ``--data`` must contain."""
    aliases: tuple[str, ...]
    """The key ``also``: other file stems of a local copy of a built-in or OpenML source."""
    read_options: ReadOptions
    columns: tuple[int, ...] | None
    """The one-based numbers of the attributes to keep."""
    expected_shape: tuple[int, ...] | None
    expected_scaled_means: Mapping[str, float]
    """The key ``mean_in_range``: means after min-max scaling, by one-based attribute number."""


def parse_dataset(entry: str | TomlTable, max_generated_rows: int | None) -> DatasetDefinition:
    table = validate_table(
        {"source": entry} if isinstance(entry, str) else entry, _DATASET_SCHEMA, "a data set"
    )
    if sum(key in table for key in ("source", "clusters", "images")) != 1:
        raise InputError("a data set requires exactly one of the keys source, clusters and images")
    if "shape" in table and len(table["shape"]) != 2:
        raise InputError(f"shape must be [rows, attributes], not {table['shape']}")
    values: TomlTable = {
        key: tuple(value) if isinstance(value, list) else value for key, value in table.items()
    }
    return DatasetDefinition(
        name=values.get("name"),
        source=values.get("source"),
        clusters=_parse_clusters(values["clusters"], max_generated_rows) if "clusters" in values else None,
        download_instructions=values.get("images"),
        aliases=values.get("also", ()),
        read_options=ReadOptions(**{key: values[key] for key in _READ_OPTIONS_SCHEMA if key in values}),
        columns=values.get("columns"),
        expected_shape=values.get("shape"),
        expected_scaled_means=values.get("mean_in_range", {}),
    )


def _parse_clusters(table: TomlTable, max_rows: int | None) -> TomlTable:
    clusters = validate_table(table, _CLUSTERS_SCHEMA, "clusters", required_keys=_CLUSTERS_SCHEMA)
    return clusters | {"rows": min(clusters["rows"], max_rows)} if max_rows else clusters
