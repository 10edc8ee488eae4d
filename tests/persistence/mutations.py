"""Mutate each part of a model file, recompute its checksum, then load it and predict.

``test_mutated_models.py`` runs this script in a subprocess with numba's bounds checking enabled. The script
prints each mutation that raises anything but InputError, and exits with status 1 if there is one.
"""

import sys
from pathlib import Path

import numpy as np

from tests.persistence.estimator_fixtures import compute_outputs, load_inputs
from weka_ca.errors import InputError
from weka_ca.persistence.container import pack_container, read_container
from weka_ca.persistence.format import deserialize_model

NUMBA_BOUNDS_MESSAGE = "index is out of bounds"
RANDOM_INDEX_COUNT = 6


def mutate_array(array, rng):
    """Yield (label, mutated array) pairs with another shape, dtype or element."""
    yield "flattened", array.ravel()
    yield "with an extra axis", array[None]
    yield "as floats", array + 0.5
    for dtype in (np.int64, np.uint8, bool):
        yield f"as {dtype.__name__}", array.astype(dtype)
    yield "zeroed", np.zeros_like(array)
    for axis in range(array.ndim):
        yield f"empty along axis {axis}", array.take([], axis)
        yield f"shorter along axis {axis}", array.take(range(1, array.shape[axis]), axis)
        yield f"doubled along axis {axis}", np.concatenate([array, array], axis)
        yield f"reversed along axis {axis}", np.flip(array, axis)
    if array.size > 0 and array.dtype != bool:
        yield from mutate_elements(array, rng)


def mutate_elements(array, rng):
    limits = np.finfo(array.dtype) if array.dtype.kind == "f" else np.iinfo(array.dtype)
    extremes = [limits.min, limits.max, 0, *([np.nan, np.inf] if array.dtype.kind == "f" else [])]
    minus_one = np.array(-1).astype(array.dtype)[()]
    indices = {0, array.size - 1, *rng.integers(array.size, size=RANDOM_INDEX_COUNT).tolist()}
    for index in sorted(indices):
        boundaries = [array.flat[index] + 1, array.flat[index] - 1, array.max() + 1, array.max(), array.min()]
        for value in dict.fromkeys([*extremes, *boundaries, minus_one]):
            mutated = array.copy()
            mutated.flat[index] = value
            yield f"[{index}] = {value}", mutated


def mutate_description(description):
    """Yield (label, mutated description) pairs with other classes, parameters or attributes."""
    classes = description["classes"]
    for labels in (classes["labels"][:1], classes["labels"][:-1], [*classes["labels"], "elm"]):
        yield f"classes {labels}", description | {"classes": classes | {"labels": labels}}
    parameters = description["parameters"]
    for name in parameters:
        for value in (-1, 0, 1000, "other", None):
            yield f"{name} = {value}", description | {"parameters": parameters | {name: value}}
    attributes = description.get("attributes", [])
    for index, (name, _) in enumerate(attributes):
        for values in (None, [], ["clay"], [str(value) for value in range(300)]):
            mutated = [*attributes[:index], [name, values], *attributes[index + 1 :]]
            yield f"{name} with {values and len(values)} values", description | {"attributes": mutated}


def mutate_container(description, arrays):
    """Yield (label, description, arrays) for every mutation."""
    rng = np.random.default_rng(0)
    for name in sorted(arrays):
        yield f"{name} omitted", description, {key: arrays[key] for key in arrays.keys() - {name}}
        for label, mutated in mutate_array(arrays[name], rng):
            yield f"{name} {label}", description, arrays | {name: mutated}
    for label, mutated in mutate_description(description):
        yield label, mutated, arrays


def is_rejected(content, inputs):
    """Return True for an InputError, and False for outputs of the right shape. Raise anything else."""
    try:
        estimator = deserialize_model(content)
        outputs = compute_outputs(estimator, inputs)
    except InputError as error:
        if str(error.__cause__) == NUMBA_BOUNDS_MESSAGE:  # The decoder translates IndexError too.
            raise error.__cause__ from None
        return True
    assert outputs.shape == (len(inputs), len(estimator.get_output_names()))
    return False


def count_failures(path):
    inputs = load_inputs(path)
    if isinstance(inputs, list):
        inputs = inputs[:1]  # Images are slow, and each is predicted independently.
    failure_count, rejections = 0, []
    for label, description, arrays in mutate_container(*read_container(path)):
        try:
            rejections.append(is_rejected(pack_container(description, arrays), inputs))
        except Exception as error:
            failure_count += 1
            print(f"{path.stem}: {label}: {error!r}", flush=True)
    print(f"{path.stem}: {sum(rejections)} rejected, {rejections.count(False)} accepted", flush=True)
    assert any(rejections) and not all(rejections)
    return failure_count


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        sys.exit(sum(count_failures(Path(argument)) for argument in sys.argv[1:]) > 0)
