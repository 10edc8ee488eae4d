import pytest

from weka_ca.cli.main import build_parser
from weka_ca.cli.project import build_arguments
from weka_ca.errors import InputError


def parse_parameters(**parameters):
    pairs = [argument for key, value in parameters.items() for argument in (f"--{key}", value)]
    return build_parser().parse_args(build_arguments("compare", pairs))


def test_list_boolean_and_scalar_parameters_reach_the_command():
    arguments = parse_parameters(
        data="my table.csv; -odd.arff", classifiers="J48 -U;SCA", time_limit="5", resume="True"
    )
    assert arguments.data == ["my table.csv", "-odd.arff"]
    assert arguments.classifier == ["J48 -U", "SCA"]
    assert (arguments.time_limit, arguments.resume) == (5, True)


def test_empty_values_keep_the_defaults():
    assert parse_parameters(data="", classifiers="", target="", resume="false") == build_parser().parse_args(
        ["compare"]
    )


@pytest.mark.parametrize(
    ("parameters", "message"), [({"flods": "3"}, "--flods"), ({"resume": "maybe"}, "true or false")]
)
def test_an_invalid_parameter_is_rejected(parameters, message):
    with pytest.raises(InputError, match=message):
        parse_parameters(**parameters)
