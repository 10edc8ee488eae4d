"""Converting the description of an earlier format version to the current one."""

from typing import Any

from weka_ca.persistence.errors import report_corruption

_VERSION_1_METADATA_KEYS = {"dataset", "classifier", "select", "data_sha256", "target", "offered", "reading"}


def migrate_description(description: dict[str, Any], version: int) -> dict[str, Any]:
    with report_corruption():
        return _migrate_version_1(description) if version == 1 else description


def _migrate_version_1(description: dict[str, Any]) -> dict[str, Any]:
    """Derive the column formats from the options of ``train``. What it only detected stays unknown."""
    extra = description.get("extra")
    if not isinstance(extra, dict) or not extra.keys() >= _VERSION_1_METADATA_KEYS:
        return description
    reading, training = extra["reading"], extra["reading"]["training"]
    file_format = {key: training[key] for key in ("encoding", "delimiter", "decimal")}
    migrated = description | {
        "extra": extra | {"reading": reading | {"training": file_format}, "class_weight": None}
    }
    shared = {
        "decimal": training["decimal"],
        "date_format": reading["date_format"],
        "missing": reading["missing"],
        "is_from_reader": True,
    }
    attributes = description["columns"][:-1] if "columns" in description else description.get("attributes")
    if attributes is not None:
        migrated["formats"] = [shared | {"is_empty": name in training["empty"]} for name, _ in attributes]
    if "attributes" in description:
        migrated["class_names"] = description["classes"]["labels"]
    return migrated
