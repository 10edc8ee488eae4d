from dataclasses import replace

import numpy as np

from tests.deepca import reference
from tests.synthetic_images import generate_colour_classes
from weka_ca import DeepCAFeatures
from weka_ca.deepca.automata.pyramid import SYMMETRIC_RULES
from weka_ca.deepca.automata.rule_search import select_rules_by_scatter, select_rules_by_sum
from weka_ca.deepca.layers import apply_layer


def test_symmetric_rules_are_all_point_symmetric_kernels_with_the_centre_cell():
    kernels = enumerate(map(reference.make_kernel, range(512)))
    expected = [rule for rule, kernel in kernels if kernel[1, 1] and (kernel == kernel[::-1, ::-1]).all()]
    assert sorted(SYMMETRIC_RULES) == expected


def test_sum_criterion_always_selects_rule_511():
    patches = np.random.default_rng(0).uniform(0, 255, (4, 3, 8, 8)).astype(np.float32)
    patches[:, 2] = 0  # All rules tie on this channel.
    sums = [
        sum(reference.apply_layer(patch[0], rule, as_published=True).sum() for patch in patches)
        for rule in range(512)
    ]
    assert np.argmax(sums) == 511
    assert select_rules_by_sum(patches).tolist() == [511, 511, 511]


def test_scatter_criterion_matches_exhaustive_search():
    rng = np.random.default_rng(1)
    labels, weights = np.arange(9) % 3, rng.uniform(0.5, 2, 9)
    patches = rng.normal(100, 5, (9, 3, 6, 7)).cumsum(axis=3) / 4 + rng.normal(0, 9, (3, 3, 6, 7))[labels]
    expected = [
        max(range(1, 512), key=lambda rule: reference.compute_scatter_ratio(planes, labels, weights, rule))
        for planes in patches.swapaxes(0, 1)
    ]
    assert select_rules_by_scatter(patches.astype(np.float32), labels, weights).tolist() == expected


def test_patch_automaton_takes_the_maximum_over_all_rule_vectors():
    automaton = DeepCAFeatures("paper", patches=1, layers=1).fit(*generate_colour_classes(1)).automaton_
    automaton = replace(automaton, rules=np.array([[[35] * 3], [[137] * 3]]))
    patches = np.random.default_rng(0).uniform(0, 255, (1, 3, 64, 64))
    branch_outputs = [apply_layer(patches, rule, as_published=True) for rule in (35, 137)]
    np.testing.assert_array_equal(automaton.compute_last_maps(patches), np.maximum(*branch_outputs))
