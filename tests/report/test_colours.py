import re

from weka_ca.report.colours import assign_colours


def test_colours_are_distinct_and_stable_when_classifiers_are_appended():
    specs = ["SCA", *(f"IBk -K {k}" for k in range(60)), "J48"]
    colours = assign_colours(specs)
    assert len(set(colours.values())) == len(specs)
    assert all(re.fullmatch("#[0-9a-f]{6}", colour) for colour in colours.values())
    assert assign_colours(specs[:9]).items() <= colours.items()
    assert assign_colours(["J48"])["J48"] == colours["J48"]
