import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.data.leakage.tables import (
    add_index,
    copy_rows,
    get_attribute_names,
    is_same_partition,
    make_noise,
    make_visits,
    shuffle_rows,
)
from tests.data.samples import join_notes, load_source
from weka_ca.data.options import ReadOptions
from weka_ca.data.sources import load_training_task

FEATURES = ["f0", "f1", "f2", "f3"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("is_text", [True, False])
@pytest.mark.parametrize("is_shuffled", [True, False])
@pytest.mark.parametrize(
    ("subject_count", "jitter", "flip_rate"),
    [(25, 0.05, 0), (25, None, 0), (25, 0.05, 0.5), (150, 0.7, 0.5), (150, None, 0.1)],
)
def test_subject_identifier_becomes_the_group(rng, is_text, is_shuffled, subject_count, jitter, flip_rate):
    frame = make_visits(rng, subject_count, is_text, jitter, flip_rate)
    frame = shuffle_rows(frame, rng) if is_shuffled else frame
    task = load_source(frame)
    assert get_attribute_names(task) == FEATURES
    assert is_same_partition(task.groups, frame.Kennung)
    assert f"grouped by column 'Kennung', which identifies {subject_count} subjects" in join_notes(task)


def test_options_turn_subject_detection_off(rng):
    frame = make_visits(rng)
    ungrouped, kept = load_source(frame, group="none"), load_source(frame, keep="Kennung")
    assert (ungrouped.groups, get_attribute_names(ungrouped)) == (None, FEATURES)
    assert (kept.groups, get_attribute_names(kept)) == (None, ["Kennung", *FEATURES])


def test_training_has_the_same_groups(rng):
    frame = make_visits(rng)
    assert is_same_partition(load_training_task(frame, ReadOptions())[0].groups, frame.Kennung)


def test_row_with_a_missing_identifier_is_a_separate_group(rng):
    frame = make_visits(rng, jitter=None)
    frame.loc[[3, 50, 90], "Kennung"] = None
    assert is_same_partition(
        load_source(frame).groups, frame.Kennung.fillna(frame.index.to_series().astype(str))
    )


def test_aliases_are_excluded_but_attributes_of_a_subject_are_kept(rng):
    frame = make_visits(rng)
    subjects = pd.factorize(frame.Kennung)[0]
    frame.insert(1, "Name", frame.Kennung + "x")
    frame.insert(2, "Gehalt", rng.integers(20_000, 90_000, 80)[subjects])
    frame.insert(3, "Klinik", rng.choice(list("abcdefghijklmno"), 80)[subjects])
    task = load_source(shuffle_rows(frame, rng))
    assert get_attribute_names(task) == ["Gehalt", "Klinik", *FEATURES]
    assert len(set(task.groups)) == 80


def test_nested_identifiers_merge_but_crossed_ones_do_not(rng):
    frame = make_visits(rng, 200, name="patient")
    frame.insert(1, "family_id", pd.factorize(frame.patient)[0] // 2)
    frame.insert(2, "doctor_id", rng.integers(100, size=len(frame)))
    task = load_source(frame)
    assert get_attribute_names(task) == FEATURES
    assert is_same_partition(task.groups, frame.family_id)
    assert "not grouped by 'doctor_id'" in join_notes(task)


def test_copies_merge_subjects(rng):
    frame = make_visits(rng)
    task = load_source(pd.concat([frame, frame[:1].assign(Kennung=frame.Kennung.iloc[-1])]))
    assert len(set(task.groups)) == 79
    assert task.groups[0] == task.groups[len(frame) - 1]


def test_subject_column_of_an_image_table_becomes_the_group(tmp_path, rng):
    frame = make_visits(rng, 20)[["Kennung", "outcome"]]
    frame.insert(0, "file", [f"{row}.png" for row in frame.index])
    for name in frame.file:
        Image.fromarray(rng.integers(256, size=(4, 4), dtype=np.uint8)).save(tmp_path / name)
    frame.to_csv(path := tmp_path / "images.csv", index=False)
    assert is_same_partition(load_source(path).groups, frame.Kennung)
    frame.rename(columns={"Kennung": "patient"}).to_csv(path, index=False)
    assert load_source(path, group="none").groups is None


@pytest.mark.parametrize("name", ["admission_source_id", "ward_id"])
def test_category_code_is_nominal(rng, name):
    frame = make_noise(rng, 600)
    frame.insert(0, name, rng.integers(1, 31, 600))
    frame["outcome"] = rng.random(600) < np.where(frame[name] % 3, 0.2, 0.8)
    task = load_source(frame)
    assert task.groups is None
    assert (task.attributes[0].name, len(task.attributes[0].values)) == (name, 30)


def test_real_attributes_with_many_values_are_kept(rng):
    frame, cities = make_noise(rng, 3000), rng.zipf(1.3, 3000) % 400
    columns = {
        "Stadt": [f"S{city}" for city in cities],
        "Einwohner": rng.integers(10**6, size=400)[cities],
        "zip code": [f"Z{code}" for code in rng.integers(1200, size=3000)],
        "Preis": (np.exp(frame.f0) * 100).round(),
        "Jahr": np.sort(rng.integers(1950, 2020, 3000)),
        "Gewicht": rng.integers(10**6, size=3000),
    }
    frame = pd.DataFrame(columns).join(frame).assign(outcome=frame.f0 + rng.normal(size=400)[cities] > 0)
    task = load_source(frame)
    assert (task.groups, get_attribute_names(task)) == (None, [*columns, *FEATURES])


def test_integer_attribute_of_copied_rows_is_kept(rng):
    frame = make_noise(rng)
    frame.insert(0, "Betrag", rng.integers(10**5, size=200))
    assert get_attribute_names(load_source(copy_rows(frame, rng, "all"))) == ["Betrag", *FEATURES]


@pytest.mark.parametrize(
    ("mean_gap", "position", "is_shuffled"),
    [(1, 2, True), (2, 0, True), (2, 3, True), (10, 2, True), (500, 2, False)],
)
def test_row_index_is_excluded_whatever_its_name(rng, mean_gap, position, is_shuffled):
    frame = add_index(make_noise(rng), rng, mean_gap, "编号", position, start=40_000)
    frame = shuffle_rows(frame, rng) if is_shuffled else frame
    assert get_attribute_names(load_source(frame)) == FEATURES
    assert "编号" in get_attribute_names(load_source(frame, keep="编号"))


def test_index_is_excluded_if_saved_twice_or_copied_with_its_rows(rng):
    frame = add_index(make_noise(rng), rng, 2)
    frame.insert(1, "Zeile.1", frame.Zeile)
    assert get_attribute_names(load_source(shuffle_rows(frame, rng))) == FEATURES
    copied = copy_rows(frame, rng, "oversampled")
    task = load_source(copied)
    assert get_attribute_names(task) == FEATURES
    assert is_same_partition(task.groups, copied.index)


@pytest.mark.parametrize("name", ["Umsatz", "income", "Datum"])
def test_distinct_values_that_determine_the_class_are_kept(rng, name):
    values = {
        "Umsatz": np.exp(rng.normal(12, 1, 200)).round(),
        "income": rng.choice(80_000, 200, replace=False),
        "Datum": pd.date_range("2024-01-01", periods=200),
    }[name]
    frame = make_noise(rng).assign(outcome=np.argsort(np.argsort(values)) < 100)
    frame.insert(0, name, values)
    assert get_attribute_names(load_source(frame)) == [name, *FEATURES]


def add_column(rng, name, values, labels, position=2):
    frame = make_noise(rng, len(values)).assign(outcome=labels)
    frame.insert(position, name, values)
    return frame


@pytest.mark.parametrize("is_text", [True, False])
@pytest.mark.parametrize("subject_count", [15, 50])
def test_constant_labels_mark_subjects_with_many_shuffled_visits(rng, subject_count, is_text):
    subjects = rng.permutation(np.repeat(np.arange(subject_count), rng.integers(10, 60, subject_count)))
    values = [f"K{subject}" for subject in subjects] if is_text else subjects
    task = load_source(add_column(rng, "Tier", values, (rng.random(subject_count) < 0.5)[subjects]))
    assert is_same_partition(task.groups, subjects)


@pytest.mark.parametrize(("subject_count", "start", "max_gap"), [(40, 5000, 1), (300, 1, 1), (100, 1, 50)])
def test_subjects_numbered_class_by_class_become_groups(rng, subject_count, start, max_gap):
    subjects = rng.permutation(np.repeat(np.arange(subject_count), rng.integers(2, 9, subject_count)))
    numbers = start + np.cumsum(rng.integers(1, max_gap + 1, subject_count))
    task = load_source(add_column(rng, "Tier", numbers[subjects], subjects < subject_count / 2, position=4))
    assert is_same_partition(task.groups, subjects)


@pytest.mark.parametrize("subject_count", [16, 40, 100])
def test_cases_listed_before_controls_become_groups(rng, subject_count):
    subjects = np.repeat(np.arange(subject_count), rng.integers(3, 12, subject_count))
    task = load_source(add_column(rng, "mouse", subjects + 1, subjects < subject_count / 2, position=4))
    assert is_same_partition(task.groups, subjects)


@pytest.mark.parametrize("is_sorted", [True, False])
@pytest.mark.parametrize("name", ["sqft", "platelets", "glucose", "humidity", "rpm"])
def test_measurement_with_a_threshold_is_kept(rng, name, is_sorted):
    values = {
        "sqft": rng.integers(500, 4000, 200),
        "platelets": rng.normal(250_000, 60_000, 300).round(),
        "glucose": rng.integers(70, 200, 300),
        "humidity": rng.integers(15, 45, 1500),
        "rpm": rng.permutation(np.repeat(np.arange(500, 2000, 100), 10)),
    }[name]
    values = np.sort(values) if is_sorted else values
    task = load_source(add_column(rng, name, values, values > np.median(values), position=0))
    assert (task.groups, get_attribute_names(task)) == (None, [name, *FEATURES])


@pytest.mark.parametrize(("name", "value_count", "noise_rate"), [("Beruf", 80, 0.1), ("ward_id", 30, 0.02)])
def test_large_category_with_mixed_labels_is_kept_with_a_note(rng, name, value_count, noise_rate):
    codes = rng.integers(value_count, size=3000)
    labels = (codes % 3 == 0) ^ (rng.random(3000) < noise_rate)
    task = load_source(
        add_column(rng, name, codes if "id" in name else np.char.add("c", codes.astype(str)), labels)
    )
    assert (task.groups, len(task.attributes[2].values)) == (None, value_count)
    assert f"Rows with the same {name!r} are alike" in join_notes(task)


def test_category_that_shifts_all_measurements_is_kept(rng):
    codes = np.repeat(np.arange(22), 50)
    frame = add_column(rng, "Sorte", [f"c{code}" for code in codes], rng.random(1100) < rng.random(22)[codes])
    frame[FEATURES] += 1.5 * rng.normal(size=(22, 4))[codes]
    assert load_source(frame).groups is None


def test_kept_category_code_is_nominal_unless_groups_are_disabled(rng):
    frame = add_column(rng, "ward_id", rng.integers(30, size=600), rng.random(600) < 0.5)
    assert load_source(frame, keep="ward_id").attributes[2].is_nominal
    assert not load_source(frame, keep="ward_id", group="none").attributes[2].is_nominal


@pytest.mark.parametrize(("position", "start", "is_kept"), [(0, 0, False), (0, 40_000, True), (4, 0, True)])
def test_sparse_shuffled_index_is_excluded_or_noted(rng, position, start, is_kept):
    values = rng.choice(100_000, 200, replace=False)
    task = load_source(add_column(rng, "Zeile", start + values, values < 50_000, position))
    assert ("Zeile" in get_attribute_names(task)) == is_kept
    assert ("'Zeile' has almost unique integers that separate the classes" in join_notes(task)) == is_kept
