import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from tests.workflows.generate_fixtures import FIXTURES
from weka_ca.errors import InputError
from weka_ca.evaluation.journal import FORMAT_VERSION, Journal
from weka_ca.evaluation.records import FoldRecord
from weka_ca.learners.subset_rejection import SubsetRejection


def test_a_record_round_trips(tmp_path):
    probabilities = np.random.default_rng(0).random((2, 3))
    expected = FoldRecord("it's", "J48 -U", 2, 3, 8, np.array([9, 4]), probabilities, 0.5, 0.25, ("é", "b"))
    with closing(Journal(tmp_path / "journal.db")) as journal:
        journal.write_record(expected)
    with closing(Journal(tmp_path / "journal.db")) as journal:
        (record,) = journal.read_records()
    np.testing.assert_equal(vars(record), vars(expected))


def test_a_format_1_journal_is_migrated_and_then_stores_rejections(tmp_path):
    path = shutil.copy(FIXTURES / "0.1.0/results/cross-validation/journal.db", tmp_path / "journal.db")
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        (stored_count,) = database.execute("SELECT count(*) FROM folds").fetchone()
    with closing(Journal(path)) as journal:
        records = journal.read_records()
        for rejection in SubsetRejection:
            journal.write_record(replace(records[0], classifier=rejection.name, subset_rejection=rejection))
    assert len(records) == stored_count > 0
    assert all(record.selected and record.subset_rejection is None for record in records)
    with closing(Journal(path)) as journal:
        new_records = journal.read_records()[stored_count:]
    assert [record.subset_rejection for record in new_records] == list(SubsetRejection)


def test_an_open_journal_is_locked(tmp_path):
    with closing(Journal(tmp_path / "journal.db")), pytest.raises(InputError, match="another comparison"):
        Journal(tmp_path / "journal.db")


def test_newer_and_corrupt_journals_are_rejected(tmp_path):
    with closing(sqlite3.connect(tmp_path / "newer.db")) as database:
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(InputError, match="newer weka-ca"):
        Journal(tmp_path / "newer.db")
    (tmp_path / "corrupt.db").write_text("not a database, though long enough to be read as one" * 9)
    with pytest.raises(InputError, match=r"corrupt\.db"):
        Journal(tmp_path / "corrupt.db")
