"""A complete comparison of WEKA's six baseline classifiers, against a script and WEKA's Experimenter.

Each process starts in an empty directory, so the two that log to MLflow also create their store.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import batched
from pathlib import Path

from comparisons.speed.measurement import Measurement
from weka_ca.bridge.jar import find_weka_jars
from weka_ca.bridge.jvm import load_java_class
from weka_ca.bridge.jvm_options import get_private_weka_home
from weka_ca.learners.spec import BASELINES, create_classifier

BASELINE_SCRIPT = Path(__file__).resolve().with_name("baseline_script.py")
ROUNDS = 4
TABLES_PER_RUN = 4
MIN_OUTPUT_BYTES = 10_000
OFFLINE_ENVIRONMENT = {
    "JAVA_TOOL_OPTIONS": "-Dweka.packageManager.offline=true",
    "WEKA_HOME": str(get_private_weka_home()),
}


def create_experiment_object(class_name, *arguments):
    return load_java_class(f"weka.experiment.{class_name}")(*arguments)


def create_property_node(owner, property_name, value):
    descriptor = load_java_class("java.beans.PropertyDescriptor")(property_name, type(owner))
    return create_experiment_object("PropertyNode", value, descriptor, type(owner))


def save_experiment(table_paths, experiment_path):
    """Write the experiment file that the Experimenter's GUI would save."""
    java_file = load_java_class("java.io.File")
    evaluator = create_experiment_object("ClassifierSplitEvaluator")
    producer = create_experiment_object("CrossValidationResultProducer")
    producer.setSplitEvaluator(evaluator)
    listener = create_experiment_object("CSVResultListener")
    listener.setOutputFile(java_file("results.csv"))
    experiment = create_experiment_object("Experiment")
    experiment.setResultProducer(producer)
    experiment.setResultListener(listener)
    experiment.setRunUpper(1)
    experiment.setUsePropertyIterator(True)
    experiment.setPropertyPath(
        [
            create_property_node(producer, "splitEvaluator", evaluator),
            create_property_node(evaluator, "classifier", evaluator.getClassifier()),
        ]
    )
    classifiers = [create_classifier(f"AttributeSelectedClassifier -W {name}") for name in BASELINES.values()]
    experiment.setPropertyArray(load_java_class("weka.classifiers.Classifier")[:](classifiers))
    for path in table_paths:
        experiment.getDatasets().addElement(java_file(str(path)))
    type(experiment).write(str(experiment_path), experiment)


def measure_process_seconds(command, output_file_name):
    with tempfile.TemporaryDirectory() as directory:
        start_time = time.perf_counter()
        subprocess.run(
            command, cwd=directory, env=os.environ | OFFLINE_ENVIRONMENT, check=True, capture_output=True
        )
        seconds = time.perf_counter() - start_time
        # WEKA exits with status 0 even after a failure.
        assert Path(directory, output_file_name).stat().st_size > MIN_OUTPUT_BYTES
    return seconds


def measure_implementations(table_paths):
    """Return the minimum seconds of weka-ca, the script and the Experimenter over interleaved rounds."""
    experiment_path = Path("baselines.exp").absolute()
    save_experiment(table_paths, experiment_path)
    class_path = os.pathsep.join(map(str, find_weka_jars()))
    java = ["java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", class_path]
    options = ["--select=cfs", *(f"--classifier={name}" for name in BASELINES)]  # The same work as the peers.
    processes = [
        ([sys.executable, "-m", "weka_ca", "compare", *table_paths, *options], "mlflow.db"),
        ([sys.executable, BASELINE_SCRIPT, *table_paths], "mlflow.db"),
        ([*java, "weka.experiment.Experiment", "-l", experiment_path, "-r"], "results.csv"),
    ]
    rounds = [[measure_process_seconds(*process) for process in processes] for _ in range(ROUNDS)]
    return map(min, zip(*rounds, strict=True))


def run_benchmark(table_paths):
    for batch in batched(table_paths, TABLES_PER_RUN, strict=False):
        seconds, script_seconds, experimenter_seconds = measure_implementations(batch)
        workload = ", ".join(path.stem for path in batch)
        yield Measurement(workload, "s", seconds, "Script", script_seconds, target=0.5)
        yield Measurement(workload, "s", seconds, "Experimenter", experimenter_seconds, target=1)
