"""A labelled data set. Its subclass holds everything that depends on whether rows are vectors or images."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from weka_ca.data.leakage.patterns import hash_rows
from weka_ca.files import escape_file_name
from weka_ca.schema import Array, Attribute, InputKind


class GroupOrigin(Enum):
    GIVEN = auto()
    """From ``--group``, ``--group-pattern`` or BreaKHis file names."""
    SUBJECTS = auto()
    COPIES = auto()


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """Labelled rows. Every array has one entry per row."""

    input_kind: ClassVar[InputKind]
    row_noun: ClassVar[str]
    """The word for one row in messages and reports."""

    name: str
    source: str
    """The argument that loads it again: a path, a built-in name or ``openml:ID``."""
    attributes: tuple[Attribute, ...]
    """The features, excluding the class, a group column and ignored columns."""
    values: Array
    """Float64, of shape (n_rows, n_attributes), encoded as in ``weka_ca.schema``."""
    target: Attribute
    labels: Array
    """Int32 indices into ``target.values``."""
    rows: Array
    """The zero-based index of each row in its file. Unlabelled rows leave gaps."""
    weights: Array | None = None
    groups: Array | None = None
    """The name or the number of each row's group, such as a patient. No split divides a group."""
    facets: dict[str, Array] = field(default_factory=dict)
    """Text columns by which the report breaks scores down, such as ``{"magnification": ...}``."""
    notes: tuple[str, ...] = ()
    """Messages for the user about what the reader inferred or excluded."""
    group_origin: GroupOrigin = GroupOrigin.GIVEN
    subjects: dict[str, Array] = field(default_factory=dict)
    """The text of each column that was detected to identify subjects, empty where it is missing."""
    identifiers: dict[str, Array] = field(default_factory=dict)
    """The same for each unique identifier that recurs in an appended test set. It forms no groups."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", escape_file_name(self.name))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.values or ()

    @property
    def row_weights(self) -> Array:
        """``weights``, or 1 for every row."""
        return np.broadcast_to(1.0, len(self)) if self.weights is None else self.weights

    @property
    def group_noun(self) -> str:
        """The word for one group. Only BreaKHis file names give a magnification, and they name patients."""
        return "patient" if "magnification" in self.facets else "group"

    @property
    def has_named_groups(self) -> bool:
        """Whether every row's group is an entity such as a patient, and not only a set of copies."""
        return self.groups is not None and (self.group_origin is GroupOrigin.GIVEN or bool(self.subjects))

    @cached_property
    def digest(self) -> str:
        """SHA-256 of everything that can change a score, independent of file paths. Journals store it."""
        digest = hashlib.sha256()
        for chunk in self._iterate_digest_chunks():
            digest.update(chunk)
        return digest.hexdigest()

    def select_rows(self, indices: Array) -> Self:
        """Return the rows at ``indices``, in that order."""
        return replace(
            self,
            values=self.values[indices],
            labels=self.labels[indices],
            rows=self.rows[indices],
            weights=None if self.weights is None else self.weights[indices],
            groups=None if self.groups is None else self.groups[indices],
            facets={name: column[indices] for name, column in self.facets.items()},
            subjects={name: column[indices] for name, column in self.subjects.items()},
            identifiers={name: column[indices] for name, column in self.identifiers.items()},
        )

    def select_attributes(self, indices: Sequence[int]) -> Self:
        """Return the attributes at ``indices``, in that order."""
        attributes = tuple(self.attributes[index] for index in indices)
        return replace(self, attributes=attributes, values=self.values.take(indices, axis=1))

    def append_rows(self, other: Self) -> Self:
        """Append the rows of a task with the same attributes. Classes that only ``other`` has come last."""
        codes = {label: code for code, label in enumerate(dict.fromkeys(self.classes + other.classes))}
        other_labels = np.array([codes[label] for label in other.classes], np.int32)[other.labels]
        weights = groups = None
        if self.weights is not None or other.weights is not None:
            weights = np.concatenate([self.row_weights, other.row_weights])
        if self.groups is not None and other.groups is not None:
            groups = np.concatenate([self.groups, other.groups])
        return replace(
            self,
            values=np.concatenate([self.values, other.values]),
            target=Attribute(self.target.name, tuple(codes)),
            labels=np.concatenate([self.labels, other_labels]),
            rows=np.concatenate([self.rows, other.rows]),
            weights=weights,
            groups=groups,
            facets=_concatenate_common_columns(self.facets, other.facets),
            subjects=_concatenate_common_columns(self.subjects, other.subjects),
            identifiers=_concatenate_common_columns(self.identifiers, other.identifiers),
        )

    def add_notes(self, *notes: str) -> Self:
        """Return a copy with ``notes`` appended."""
        return replace(self, notes=(*self.notes, *notes))

    @abstractmethod
    def compute_row_hashes(self) -> Array:
        """Return a uint64 for each row, equal for rows that a classifier cannot tell apart."""

    @abstractmethod
    def to_instances(self) -> Any:
        """Build ``weka.core.Instances`` with the class as the last attribute."""

    def _iterate_digest_chunks(self) -> Iterator[bytes]:
        groups = None if self.groups is None else self.groups.tolist()
        yield json.dumps([self.attributes, self.target, groups]).encode()
        for array in (self.values, self.labels, self.rows, self.weights):
            if array is not None:
                yield array.tobytes()


@dataclass(frozen=True, eq=False)
class TableTask(Task):
    """Rows of attribute values."""

    input_kind = InputKind.TABLE
    row_noun = "row"

    def compute_row_hashes(self) -> Array:
        return hash_rows(self.values)

    def to_instances(self) -> Any:
        from weka_ca.bridge.instances import build_instances  # Loading a task must not import JPype.

        matrix = np.column_stack([self.values, self.labels])
        return build_instances(self.name, [*self.attributes, self.target], matrix, self.weights)


@dataclass(frozen=True, eq=False)
class ImageTask(Task):
    """One image file per row. It has no attributes."""

    input_kind = InputKind.IMAGES
    row_noun = "image"

    images: tuple[Path, ...] = field(kw_only=True)
    relative_paths: tuple[str, ...] = field(default=(), kw_only=True)
    """Each path below the data directory, or as its table gives it, with ``/``. By default the whole path."""
    group_pattern: str | None = field(default=None, kw_only=True)
    """The regular expression that took the groups from ``relative_paths``."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.relative_paths:
            object.__setattr__(self, "relative_paths", tuple(image.as_posix() for image in self.images))

    def select_rows(self, indices: Array) -> Self:
        return replace(
            super().select_rows(indices),
            images=tuple(self.images[index] for index in indices),
            relative_paths=tuple(self.relative_paths[index] for index in indices),
        )

    def append_rows(self, other: Self) -> Self:
        return replace(
            super().append_rows(other),
            images=self.images + other.images,
            relative_paths=self.relative_paths + other.relative_paths,
        )

    def compute_row_hashes(self) -> Array:
        from weka_ca.data.leakage.image_hashes import hash_images

        return hash_images(self.images)

    def to_instances(self) -> Any:
        from weka_ca.bridge.instances import build_image_instances

        paths = [image.absolute() for image in self.images]
        return build_image_instances(self.name, paths, self.target, self.labels, self.groups, self.weights)

    def to_table(self, attributes: Sequence[Attribute], values: Array) -> TableTask:
        """Return the same rows with each image replaced by a feature vector."""
        return TableTask(**{**_get_common_fields(self), "attributes": tuple(attributes), "values": values})

    @classmethod
    def from_task(cls, task: Task, images: Sequence[Path], relative_paths: Sequence[str] = ()) -> Self:
        """Return the rows of ``task`` with their attributes replaced by ``images``."""
        without_attributes = task.select_attributes([])
        return cls(
            **_get_common_fields(without_attributes),
            images=tuple(images),
            relative_paths=tuple(relative_paths),
        )

    def _iterate_digest_chunks(self) -> Iterator[bytes]:
        yield from super()._iterate_digest_chunks()
        for image in self.images:
            yield hashlib.sha256(image.read_bytes()).digest()


def _concatenate_common_columns(first: dict[str, Array], second: dict[str, Array]) -> dict[str, Array]:
    return {name: np.concatenate([column, second[name]]) for name, column in first.items() if name in second}


def _get_common_fields(task: Task) -> dict[str, Any]:
    return {item.name: getattr(task, item.name) for item in fields(Task)}
