"""Java and Python declare each estimator's options separately. These tests keep the two consistent."""

import re

import pytest
from jpype import JException, JString

from tests.bridge.schemes import DEEP_CA, HEAT_BOOST, SCA, create_scheme
from weka_ca import __version__
from weka_ca.bridge.jvm import load_java_class
from weka_ca.persistence.registry import CLASSIFIER_KINDS, IMAGE_FILTER, MODEL_KINDS

parametrize_kinds = pytest.mark.parametrize("kind", MODEL_KINDS.values(), ids=MODEL_KINDS)
WEKA_CONVENTION_DEFAULTS = {"random_state": 1, "n_jobs": 1}
JAVA_ONLY_OPTIONS = {"folder", "group"}


def iterate_options(weka_class):
    """Yield the ``OptionMetadata`` and default value of each option that maps to a Python parameter."""
    scheme = create_scheme(weka_class)
    for method in scheme.getClass().getMethods():
        metadata = method.getAnnotation(load_java_class("weka.core.OptionMetadata"))
        if metadata and metadata.commandLineParamName() not in JAVA_ONLY_OPTIONS:
            yield metadata, method.invoke(scheme)


def is_selected_tag(value):
    return isinstance(value, load_java_class("weka.core.SelectedTag"))


def make_non_default_arguments(metadata, default):
    if metadata.commandLineParamIsFlag():
        return []
    if is_selected_tag(default):
        return [next(tag.getReadable() for tag in default.getTags() if tag != default.getSelectedTag())]
    return ["age=1" if metadata.commandLineParamName() == "monotonic-cst" else "77"]


@parametrize_kinds
def test_java_defaults_equal_python_defaults(kind):
    expected = kind.import_estimator_class()().get_params(deep=False) | WEKA_CONVENTION_DEFAULTS
    assert dict(create_scheme(kind.weka_class).buildParameters()) == expected


@parametrize_kinds
def test_options_map_one_to_one_to_parameters(kind):
    defaults = dict(create_scheme(kind.weka_class).buildParameters())
    arguments_by_option = {"S": ["7"]} | {  # Classifiers inherit -S without OptionMetadata.
        metadata.commandLineParamName(): make_non_default_arguments(metadata, default)
        for metadata, default in iterate_options(kind.weka_class)
    }
    changed_names = []
    for option, arguments in arguments_by_option.items():
        parameters = dict(create_scheme(kind.weka_class, f"-{option}", *arguments).buildParameters())
        (changed_name,) = (name for name in defaults if parameters[name] != defaults[name])
        changed_names.append(changed_name)
    assert sorted(changed_names) == sorted(defaults)


@parametrize_kinds
def test_tooltips_state_actual_defaults(kind):
    for metadata, default in iterate_options(kind.weka_class):
        if metadata.commandLineParamIsFlag():
            continue
        documented = re.search(r"\(default:? (.+)\)", metadata.description())[1]
        if isinstance(default, int | float):
            assert float(documented) == default
        elif is_selected_tag(default):
            assert documented == default.getSelectedTag().getReadable()
        else:
            assert documented == default


@parametrize_kinds
def test_scheme_has_description_citation_and_revision(kind):
    scheme = create_scheme(kind.weka_class)
    assert len(scheme.globalInfo()) > 50
    if hasattr(scheme, "getTechnicalInformation"):
        assert str(scheme.getTechnicalInformation()) in scheme.globalInfo()
    assert scheme.getRevision() == __version__


def test_validate_options_accepts_defaults_and_rejects_out_of_range_value():
    for kind in CLASSIFIER_KINDS:
        create_scheme(kind.weka_class).validateOptions()
    with pytest.raises(JException, match=r"SCA: threshold .*200"):
        create_scheme(SCA, "-threshold", "200").validateOptions()


@pytest.mark.parametrize(
    ("weka_class", "options", "expected_message"),
    [
        (SCA, ["-threshold", "warm"], "-threshold must be a number, got 'warm'"),
        (SCA, ["-max-steps", "1.5"], "-max-steps must be an integer"),
        (SCA, ["-threshold"], "No value given for -threshold"),
        (DEEP_CA, ["-preset", "best"], r"one of \[default, pyramid, paper, reconstruction\]"),
        (IMAGE_FILTER.weka_class, ["-layers", "x"], "-layers must be an integer"),
    ],
)
def test_set_options_rejects_unparsable_value(weka_class, options, expected_message):
    with pytest.raises(JException, match=expected_message):
        create_scheme(weka_class, *options)


@pytest.mark.parametrize(
    "options",
    [("-preset", "pyramid"), ("-head", "ridge"), ("-rules", "fixed"), ("-class-weight", "balanced")],
)
def test_deepca_option_is_valid_and_survives_get_options(options):
    classifier = create_scheme(DEEP_CA, *options)
    classifier.validateOptions()
    assert " ".join(options) in " ".join(classifier.getOptions())
    assert classifier.buildParameters()[options[0][1:].replace("-", "_")] == options[1]


def test_get_options_omits_the_default_class_weight():
    assert "-class-weight" not in list(create_scheme(DEEP_CA, "-class-weight", "none").getOptions())


@pytest.mark.parametrize(
    ("option", "value", "default", "expected_parameter"),
    [
        ("-preset", "best", "default", "best"),
        ("-class-weight", "balanced", "none", "balanced"),
        ("-monotonic-cst", "age=+1, weight, kg = -1,x=y=0", "none", {"age": 1, "weight, kg": -1, "x=y": 0}),
    ],
)
def test_get_options_has_a_new_heatboost_option_unless_it_is_the_default(
    option, value, default, expected_parameter
):
    classifier = create_scheme(HEAT_BOOST, *create_scheme(HEAT_BOOST, option, value).getOptions())
    classifier.validateOptions()
    parameter = classifier.buildParameters()[option[1:].replace("-", "_")]
    assert (parameter if isinstance(parameter, str) else dict(parameter)) == expected_parameter
    assert option not in list(create_scheme(HEAT_BOOST, option, default).getOptions())


@pytest.mark.parametrize("value", ["age", "age=up", "age=1,debt", "age=1,age=-1", "age=2"])
def test_validate_options_rejects_invalid_monotonic_constraints(value):
    with pytest.raises(JException, match=r"monotonic.cst must"):
        create_scheme(HEAT_BOOST, "-monotonic-cst", value).validateOptions()


def test_set_options_resets_omitted_options():
    classifier = create_scheme(SCA, "-threshold", "20", "-discard-validation")
    classifier.setOptions(JString[:]([]))
    assert list(classifier.getOptions()) == list(create_scheme(SCA).getOptions())
