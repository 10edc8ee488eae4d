"""Run the examples in the source's docstrings."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import weka_ca

PACKAGE_DIRECTORY = Path(weka_ca.__file__).parent
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("module_name", MODULES_WITH_EXAMPLES)
def test_docstring_examples_give_the_output_shown(store, module_name):
    results = doctest.testmod(import_module(module_name))
    assert results.attempted > 0
    assert results.failed == 0
