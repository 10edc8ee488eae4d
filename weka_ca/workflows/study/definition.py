"""A study's definition, parsed from its TOML file."""

import re
from dataclasses import dataclass
from pathlib import Path

import weka_ca
from weka_ca.data.options import validate_group_pattern
from weka_ca.errors import InputError
from weka_ca.evaluation.metric_choice import check_metric_name
from weka_ca.evaluation.resampling import ResamplingConfig
from weka_ca.learners.choices import CLASS_WEIGHTS, COMPARISON_SELECTION_METHODS, check_choice
from weka_ca.workflows.study.dataset_definition import DatasetDefinition, parse_dataset
from weka_ca.workflows.study.grid import expand_grid
from weka_ca.workflows.study.published import Publication, read_publication
from weka_ca.workflows.study.validation import TomlTable, read_toml, validate_table

FINDINGS_DIRECTORY = "findings"
CFS_ON_ALL_ROWS = "cfs-all-rows"
SELECT_CHOICES = (*COMPARISON_SELECTION_METHODS, CFS_ON_ALL_ROWS)

_RESAMPLING_SCHEMA = {"folds": int, "repeats": int, "seed": int, "holdout": float}
_PART_SCHEMA = _RESAMPLING_SCHEMA | {
    "classifiers": [(str, dict)],
    "select": str,
    "class_weight": str,
    "metric": str,
    "positive_class": str,
    "group": str,
    "group_pattern": str,
    "by": str,
    "only": [str],
}
_VARIANT_SCHEMA = _PART_SCHEMA | {"name": str}
_STUDY_SCHEMA = _PART_SCHEMA | {
    "title": str,
    "about": [str],
    "data": [(str, dict)],
    "variant": [dict],
    "published": str,
    "analysis": str,
    "quick": dict,
}
_GROUPING_KEYS = {"group", "group_pattern"}
_QUICK_SCHEMA = {"rows": int, "options": str}


@dataclass(frozen=True)
class Part:
    """One comparison of a study: the main one, or a variant."""

    name: str
    """Also its subdirectory of the output directory. Empty for the main part."""
    classifiers: tuple[str, ...]
    """Empty for the default classifiers."""
    resampling: ResamplingConfig
    select: str | None
    class_weight: str | None
    metric: str
    positive_class: str | None
    group: str | None
    group_pattern: str | None
    """Either of these two overrides both options of each data set."""
    partition_facet: str | None
    """The key ``by``: each value of this facet becomes a data set."""
    included_datasets: tuple[str, ...]
    """The key ``only``. Empty for all data sets."""


@dataclass(frozen=True)
class Study:
    path: Path
    title: str
    about: tuple[str, ...]
    datasets: tuple[DatasetDefinition, ...]
    parts: tuple[Part, ...]
    """The main part, then the variants."""
    published: Publication
    analysis: str | None
    """The name of the function that builds a built-in study's report sections."""
    is_quick: bool

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def main_part(self) -> Part:
        return self.parts[0]

    @property
    def variants(self) -> tuple[Part, ...]:
        return self.parts[1:]


def find_built_in_studies() -> dict[str, Path]:
    """Return the TOML file of each built-in study, by name."""
    package_directory = Path(weka_ca.__file__).parent
    directory = package_directory / "studies"
    if not directory.is_dir():  # Only the wheel contains this copy of the repository's directory.
        directory = package_directory.parent / "comparisons" / "studies"
    return {path.stem: path for path in sorted(directory.glob("*.toml"))}


def read_study(name_or_path: str, repeats: int | None = None, quick: bool = False) -> Study:
    """Read a built-in study or a TOML file.

    ``repeats`` overrides that key in every part. ``quick`` reduces the study to a smoke test.
    """
    built_in_studies = find_built_in_studies()
    path = built_in_studies.get(name_or_path) or Path(name_or_path).expanduser()
    if not path.is_file():
        raise InputError(
            f"{name_or_path} is neither a file nor a built-in study ({', '.join(built_in_studies)})"
        )
    try:
        return _parse_study(path, 1 if quick and repeats is None else repeats, quick)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _parse_study(path: Path, repeats: int | None, quick: bool) -> Study:
    content = validate_table(read_toml(path), _STUDY_SCHEMA, "the study", required_keys=["data"])
    quick_table = validate_table(content.get("quick", {}), _QUICK_SCHEMA, "quick")
    reductions = quick_table if quick else {}
    overrides = {} if repeats is None else {"repeats": repeats}
    variants = _validate_variants(content.get("variant", []))
    return Study(
        path=path,
        title=content.get("title") or path.stem,
        about=tuple(content.get("about", ())),
        datasets=tuple(parse_dataset(entry, reductions.get("rows")) for entry in content["data"]),
        parts=tuple(
            _parse_part(_merge_settings(content, variant) | overrides, reductions.get("options", ""))
            for variant in [{}, *variants]
        ),
        published=(
            read_publication(path.parent / content["published"]) if "published" in content else Publication()
        ),
        analysis=content.get("analysis"),
        is_quick=quick,
    )


def _validate_variants(tables: list[TomlTable]) -> list[TomlTable]:
    variants = [validate_table(table, _VARIANT_SCHEMA, "a variant", ["name"]) for table in tables]
    directory_names = set()  # In lower case, because some file systems ignore case.
    for name in (variant["name"] for variant in variants):
        if not re.fullmatch(r"[\w-]+", name):
            raise InputError(f"variant name {name!r} may contain only letters, digits, - and _")
        if name.lower() == FINDINGS_DIRECTORY:
            raise InputError(f"variant name {name!r} is reserved for the directory {FINDINGS_DIRECTORY}")
        if name.lower() in directory_names:
            raise InputError(f"variant name {name!r} is used twice, ignoring case")
        directory_names.add(name.lower())
    return variants


def _merge_settings(study: TomlTable, variant: TomlTable) -> TomlTable:
    if any("folds" in table and "holdout" in table for table in (study, variant)):
        raise InputError("give folds or holdout, not both")
    if not _GROUPING_KEYS.isdisjoint(variant):
        study = {key: value for key, value in study.items() if key not in _GROUPING_KEYS}
    settings = study | variant
    if "folds" in variant:  # An inherited holdout would take precedence over it.
        settings.pop("holdout", None)
    return settings


def _parse_part(settings: TomlTable, extra_options: str) -> Part:
    check_choice("select", select := settings.get("select"), SELECT_CHOICES)
    check_choice("class_weight", class_weight := settings.get("class_weight"), CLASS_WEIGHTS)
    check_metric_name(metric := settings.get("metric", "auto"))
    specs = [
        f"{spec} {extra_options}".strip()
        for entry in settings.get("classifiers", ())
        for spec in expand_grid(entry)
    ]
    return Part(
        name=settings.get("name", ""),
        classifiers=tuple(dict.fromkeys(specs)),
        resampling=ResamplingConfig(**{key: settings[key] for key in _RESAMPLING_SCHEMA if key in settings}),
        select=select,
        class_weight=class_weight,
        metric=metric,
        positive_class=settings.get("positive_class"),
        group=settings.get("group"),
        group_pattern=validate_group_pattern(settings.get("group_pattern"), settings.get("group")),
        partition_facet=settings.get("by"),
        included_datasets=tuple(settings.get("only", ())),
    )
