import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import Image

import weka_ca
from tests.data.leakage.tables import add_index, copy_rows, make_noise, make_visits, shuffle_rows
from tests.data.samples import join_notes, load_source
from weka_ca.data.sources import load_with_test_set
from weka_ca.evaluation.overlap import find_seen_rows
from weka_ca.evaluation.resampling import ResamplingConfig, make_splits
from weka_ca.learners.learner import Learner
from weka_ca.report.conclusions import build_conclusions
from weka_ca.report.overlap import build_overlap_tables

UNIT_COUNT = 300
MAX_CHANCE_SCORE = 0.62
"""About four standard errors above 0.5 for ``UNIT_COUNT`` independent labels."""
LEAKS = {
    "copies": lambda rng: copy_rows(make_noise(rng, UNIT_COUNT), rng, rng.choice(["all", "some", "random"])),
    "coarse copies": lambda rng: copy_rows(
        make_noise(rng, UNIT_COUNT, 6, 3), rng, rng.choice(["all", "random"])
    ),
    "oversampling": lambda rng: copy_rows(make_noise(rng, UNIT_COUNT, positive_rate=0.3), rng, "oversampled"),
    "subjects": lambda rng: make_visits(rng, UNIT_COUNT, rng.random() < 0.5, flip_rate=rng.choice([0, 0.1])),
    "subjects with unrelated visits": lambda rng: make_visits(rng, UNIT_COUNT, jitter=None),
    "near-copies": lambda rng: make_visits(rng, UNIT_COUNT, jitter=0.01).drop(columns="Kennung"),
    "index": lambda rng: add_index(make_noise(rng, UNIT_COUNT), rng, rng.choice([1, 3, 200]), start=5000),
}


def compute_balanced_accuracy(task):
    """Cross-validate a learner that memorises, with all attributes, so that selection hides no leak."""
    predicted = np.empty(len(task))
    for split in make_splits(task, ResamplingConfig(folds=3)):
        fitted = Learner("IBk", "none").fit(task, split.train)
        predicted[split.test] = fitted.predict_probabilities(task, split.test).probabilities.argmax(axis=1)
    return np.mean([np.mean(predicted[task.labels == label] == label) for label in (0, 1)])


@pytest.mark.parametrize("leak", LEAKS)
@settings(max_examples=4, phases=[Phase.generate])
@given(seed=st.integers(0, 10_000), is_shuffled=st.booleans())
def test_no_leak_lifts_a_default_score_above_chance(leak, seed, is_shuffled):
    rng = np.random.default_rng(seed)
    frame = LEAKS[leak](rng)
    assert (
        compute_balanced_accuracy(load_source(shuffle_rows(frame, rng) if is_shuffled else frame))
        < MAX_CHANCE_SCORE
    )


@pytest.mark.parametrize("leak", LEAKS)
def test_each_leak_lifts_the_score_without_detection(leak):
    frame = LEAKS[leak](np.random.default_rng(0))
    assert (
        compute_balanced_accuracy(load_source(frame, group="none", keep=frame.columns[0])) > MAX_CHANCE_SCORE
    )


def get_overlap_tables(comparison):
    (ranking,) = comparison.analysis.by_dataset.values()
    return build_overlap_tables(ranking, {result.classifier: result.classifier for result in ranking.ranked})


def test_supplied_test_set_is_also_scored_without_its_overlap(store):
    frame = make_noise(np.random.default_rng(0), 260)
    training, unseen = frame[:200], frame[200:]
    options = {"classifiers": "IBk", "select": "none", "jobs": 1}
    comparison = weka_ca.compare(training, test=pd.concat([training[:40], unseen]), out="both", **options)
    reference = weka_ca.compare(training, test=unseen, out="unseen", **options)
    expected = f"{100 * reference.folds.accuracy[0]:.2f}"
    (table,) = get_overlap_tables(comparison)
    assert table.header == ["Classifier", "All (100)", "Unseen (60)", "Seen (40)"]
    assert table.rows[0][2:] == [expected, "100.00"]
    conclusions = " ".join(build_conclusions(comparison.analysis))
    assert "40 of 100 test rows have the same values as a training row" in conclusions
    assert f"on the other 60, the accuracy is: IBk {expected}%" in conclusions
    assert table.caption in (comparison.folder / "report.html").read_text()
    assert get_overlap_tables(reference) == []


def test_natural_repeats_are_scored_apart_but_one_duplicate_is_not(store):
    frame = make_noise(np.random.default_rng(0), 300, 5, level_count=3)
    comparison = weka_ca.compare([frame, "iris"], "ZeroR", folds=3, repeats=2, select="none", jobs=1)
    labels = {"ZeroR": "ZeroR"}
    coarse, iris = (
        build_overlap_tables(ranking, labels) for ranking in comparison.analysis.by_dataset.values()
    )
    patterns, seen_count = list(frame.iloc[:, :5].itertuples(index=False)), 0
    for split in make_splits(load_source(frame), ResamplingConfig(folds=3, repeats=2)):
        training_patterns = {patterns[row] for row in split.train}
        seen_count += sum(patterns[row] in training_patterns for row in split.test)
    assert coarse[0].header[-1] == f"Seen ({round(seen_count / 2)})"
    assert iris == []


@pytest.mark.parametrize("has_column", [True, False])
def test_detected_subject_in_both_files_is_reported_and_not_refused(has_column):
    frame = make_visits(np.random.default_rng(0), is_text=False)
    training, test = (
        frame[:-60].drop(index=[0]),
        pd.concat([frame[:1], frame[-40:]]).astype({"Kennung": float}),
    )
    task, row_count = load_with_test_set(training, test if has_column else test.drop(columns="Kennung"))
    assert "grouped by column 'Kennung'" in join_notes(task)
    assert len(set(task.groups[:row_count])) == training.Kennung.nunique()
    assert find_seen_rows(task, np.arange(row_count, len(task))).tolist() == [has_column] + [False] * 40
    assert task.has_named_groups == has_column


def test_test_images_that_training_has_are_found(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(6, 8, 8, 3), dtype=np.uint8)
    for split, suffix, indices in (("train", "png", range(4)), ("test", "bmp", range(2, 6))):
        for index in indices:
            (directory := tmp_path / split / ("cat", "dog")[index % 2]).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels[index]).save(directory / f"{index}.{suffix}")
    task, _ = load_with_test_set(tmp_path / "train", tmp_path / "test")
    assert find_seen_rows(task, np.arange(4, 8)).tolist() == [True, False, True, False]


def find_seen_test_rows(training, test):
    task, row_count = load_with_test_set(training, test)
    return find_seen_rows(task, np.arange(row_count, len(task)))


@pytest.mark.parametrize(("name", "prefix"), [("patient_id", "P"), ("id", ""), ("Unnamed: 0", "")])
@pytest.mark.parametrize("is_sorted", [True, False])
def test_identifier_that_recurs_is_overlap_but_a_restarted_one_is_not(name, prefix, is_sorted):
    rng = np.random.default_rng(0)
    training, test = make_noise(rng, 300), make_noise(rng, 150)
    if is_sorted:
        training, test = training.sort_values("outcome"), test.sort_values("outcome")
    for frame in (training, test):
        frame.insert(0, name, [f"{prefix}{row}" for row in range(len(frame))])
    assert not find_seen_test_rows(training, test).any()
    second_visits = training.sample(100, random_state=0)
    second_visits.iloc[:, 1:5] = rng.normal(size=(100, 4))
    is_index_of_sorted_rows = is_sorted and name == "Unnamed: 0"
    assert find_seen_test_rows(training, second_visits).all() != is_index_of_sorted_rows


@pytest.mark.parametrize("has_clusters", [True, False])
def test_near_copies_in_a_test_set_are_overlap(has_clusters):
    rng = np.random.default_rng(0)
    training = make_visits(rng, jitter=0.01).drop(columns="Kennung") if has_clusters else make_noise(rng)
    near_copies, unrelated = training.sample(30, random_state=0), make_noise(rng, 100)
    near_copies.iloc[:, :4] += 0.005 * rng.normal(size=(30, 4))
    is_seen = find_seen_test_rows(training, pd.concat([near_copies, unrelated]))
    assert is_seen[:30].all()
    assert is_seen[30:].sum() <= 2
    assert not find_seen_test_rows(training, unrelated).any()
    notes = join_notes(load_with_test_set(training, unrelated)[0])
    assert ("one validation fold of the training set" in notes) == has_clusters
