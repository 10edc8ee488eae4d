"""The stored state of a comparison, and the conditions under which it can be resumed."""

import hashlib
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from weka_ca.data.task import Task
from weka_ca.errors import InputError
from weka_ca.evaluation.journal import Journal
from weka_ca.evaluation.output_directory import prepare_output_directory
from weka_ca.evaluation.records import FoldRecord
from weka_ca.evaluation.resampling import Split
from weka_ca.evaluation.scores import ScoreTable
from weka_ca.learners.choices import DEFAULT_PRESET, FORMER_DEFAULT_PRESET
from weka_ca.learners.learner import Learner
from weka_ca.result_names import FOLDS, JOURNAL

_FAILED_LEARNERS = "hopeless"  # The header key in journal format 1.
_UNNAMED_SPECS = "unnamed_classifiers"
_DEFAULT_PRESET_KEY = "default_preset"


class DataMismatchError(InputError):
    """The data sets of a resumed comparison have the stored names, but not the stored content."""

    def __init__(self, message: str, stored_digests: Mapping[str, str]) -> None:
        super().__init__(message)
        self.stored_digests = stored_digests


class Checkpoint:
    """An open journal in an output directory. Its header holds what old and new folds must agree on."""

    def __init__(
        self,
        output_directory: Path | None,
        resume: bool,
        tasks: Sequence[Task],
        splits: Mapping[str, list[Split]],
        settings: Mapping[str, str],
        default_settings: Mapping[str, str],
    ) -> None:
        """A key of ``default_settings`` that ``settings`` lacks keeps its stored value on resume."""
        header: dict[str, Any] = {
            "identity": uuid.uuid4().hex,
            "settings": {**default_settings, **settings},
            "data": {task.name: task.digest for task in tasks},
            "splits": {dataset: _hash_splits(task_splits) for dataset, task_splits in splits.items()},
            "classifiers": [],
            _FAILED_LEARNERS: [],
            "versions": {},
            _DEFAULT_PRESET_KEY: DEFAULT_PRESET,
        }
        self.has_new_records = False
        self._directory_existed = output_directory is not None and output_directory.exists()
        self.directory = prepare_output_directory(output_directory, resume)
        self._journal = Journal(self.directory / JOURNAL)
        self._stored_header = self._journal.read_header()
        if self._stored_header:
            inherited_keys = default_settings.keys() - settings.keys()
            header["settings"] |= {key: self._stored_header["settings"][key] for key in inherited_keys}
        if self._stored_header and (mismatch := _find_mismatch(self._stored_header, header)):
            self.close()
            message, stored_digests = (
                f"cannot resume {self.directory}: {mismatch}",
                self._stored_header["data"],
            )
            if stored_digests.keys() == header["data"].keys() and stored_digests != header["data"]:
                raise DataMismatchError(message, stored_digests)
            raise InputError(message)
        self._header = dict(self._stored_header or header)

    @property
    def comparison_id(self) -> str:
        """A hexadecimal string that stays the same when the comparison is resumed."""
        return str(self._header["identity"])

    @property
    def settings(self) -> dict[str, str]:
        return dict(self._header["settings"])

    @property
    def default_preset(self) -> str:
        """The preset that DeepCA's default meant when the comparison started. All its folds must use it."""
        return str(self._header.get(_DEFAULT_PRESET_KEY, FORMER_DEFAULT_PRESET))

    def read_records(self) -> list[FoldRecord]:
        return self._journal.read_records()

    def merge_classifiers(
        self, requested: Sequence[str], default_specs: Sequence[str]
    ) -> tuple[tuple[str, ...], list[str]]:
        """Return the stored and the requested SPECs, and the default ones among them that nobody has named.

        A SPEC that failed every fold must be requested again.
        """
        stored = self._header["classifiers"] or ([] if requested else list(default_specs))
        # Version 0.1.0 stored only the SPECs, so its default comparison is recognised by them.
        starts_with_defaults = stored[: len(default_specs)] == list(default_specs)
        unnamed = self._header.get(_UNNAMED_SPECS, default_specs if starts_with_defaults else [])
        dropped = set(self._header[_FAILED_LEARNERS]) - set(requested) if requested else set()
        specs = tuple(spec for spec in dict.fromkeys([*stored, *requested]) if spec not in dropped)
        return specs, [spec for spec in specs if spec in unnamed and spec not in requested]

    def merge_versions(self, current: Mapping[str, str]) -> dict[str, str]:
        """Return, for each component, every version that has run this comparison."""
        stored = self._header["versions"]
        return {
            name: ", ".join(dict.fromkeys([*stored.get(name, version).split(", "), version]))
            for name, version in current.items()
        }

    def write_metadata(
        self, specs: Sequence[str], unnamed_specs: Sequence[str], versions: Mapping[str, str]
    ) -> None:
        self._header |= {
            "classifiers": specs,
            _UNNAMED_SPECS: unnamed_specs,
            "versions": versions,
            _FAILED_LEARNERS: [],
        }
        self._journal.write_header(self._header)

    def write_record(self, record: FoldRecord) -> None:
        """Store a successful fold. A failed fold is not stored, so that resuming retries it."""
        if record.error is None:
            self._journal.write_record(record)
            self.has_new_records = True

    def write_failed_learners(self, scores: ScoreTable, learners: Sequence[Learner]) -> None:
        scored_labels = {result.classifier for result in scores.results if result.fold_scores}
        retained_labels = scored_labels.union(*scores.omitted.values())
        retained = {learner.spec for learner in learners if learner.label in retained_labels}
        self._header[_FAILED_LEARNERS] = [
            spec for spec in self._header["classifiers"] if spec not in retained
        ]
        self._journal.write_header(self._header)

    def roll_back(self) -> None:
        """Undo a start that completed no fold, so that the same command works once the error is fixed."""
        if self._stored_header:
            self._journal.write_header(self._stored_header)
            return
        self.close()
        for name in (JOURNAL, FOLDS):
            (self.directory / name).unlink(missing_ok=True)
        if not self._directory_existed and not any(self.directory.iterdir()):
            self.directory.rmdir()

    def close(self) -> None:
        self._journal.close()


def _find_mismatch(stored: dict[str, Any], current: dict[str, Any]) -> str | None:
    if stored["data"].keys() != current["data"].keys():
        return f"its data was {', '.join(stored['data'])}, not {', '.join(current['data'])}"
    # Sorted, so that a changed group_pattern is reported, and not its effect on splits.
    for key in sorted(stored["settings"] | current["settings"]):
        stored_value, value = (header["settings"].get(key, "unset") for header in (stored, current))
        if stored_value != value:
            return f"its setting '{key}' was {stored_value}, not {value}"
    for dataset in stored["data"]:
        if stored["data"][dataset] != current["data"][dataset]:
            return f"the data of {dataset} has changed, or is read with other options"
        if stored["splits"][dataset] != current["splits"][dataset]:
            return f"the splits of {dataset} have changed"
    return None


def _hash_splits(splits: list[Split]) -> str:
    digest = hashlib.sha256()
    for split in splits:
        digest.update(split.train.astype("<i4").tobytes() + b"|" + split.test.astype("<i4").tobytes())
    return digest.hexdigest()
