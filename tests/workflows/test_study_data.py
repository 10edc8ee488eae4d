import json
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from tests.workflows.study_data import write_breakhis, write_uci
from weka_ca import InputError
from weka_ca.workflows.study.clusters import generate_gaussian_clusters
from weka_ca.workflows.study.data import load_study_tasks
from weka_ca.workflows.study.definition import read_study


def load_part(study_name, data_directory, part_index=0):
    study = read_study(study_name)
    return load_study_tasks(study, study.parts[part_index], data_directory)


def test_openml_sources_are_downloaded_without_a_data_directory(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        server_url = f"http://127.0.0.1:{server.server_port}"
        api_directory = write_uci(tmp_path) / "api/v1/json/data"
        api_directory.mkdir(parents=True)
        for dataset in read_study("sca-uci").datasets:
            description = {"name": "remote name", "url": f"{server_url}/{dataset.name}.arff"}
            response_path = api_directory / dataset.source.removeprefix("openml:")
            response_path.write_text(json.dumps({"data_set_description": description}))
        monkeypatch.setenv("WEKA_CA_OPENML_URL", server_url)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            downloaded_tasks = load_part("sca-uci", None).tasks
        finally:
            server.shutdown()
    expected = [(task.name, task.digest) for task in load_part("sca-uci", tmp_path).tasks]
    assert [(task.name, task.digest) for task in downloaded_tasks] == expected


def test_table_is_found_by_its_alias(tmp_path):
    (write_uci(tmp_path) / "pima.arff").rename(tmp_path / "Diabetes.arff")
    assert load_part("sca-uci", tmp_path).tasks[6].name == "pima"


def test_missing_table_error_lists_its_aliases(tmp_path):
    (write_uci(tmp_path) / "pima.arff").unlink()
    with pytest.raises(InputError, match="no table named pima or diabetes"):
        load_part("sca-uci", tmp_path)


def test_table_with_the_wrong_shape_is_rejected(tmp_path):
    shutil.copy(write_uci(tmp_path) / "iris.arff", tmp_path / "glass.arff")
    with pytest.raises(InputError, match="150 rows and 4 attributes, but glass should have 214 and 9"):
        load_part("sca-uci", tmp_path)


def test_australian_without_decimal_points_is_rejected(tmp_path):
    path = write_uci(tmp_path) / "australian.arff"
    path.write_text(path.read_text().replace(".", ""))
    with pytest.raises(InputError, match="decimal points"):
        load_part("sca-uci", tmp_path)


def test_breakhis_is_deduplicated_and_partitioned_by_magnification(tmp_path):
    write_breakhis(tmp_path / "all", {40: 10, 100: 12, 200: 9})
    write_breakhis(tmp_path / "copies", {100: 4})
    tasks, skip_messages = load_part("deepca-breakhis", tmp_path)
    sizes = [(task.name, len(task), len(set(task.groups))) for task in tasks]
    assert sizes == [("40X", 20, 10), ("100X", 24, 12)]
    assert skip_messages == ["200X was skipped: it has 9 benign images, and the minimum is 10."]
    by_image_tasks = load_part("deepca-breakhis", tmp_path, part_index=1).tasks
    assert [task.groups for task in by_image_tasks] == [None, None]


def test_missing_images_error_includes_the_download_instructions():
    with pytest.raises(InputError, match=r"requires --data.*web\.inf\.ufpr\.br"):
        load_part("deepca-sensitivity", None)


def test_clusters_depend_only_on_the_seed():
    first, repeated, reseeded = (generate_gaussian_clusters("", 300, 3, 4, 0.05, seed) for seed in (1, 1, 2))
    assert first.digest == repeated.digest != reseeded.digest


def test_cluster_standard_deviations_are_bounded_by_spread():
    task = generate_gaussian_clusters("", rows=3000, attributes=3, classes=4, spread=0.05, seed=1)
    for label in range(4):
        standard_deviations = np.sqrt(np.linalg.eigvalsh(np.cov(task.values[task.labels == label].T)))
        assert 0.022 < standard_deviations.min() <= standard_deviations.max() < 0.055


@pytest.mark.parametrize(
    ("parameter", "value"), [("rows", 2), ("attributes", 0), ("classes", 1), ("spread", 0), ("seed", -1)]
)
def test_invalid_cluster_parameter_is_named_with_its_value(parameter, value):
    parameters = {"rows": 30, "attributes": 2, "classes": 3, "spread": 0.1, "seed": 0, parameter: value}
    with pytest.raises(InputError, match=f"blobs: {parameter} must be .*, not {value}$"):
        generate_gaussian_clusters("blobs", **parameters)
