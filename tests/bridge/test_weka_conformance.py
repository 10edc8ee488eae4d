"""WEKA's conformance checks. They only print their results, so these tests parse the output."""

from contextlib import contextmanager

import pytest
from jpype import JString

from tests.bridge.schemes import TABLE_KINDS, create_scheme
from weka_ca.bridge.jvm import load_java_class
from weka_ca.persistence.registry import MODEL_KINDS

UNSUPPORTED_CAPABILITIES = (
    *("updateable", "multi-instance", "string predictors", "relational predictors"),
    *("(numeric class", "(date class", "(string class", "(relational class"),
)
REQUIRED_CHECKS = (
    "serialVersionUID",
    "uses instance weights",
    "100% missing class",
    "zero training",
    "alter",
)
# CheckClassifier generates random labels, so any classifier may score below ZeroR.
PASSING_RESULTS = ("yes", "warning: performs worse than ZeroR")


@contextmanager
def capture_java_output():
    system, buffer = load_java_class("java.lang.System"), load_java_class("java.io.ByteArrayOutputStream")()
    stdout, stderr, stream = system.out, system.err, load_java_class("java.io.PrintStream")(buffer, True)
    system.setOut(stream)
    system.setErr(stream)
    try:
        yield buffer
    finally:
        system.setOut(stdout)
        system.setErr(stderr)


def run_checks(checker):
    """Return a (check, result) pair for each output line of the form "check...result"."""
    with capture_java_output() as buffer:
        checker.doTests()
    output = str(buffer)
    assert "Exception" not in output
    return [line.rpartition("...")[::2] for line in output.splitlines() if "..." in line]


@pytest.mark.parametrize("kind", TABLE_KINDS, ids=lambda kind: kind.name)
def test_classifier_passes_check_classifier(kind):
    checker = load_java_class("weka.classifiers.CheckClassifier")()
    checker.setClassifier(create_scheme(kind.weka_class))
    results = [
        (check, result)
        for check, result in run_checks(checker)
        if not any(capability in check for capability in UNSUPPORTED_CAPABILITIES)
    ]
    assert [(check, result) for check, result in results if result not in PASSING_RESULTS] == []
    for required_check in REQUIRED_CHECKS:
        assert any(required_check in check for check, _ in results)


@pytest.mark.parametrize("kind", MODEL_KINDS.values(), ids=MODEL_KINDS)
def test_scheme_passes_check_option_handler(kind):
    checker = load_java_class("weka.core.CheckOptionHandler")()
    checker.setOptionHandler(create_scheme(kind.weka_class))
    checker.setUserOptions(JString[:](["-S", "5", "-num-slots", "2"]))
    results = run_checks(checker)
    assert len(results) >= 5 and {result for _, result in results} == {"yes"}
    assert checker.getSuccess()


@pytest.mark.parametrize("kind", MODEL_KINDS.values(), ids=MODEL_KINDS)
def test_scheme_passes_check_goe(kind):
    checker = load_java_class("weka.core.CheckGOE")()
    checker.setObject(create_scheme(kind.weka_class))
    assert run_checks(checker) == [("Global info", "yes"), ("Tool tips", "yes")]
