"""The file format of ``journal.db``: a JSON header, and one row for each successful fold."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from weka_ca.errors import InputError
from weka_ca.evaluation.records import FoldRecord
from weka_ca.learners.subset_rejection import SubsetRejection

_FORMAT_1_SCHEMA = """
CREATE TABLE IF NOT EXISTS header (only_row INTEGER PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS folds (
    dataset TEXT, classifier TEXT, repeat INTEGER, fold INTEGER, n_train INTEGER,
    fit_seconds REAL, predict_seconds REAL, selected TEXT, test BLOB, probabilities BLOB,
    PRIMARY KEY (dataset, classifier, repeat, fold)
);
"""
# The script at index n upgrades format n, and a new file has format 0.
_MIGRATIONS = (_FORMAT_1_SCHEMA, "ALTER TABLE folds ADD COLUMN subset_rejection TEXT;")
FORMAT_VERSION = len(_MIGRATIONS)


class Journal:
    """An SQLite file with one transaction for each fold. It is locked while it is open."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._translate_errors():
            self._connection = sqlite3.connect(path, timeout=0, isolation_level=None)
            self._connection.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            )
            version = self._connection.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                self.close()
                raise InputError(f"{path} was written by a newer weka-ca; upgrade to resume it")
            migrations = "".join(_MIGRATIONS[version:])
            self._connection.executescript(
                f"BEGIN; {migrations} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
            )

    def close(self) -> None:
        self._connection.close()

    def read_header(self) -> dict[str, Any] | None:
        with self._translate_errors():
            row = self._connection.execute("SELECT content FROM header").fetchone()
        return json.loads(row[0]) if row else None

    def write_header(self, header: dict[str, Any]) -> None:
        with self._translate_errors():
            self._connection.execute("REPLACE INTO header VALUES (1, ?)", [json.dumps(header)])

    def write_record(self, record: FoldRecord) -> None:
        assert record.probabilities is not None
        row = (
            *record.key,
            record.n_train,
            record.fit_seconds,
            record.predict_seconds,
            json.dumps(record.selected),
            record.test.astype("<i4").tobytes(),
            record.probabilities.astype("<f8").tobytes(),
            record.subset_rejection,
        )
        with self._translate_errors():
            self._connection.execute("INSERT INTO folds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def read_records(self) -> list[FoldRecord]:
        with self._translate_errors():
            return [_decode_record(*row) for row in self._connection.execute("SELECT * FROM folds")]

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if error.sqlite_errorname == "SQLITE_BUSY":
                raise InputError(f"another comparison is running in {self._path.parent}") from error
            raise InputError(f"{self._path}: {error}") from error


def _decode_record(
    dataset: str,
    classifier: str,
    repeat: int,
    fold: int,
    n_train: int,
    fit_seconds: float,
    predict_seconds: float,
    selected: str,
    test: bytes,
    probabilities: bytes,
    subset_rejection: str | None,
) -> FoldRecord:
    test_indices, selected_names = np.frombuffer(test, "<i4"), json.loads(selected)
    return FoldRecord(
        dataset,
        classifier,
        repeat,
        fold,
        n_train,
        test_indices,
        np.frombuffer(probabilities, "<f8").reshape(len(test_indices), -1),
        fit_seconds,
        predict_seconds,
        None if selected_names is None else tuple(selected_names),
        subset_rejection=None if subset_rejection is None else SubsetRejection(subset_rejection),
    )
