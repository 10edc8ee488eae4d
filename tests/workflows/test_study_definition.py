import pytest

from weka_ca import InputError
from weka_ca.evaluation.resampling import ResamplingConfig
from weka_ca.workflows.config import ComparisonConfig
from weka_ca.workflows.study.definition import read_study


def parse_study(directory, toml, **options):
    path = directory / "study.toml"
    path.write_text(toml)
    return read_study(str(path), **options)


def test_defaults_equal_those_of_compare(tmp_path):
    (part,) = parse_study(tmp_path, 'data = "iris"').parts
    assert ComparisonConfig(part.classifiers, part.resampling, part.select) == ComparisonConfig()


def test_grid_options_are_quoted_and_precede_the_base_classifiers_options(tmp_path):
    toml = """
    data = "iris"
    [[classifiers]]
    spec = "Bagging -W J48 -- -U"
    grid = { I = [5, 10], K = 'Kernel -E "2"' }
    """
    expected = tuple(rf'Bagging -W J48 -I {size} -K "Kernel -E \"2\"" -- -U' for size in (5, 10))
    assert parse_study(tmp_path, toml).main_part.classifiers == expected


def test_variant_inherits_the_keys_that_it_omits(tmp_path):
    toml = 'data = "iris"\nholdout = 0.2\nseed = 7\n[[variant]]\nname = "v"\nfolds = 3\nrepeats = 4'
    assert [part.resampling for part in parse_study(tmp_path, toml).parts] == [
        ResamplingConfig(holdout=0.2, seed=7),
        ResamplingConfig(folds=3, repeats=4, seed=7),
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"repeats": 9}, [9, 9]), ({"quick": True}, [1, 1]), ({"repeats": 9, "quick": True}, [9, 9])],
)
def test_options_override_the_repeats_of_every_part(tmp_path, options, expected):
    toml = 'data = "iris"\nrepeats = 2\n[[variant]]\nname = "v"\nrepeats = 4'
    assert [part.resampling.repeats for part in parse_study(tmp_path, toml, **options).parts] == expected


@pytest.mark.parametrize(
    ("toml", "expected_message"),
    [
        ("data = ", "not valid TOML"),
        ("", "requires the key 'data'"),
        ("data = []", "data in the study is empty"),
        ('data = "iris"\nrepeat = 3', "did you mean repeats"),
        ('data = "iris"\nfolds = "ten"', "folds in the study must be an integer, not 'ten'"),
        ('data = "iris"\nfolds = true', "must be an integer"),
        ('data = "iris"\nfolds = 1', "2 or more"),
        ('data = "iris"\nfolds = 3\nholdout = 0.2', "not both"),
        ('data = "iris"\nselect = "best"', "select must be"),
        ('data = [{ name = "x" }]', "one of the keys source, clusters and images"),
        ("data = [{ clusters = { rows = 10 } }]", "clusters requires the key 'attributes'"),
        ('data = "iris"\nclassifiers = [{ grid = {} }]', "requires the key 'spec'"),
        (
            f'data = "iris"\nclassifiers = [{{ spec = "J48", grid = {{ M = {[*range(501)]} }} }}]',
            "501 combinations; the maximum is 500",
        ),
        ('data = "iris"\nvariant = [{ name = "../up" }]', "may contain only letters"),
        ('data = "iris"\nvariant = [{ name = "Findings" }]', "is reserved"),
        ('data = "iris"\nvariant = [{ name = "a" }, { name = "A" }]', "used twice"),
    ],
    ids=lambda value: value[-30:],
)
def test_invalid_definition_error_names_the_file_and_the_cause(tmp_path, toml, expected_message):
    with pytest.raises(InputError, match=rf"study\.toml: .*{expected_message}"):
        parse_study(tmp_path, toml)


def test_unknown_name_error_lists_the_built_in_studies():
    with pytest.raises(InputError, match="sca-threshold, sca-uci"):
        read_study("sca")
