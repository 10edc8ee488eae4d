"""A seeded generator of Gaussian clusters, for studies and benchmarks."""

import numpy as np

from weka_ca.data.task import TableTask, Task
from weka_ca.errors import InputError
from weka_ca.schema import Array, Attribute

MAX_VALUES = 100_000_000
MAX_CLASSES = 1000
MAX_ATTRIBUTES = 1000
CANDIDATES_PER_CENTRE = 50


def generate_gaussian_clusters(
    name: str, rows: int, attributes: int, classes: int, spread: float, seed: int
) -> Task:
    """Generate one anisotropic, randomly rotated cluster per class. The parameters are the TOML keys.

    The centres lie in the unit cube. A cluster's standard deviation along each of its principal axes is
    uniform between ``spread / 2`` and ``spread``.

    >>> generate_gaussian_clusters("blobs", rows=100, attributes=2, classes=3, spread=0.1, seed=0).classes
    ('c1', 'c2', 'c3')
    """
    _validate_parameters(name, rows, attributes, classes, spread, seed)
    rng = np.random.default_rng(seed)
    centres = _sample_centres(rng, classes, attributes)
    class_weights = rng.uniform(0.8, 1.2, classes)
    class_sizes = 1 + rng.multinomial(rows - classes, class_weights / class_weights.sum())
    clusters = []
    for centre, size in zip(centres, class_sizes, strict=True):
        rotation, _ = np.linalg.qr(rng.normal(size=(attributes, attributes)))
        standard_deviations = rng.uniform(spread / 2, spread, attributes)
        clusters.append(centre + rng.normal(0, standard_deviations, (size, attributes)) @ rotation)
    order = rng.permutation(rows)
    return TableTask(
        name=name,
        source=f"Gaussian clusters, spread {spread:g}, seed {seed}",
        attributes=tuple(Attribute(f"x{column + 1}") for column in range(attributes)),
        values=np.concatenate(clusters).round(9)[order],  # Rounding makes the digest independent of the BLAS.
        target=Attribute("cluster", tuple(f"c{label + 1}" for label in range(classes))),
        labels=np.repeat(np.arange(classes, dtype=np.int32), class_sizes)[order],
        rows=np.arange(rows),
    )


def _validate_parameters(
    name: str, rows: int, attributes: int, classes: int, spread: float, seed: int
) -> None:
    for parameter, value, is_valid, requirement in (
        ("classes", classes, 2 <= classes <= MAX_CLASSES, f"from 2 to {MAX_CLASSES}"),
        ("rows", rows, rows >= classes, f"at least the number of classes, {classes}"),
        ("attributes", attributes, 1 <= attributes <= MAX_ATTRIBUTES, f"from 1 to {MAX_ATTRIBUTES}"),
        ("spread", spread, spread > 0, "above 0"),
        ("seed", seed, seed >= 0, "0 or more"),
        ("rows × attributes", rows * attributes, rows * attributes <= MAX_VALUES, f"at most {MAX_VALUES:,}"),
    ):
        if not is_valid:
            raise InputError(f"{name}: {parameter} must be {requirement}, not {value:,}")


def _sample_centres(rng: np.random.Generator, centre_count: int, dimension_count: int) -> Array:
    """Best-candidate sampling: each centre is the candidate farthest from all earlier centres."""
    centres = rng.random((1, dimension_count))
    while len(centres) < centre_count:
        candidates = rng.random((CANDIDATES_PER_CENTRE, dimension_count))
        min_distances = [np.linalg.norm(centres - candidate, axis=1).min() for candidate in candidates]
        centres = np.vstack([centres, candidates[np.argmax(min_distances)]])
    return centres
