"""WEKA's real GUI on a virtual display, and the files that the Explorer is given."""

import json
import re
import sys

import numpy as np
import psutil
import pytest

from tests.bridge.processes import build_environment, run_command, wait_for_exit
from tests.bridge.synthetic import make_blob_instances, write_blobs_arff
from tests.harness import COMMAND, start_process, wait_until
from tests.synthetic_images import save_image
from weka_ca.bridge.instances import read_instances
from weka_ca.bridge.jvm import load_java_class
from weka_ca.persistence.registry import CLASSIFIER_KINDS
from weka_ca.workflows.gui import prepare_file_for_weka


@pytest.fixture(scope="module")
def display(program):
    command = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1400x720x24", "-wr", "-nolisten", "tcp"]
    # -r disables auto-repeat, which duplicates a character if the release of its key is delayed.
    with start_process(*command, "-noreset", "-r") as server:
        yield f":{server.stdout.readline().strip()}"


def load_prepared_file(source, output_directory):
    path = prepare_file_for_weka(str(source), output_directory, lambda *_: None)
    return read_instances(load_java_class("weka.core.converters.ConverterUtils$DataSource").read(str(path)))


def test_explorer_configures_runs_stops_and_reruns_automata(tmp_path, display):
    weka_home = tmp_path / "wekafiles"
    driver = [sys.executable, "-m", "tests.bridge.explorer_driver", write_blobs_arff(tmp_path), tmp_path]
    result = run_command(*driver, DISPLAY=display, WEKA_HOME=weka_home)
    assert result.returncode == 0, f"{result.stderr}\nThe screenshots are in {tmp_path}"
    observed = json.loads(result.stdout.splitlines()[-1])
    assert sorted(observed["classifiers"]) == sorted(kind.name for kind in CLASSIFIER_KINDS)
    assert "DeepCAFeatures" in observed["filters"]
    assert "temperature" in observed["tooltips"]["threshold"]
    assert "A Cellular Automata based Classification Algorithm" in observed["help"]
    assert "-threshold 20" in observed["first_output"]
    assert "ca.VotingCA" in observed["output_after_stop"]
    for output in (observed["first_output"], observed["output_after_stop"]):
        assert int(re.search(r"Correctly Classified Instances +(\d+)", output)[1]) >= 85
    assert not weka_home.exists()


@pytest.mark.parametrize(
    ("arguments", "title"),
    [(["explorer", "blobs.arff"], "Weka Explorer"), (["experimenter"], "Weka Experiment")],
    ids=["explorer", "experimenter"],
)
def test_command_opens_window_and_terminates_jvm_on_sigterm(tmp_path, display, program, arguments, title):
    write_blobs_arff(tmp_path)

    def is_window_visible():
        search = [program("xdotool"), "search", "--onlyvisible", "--name", title]
        return run_command(*search, DISPLAY=display).returncode == 0

    with start_process(*COMMAND, *arguments, cwd=tmp_path, env=build_environment(DISPLAY=display)) as process:
        wait_until(lambda: process.poll() is not None or is_window_visible())
        assert process.poll() is None, process.stderr.read()
        descendants = psutil.Process(process.pid).children(recursive=True)
    assert descendants
    wait_for_exit(*descendants)


def test_csv_conversion_keeps_quotes_precision_and_nominal_labels(tmp_path):
    source = tmp_path / "people.csv"
    source.write_text("surname,dose,ill\n" + "O'Brien,0.000000123,0\nSão,2,1\n" * 10, "utf-8")
    data = load_prepared_file(source, tmp_path)
    assert [attribute.values for attribute in data.attributes] == [("O'Brien", "São"), None, ("0", "1")]
    assert (data.name, data.values[0].tolist()) == ("people", [0, 1.23e-7, 0])


def test_image_directory_conversion_stores_absolute_paths(tmp_path, monkeypatch):
    paths = [tmp_path / "slides" / label / f"{index}.png" for label in "ab" for index in range(2)]
    for index, path in enumerate(paths):
        save_image(path, np.full((32, 32, 3), index, np.uint8))
    monkeypatch.chdir(tmp_path)
    data = load_prepared_file("slides", tmp_path)
    filename, target = data.attributes
    assert [filename.values[int(index)] for index in data.values[:, 0]] == list(map(str, paths))
    assert (data.name, target.values, data.values[:, 1].tolist()) == ("slides", ("a", "b"), [0, 0, 1, 1])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_arff_file_is_transcoded_to_utf8(tmp_path, encoding):
    source, instances = tmp_path / "saved.arff", make_blob_instances()
    source.write_text(str(instances), encoding)
    assert load_prepared_file(source, tmp_path).attributes == read_instances(instances).attributes
