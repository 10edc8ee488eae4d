import numpy as np
import pytest

from tests.evaluation.synthetic import make_imbalanced_task, make_stub_task
from weka_ca.errors import InputError
from weka_ca.evaluation.metric_choice import find_rarer_class, resolve_metric_choice


def resolve_choice(task, name="auto", positive_class=None, **options):
    return resolve_metric_choice([task], name, positive_class, **options).get_choice(task.name)


@pytest.mark.parametrize(
    ("class_sizes", "name", "positive_class", "expected"),
    [
        ((79, 21), "auto", None, "accuracy"),
        ((80, 20), "auto", None, "auc"),
        ((5, 90, 5), "auto", None, "auc"),
        ((50, 50), "auto", "bad", "accuracy"),
        ((95, 5), "accuracy", None, "accuracy"),
        ((60, 40), "f1", None, "f1"),
        ((60, 40), "f1", "good", "positive_f1"),
        ((95, 5), "recall", None, "positive_recall"),
        ((90, 5, 5), "recall", None, "recall"),
        ((40, 30, 30), "precision", "worse", "positive_precision"),
    ],
)
def test_metric_depends_on_imbalance_and_positive_class(class_sizes, name, positive_class, expected):
    assert resolve_choice(make_imbalanced_task(class_sizes), name, positive_class).metric.name == expected


def test_imbalance_and_rarer_class_are_by_weight():
    choice = resolve_choice(make_imbalanced_task((60, 40), weights=np.repeat([0.1, 0.6], (60, 40))))
    assert (choice.metric.name, choice.positive_label, choice.population) == ("auc", "good", "rows by weight")


@pytest.mark.parametrize(
    ("train_sizes", "test_sizes", "expected"),
    [((100, 100), (19, 1), "auc"), ((190, 10), (10, 10), "accuracy"), ((190, 10), (20, 0), "accuracy")],
)
def test_only_the_rows_of_a_supplied_test_set_count(train_sizes, test_sizes, expected):
    task = make_imbalanced_task(train_sizes).append_rows(make_imbalanced_task(test_sizes))
    assert resolve_choice(task, n_train=sum(train_sizes)).metric.name == expected


def test_a_declared_class_without_rows_is_never_positive():
    task = make_imbalanced_task((0, 20, 180))
    assert find_rarer_class(task) == 1
    with pytest.raises(InputError, match="'good' is not a class: table has 'bad', 'worse'"):
        resolve_choice(task, positive_class="good")


@pytest.mark.parametrize(
    ("classes", "text", "expected"),
    [(("0", "1"), "1.0", "1"), (("TRUE", "FALSE"), "True", "TRUE"), (("yes", "Yes"), "Yes", "Yes")],
)
def test_positive_class_matches_an_unambiguous_spelling(classes, text, expected):
    assert resolve_choice(make_stub_task(classes=classes), positive_class=text).positive_label == expected


def test_positive_class_applies_to_the_datasets_that_have_it(caplog):
    tasks = [make_imbalanced_task((60, 40)), make_stub_task("binary"), make_stub_task("three", classes="abc")]
    choices = resolve_metric_choice(tasks, "average_precision", "good").by_dataset.values()
    assert [choice.positive_label for choice in choices] == ["good", "yes", None]
    assert [choice.metric.noun for choice in choices][1:] == [
        "average precision",
        "weighted average precision",
    ]
    assert "binary: There is no class 'good'" in caplog.text


def test_a_metric_of_the_positive_class_needs_one():
    with pytest.raises(InputError, match="use --positive-class with one of 'a', 'b', 'c'"):
        resolve_choice(make_stub_task(classes="abc"), "positive_f1")
