from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image, PngImagePlugin

from tests.data.leakage.tables import copy_rows, is_same_partition, make_noise, make_visits
from tests.data.samples import join_notes, load_source
from weka_ca.data.leakage import image_hashes
from weka_ca.data.sources import load_tasks
from weka_ca.data.summary import summarise_task

METHODS = ("all", "some", "random", "oversampled")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("method", METHODS)
def test_copies_are_grouped_despite_missing_values_and_identifiers(rng, method):
    frame = make_noise(rng)
    frame.loc[::3, "f0"] = np.nan
    frame = copy_rows(frame, rng, method)
    frame.insert(0, "id", np.arange(len(frame)))
    task = load_source(frame)
    assert is_same_partition(task.groups, frame.index)
    assert f"Found {len(frame) - 200} copies" in join_notes(task)
    assert summarise_task(task)["groups"] == {"count": 200, "origin": "copies", "columns": []}
    assert not task.has_named_groups


@pytest.mark.parametrize("method", METHODS)
def test_copies_are_grouped_where_every_pattern_has_a_neighbour(rng, method):
    frame = copy_rows(make_noise(rng, 300, 5, level_count=3), rng, method)
    assert is_same_partition(load_source(frame).groups, list(frame.iloc[:, :5].itertuples(index=False)))


def test_multiplicities_expose_copies_in_coarse_data_with_predictable_labels(rng):
    frame = make_noise(rng, 300, 5, level_count=3)
    frame["outcome"] = frame.f0 > 0
    assert load_source(frame).groups is None
    assert load_source(pd.concat([frame, frame])).groups is not None


def test_one_copy_among_continuous_rows_is_grouped(rng):
    assert len(set(load_source(make_noise(rng).iloc[[*range(200), 7]]).groups)) == 200


@pytest.mark.parametrize(("attribute_count", "level_count"), [(1, 300), (3, 4), (6, 3), (10, 2), (5, 8)])
@pytest.mark.parametrize("is_parity", [False, True])
def test_natural_repeats_are_not_grouped(rng, attribute_count, level_count, is_parity):
    frame = make_noise(rng, 1000, attribute_count, level_count)
    if is_parity:
        frame["outcome"] = frame.iloc[:, :-1].sum(axis=1) % 2
    task = load_source(frame)
    assert task.groups is None
    assert "natural in coarse data" in join_notes(task)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_built_in_dataset_has_no_groups_and_no_notes(name):
    task = load_source(name)
    assert (task.groups, task.notes) == (None, ())


def test_group_none_disables_detection_unless_it_names_a_column(rng):
    frame = copy_rows(make_noise(rng), rng, "all")
    task = load_source(frame, group="none")
    assert (task.groups, task.notes) == (None, ())
    assert task.digest == replace(load_source(frame), groups=None).digest
    assert load_tasks([task])[0].groups is None
    assert len(set(load_source(frame.assign(none=frame.index % 7), group="none").groups)) == 7


def test_copies_merge_given_groups_only_where_they_connect_them(rng):
    frame = make_noise(rng).assign(site=np.arange(200) % 20)
    within = load_source(frame.iloc[[*range(200), 0, 1]], group="site")
    assert within.groups.tolist() == [str(row % 20) for row in (*range(200), 0, 1)]
    across = load_source(pd.concat([frame, frame[:2].assign(site=[1, 2])]), group="site")
    assert len(set(across.groups)) == 18
    assert len(set(across.groups[:3])) == 1


def test_near_copies_without_an_identifier_are_grouped(rng):
    frame = make_visits(rng, jitter=0.02)
    task = load_source(frame.drop(columns="Kennung"))
    assert is_same_partition(task.groups, frame.Kennung)
    assert "80 clusters of near-copies" in join_notes(task)


def test_well_separated_classes_are_not_near_copies(rng):
    frame = make_visits(rng, subject_count=25, jitter=0.02)
    assert load_source(frame.drop(columns="outcome"), target="Kennung").groups is None


@pytest.mark.parametrize(("max_decoded_bytes", "expected_group_count"), [(2**20, 6), (0, 8)])
def test_identical_images_are_grouped(tmp_path, rng, monkeypatch, max_decoded_bytes, expected_group_count):
    monkeypatch.setattr(image_hashes, "MAX_DECODED_BYTES", max_decoded_bytes)
    for label in ("cat", "dog"):
        (tmp_path / label).mkdir()
        for index in range(3):
            image = Image.fromarray(rng.integers(256, size=(8, 8, 3), dtype=np.uint8))
            image.save(tmp_path / label / f"{index}.png")
    (metadata := PngImagePlugin.PngInfo()).add_text("Comment", "a copy")
    image.save(tmp_path / "dog" / "same bytes.png")
    image.save(tmp_path / "dog" / "other metadata.png", pnginfo=metadata)
    image.save(tmp_path / "cat" / "other format.bmp")
    assert len(set(load_source(tmp_path).groups)) == expected_group_count
    assert load_source(tmp_path, group="none").groups is None


def test_dark_16_bit_images_are_distinct(tmp_path, rng):
    paths = [tmp_path / f"{index}.tif" for index in range(3)]
    for path in paths:
        Image.fromarray(rng.integers(100, size=(8, 8), dtype=np.uint16)).save(path)
    assert len(set(image_hashes.hash_images(paths))) == 3


@pytest.mark.parametrize("is_timestamp", [True, False])
@pytest.mark.parametrize(("method", "level_count"), [("some", None), ("oversampled", None), ("all", 30)])
def test_copies_with_a_new_reference_are_grouped(rng, method, level_count, is_timestamp):
    frame = copy_rows(make_noise(rng, level_count=level_count), rng, method)
    numbers = rng.integers(10**8, 10**9, len(frame))
    frame.insert(0, "ref", pd.to_datetime(numbers, unit="s") if is_timestamp else numbers)
    task = load_source(frame)
    assert is_same_partition(task.groups, frame.index)
    assert "copies of other rows, apart from 'ref'" in join_notes(task)


def test_coarse_rows_with_one_unique_measurement_are_not_copies(rng):
    frame = make_noise(rng, 1000, 5, level_count=3)
    frame.insert(0, "Umsatz", rng.integers(10**7, size=1000))
    assert load_source(frame.assign(outcome=frame.f0 > 0)).groups is None


def test_near_copies_are_grouped_despite_missing_values_and_an_unrelated_keep(rng):
    frame = make_visits(rng, jitter=0.01)
    for index in range(4):
        frame.loc[index::50, f"f{index}"] = np.nan
    assert is_same_partition(load_source(frame.drop(columns="Kennung"), keep="f0").groups, frame.Kennung)
