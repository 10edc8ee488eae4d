import pytest

from weka_ca.errors import InputError
from weka_ca.learners.spec import create_classifier, find_automata


def test_short_names_and_class_names_accept_options():
    assert create_classifier("SCA -threshold 20").getThreshold() == 20
    assert create_classifier("weka.classifiers.lazy.IBk -K 3").getKNN() == 3
    assert create_classifier("randomforest -I 7").getNumIterations() == 7
    assert create_classifier("Logistic").getClass().getName() == "weka.classifiers.functions.Logistic"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("Forest", "short names are SCA"),
        ("", "short names are SCA"),
        ("J48 -nonsense", "-nonsense"),
        ("SCA -treshold 20", "-treshold"),
        ("J48 -M many", "many"),
        ('J48 -M "2', "Quote"),
        ("weka.filters.AllFilter", "AllFilter"),
    ],
)
def test_an_invalid_spec_raises_a_one_line_error(spec, message):
    with pytest.raises(InputError, match=message) as caught:
        create_classifier(spec)
    assert "\n" not in str(caught.value)


def test_automata_are_found_inside_meta_classifiers():
    specs = ["J48", "sca -threshold 5", "Bagging -W weka.classifiers.ca.VotingCA"]
    assert find_automata(specs) == ["weka.classifiers.ca.SCA", "weka.classifiers.ca.VotingCA"]
