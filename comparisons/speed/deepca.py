"""DeepCA's speed against PFTAS and scipy.ndimage, and its time and memory on a fold of BreaKHis's size."""

import time
from functools import partial
from pathlib import Path

import numpy as np
from mahotas.features import pftas
from PIL import Image
from scipy import ndimage
from threadpoolctl import threadpool_limits

from comparisons.speed.measurement import (
    Measurement,
    call_in_subprocess,
    measure_min_seconds,
    read_peak_megabytes,
)
from weka_ca import DeepCAClassifier
from weka_ca.data.images import read_image_folder
from weka_ca.deepca.image_io import read_image, read_resized_planes
from weka_ca.deepca.layers import apply_layer

HALF_SIZE = (350, 230)
N_FULL_SIZE_IMAGES = 200
N_HALF_SIZE_IMAGES = 50
N_TILES = 100_000
TILE_SIDE = 96


def measure_cpu_milliseconds(function, rounds=3):
    return 1000 * measure_min_seconds(function, rounds, time.process_time)


def benchmark_layer(images):
    patches = np.array([image.transpose(2, 0, 1)[:, :64, :64] for image in images], np.float32)
    rule, kernel = 383, np.array([[[[1, 0, 1], [1, 1, 1], [1, 1, 1]]]], np.float32) / 8

    def apply_scipy_layer():
        convolved = ndimage.correlate(patches, kernel, mode="nearest")
        return ndimage.maximum_filter(convolved, (1, 1, 3, 3), mode="nearest")

    np.testing.assert_allclose(apply_layer(patches, rule), apply_scipy_layer(), atol=1e-3)
    deepca_ms = measure_cpu_milliseconds(partial(apply_layer, patches, rule), rounds=9)
    scipy_ms = measure_cpu_milliseconds(apply_scipy_layer, rounds=9)
    yield Measurement(
        f"One layer on {len(patches)} patches", "CPU ms", deepca_ms, "scipy.ndimage", scipy_ms, 0.1
    )


def compute_pftas(images):
    return [pftas(np.array(read_image(image))) for image in images]


def benchmark_prediction(paths, labels):
    arrays = [np.array(read_image(path)) for path in paths]
    model = DeepCAClassifier().fit(arrays, labels)
    height, width, _ = arrays[0].shape
    for source_type, images in (("array", arrays), ("PNG file", paths)):
        deepca_ms = measure_cpu_milliseconds(partial(model.predict_proba, images)) / len(images)
        pftas_ms = measure_cpu_milliseconds(partial(compute_pftas, images), rounds=1) / len(images)
        yield Measurement(
            f"Classify one {width}x{height} {source_type}", "CPU ms", deepca_ms, "PFTAS", pftas_ms, 0.25
        )


def measure_fold(paths, labels, groups, parameters):
    """Return the seconds and the peak megabytes of one fold of ten. It must run in a fresh process."""
    start_time, n_train = time.perf_counter(), len(paths) * 9 // 10
    model = DeepCAClassifier(n_jobs=2, **parameters).fit(paths[:n_train], labels[:n_train], groups[:n_train])
    model.predict_proba(paths[n_train:])
    return time.perf_counter() - start_time, read_peak_megabytes()


def measure_tile_fit(tile_paths, labels, groups):
    """Like ``measure_fold``, for a fit to the files of ``tile_paths`` repeated to ``N_TILES``."""
    start_time, indices = time.perf_counter(), np.arange(N_TILES) % len(tile_paths)
    DeepCAClassifier(n_jobs=2).fit([tile_paths[index] for index in indices], labels[indices], groups[indices])
    return time.perf_counter() - start_time, read_peak_megabytes()


def benchmark_folds(paths, tile_paths, labels, groups):
    def run_fold(n_images, **parameters):
        indices = np.arange(n_images) % len(paths)
        fold_paths = [paths[index] for index in indices]
        return call_in_subprocess(measure_fold, fold_paths, labels[indices], groups[indices], parameters)

    seconds, megabytes = run_fold(2000)
    workload = "A fold of 2,000 700x460 files on two threads"
    yield Measurement(workload, "s", seconds, target=120)
    yield Measurement(workload, "peak MB", megabytes, target=2000)
    seconds, megabytes = call_in_subprocess(measure_tile_fit, tile_paths, labels, groups)
    workload = f"Training on {N_TILES:,} files of {TILE_SIDE}x{TILE_SIDE} on two threads"
    yield Measurement(workload, "s", seconds)
    yield Measurement(workload, "peak MB", megabytes, target=4000)
    run_fold(10, preset="reconstruction", epochs=1)  # Keeps compilation out of the next peak.
    _, baseline_megabytes = run_fold(40, preset="reconstruction", epochs=1, patches=50)
    _, megabytes = run_fold(40, preset="reconstruction", epochs=1, patches=500)
    yield Measurement(
        "40 files with 500 patches per image", "peak MB", megabytes, "50 patches", baseline_megabytes
    )


def write_benchmark_images(sources):
    """Write the images at half of BreaKHis's size, tiled to its full size, and cropped. Return the paths."""
    half_size_paths, full_size_paths, tile_paths = [], [], []
    for index, source in enumerate(sources):
        pixels = read_resized_planes(source, HALF_SIZE).transpose(1, 2, 0)
        full_size_paths.append(Path(f"full{index}.png").absolute())
        Image.fromarray(np.tile(pixels, (2, 2, 1))).save(full_size_paths[-1], compress_level=1)
        tile_paths.append(Path(f"tile{index}.png").absolute())
        Image.fromarray(pixels[:TILE_SIDE, :TILE_SIDE]).save(tile_paths[-1])
        if index < N_HALF_SIZE_IMAGES:
            half_size_paths.append(Path(f"half{index}.png").absolute())
            Image.fromarray(pixels).save(half_size_paths[-1])
    return half_size_paths, full_size_paths, tile_paths


def run_benchmark(image_directory):
    task = read_image_folder(image_directory)
    indices = np.random.default_rng(0).permutation(len(task))[:N_FULL_SIZE_IMAGES]
    labels, groups = task.labels[indices], task.groups[indices]
    half_size_paths, full_size_paths, tile_paths = write_benchmark_images(
        [task.images[index] for index in indices]
    )
    yield from benchmark_folds(full_size_paths, tile_paths, labels, groups)
    with threadpool_limits(1):
        yield from benchmark_layer([np.array(read_image(path)) for path in half_size_paths])
        yield from benchmark_prediction(half_size_paths, labels[:N_HALF_SIZE_IMAGES])
        yield from benchmark_prediction(full_size_paths[:10], labels[:10])
