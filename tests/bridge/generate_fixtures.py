"""Write the files that WEKA serialises, with their expected outputs, for every later version to load.

Run it once per release: ``python tests/bridge/generate_fixtures.py``. It writes ``fixtures/VERSION`` and
never overwrites it. It uses only public interfaces, so it also runs in an older release's environment.
"""

import json
import os
from pathlib import Path

import numpy as np
from jpype import JClass, JString
from PIL import Image

import weka_ca

CLASSES = ("ash", "birch", "cedar")
SOILS = ("clay", "loam", "sand")
CA, META = "weka.classifiers.ca", "weka.classifiers.meta"

# No option has its default value, because Java silently resets a serialised field that was renamed.
SCA = (
    f"{CA}.SCA -S 3 -num-slots 2 -cells 4 -threshold 20 -coverage 0.9 -validation-fraction 0.2"
    " -discard-validation -min-steps 5 -max-steps 5000 -max-cells 1000"
)
VOTING_CA = f"{CA}.VotingCA -cells 4"
HEAT_BOOST = f"{CA}.HeatBoost -max-rounds 3 -cuts 2 -learning-rate 0.3 -diffusion 0.2"
IMAGE_OPTIONS = "-folder images -group patient -layers 1 -rules 170 -contrast on"
DEEP_CA = (
    f"{CA}.DeepCA {IMAGE_OPTIONS} -head network -hidden 4 -optimiser adam -epochs 2 -training-batch 8"
    " -learning-rate 0.01 -penalty 0.5"
)
FILTER = f"weka.filters.supervised.attribute.DeepCAFeatures {IMAGE_OPTIONS} -S 3 -num-slots 2"
FILTERED = f'{META}.FilteredClassifier -F "{FILTER}" -W weka.classifiers.functions.Logistic -- -R 10'

MODELS = {  # Name: (specification, data file)
    "SCA": (SCA, "table.arff"),
    "VotingCA": (VOTING_CA, "table.arff"),
    "HeatBoost": (HEAT_BOOST, "table.arff"),
    "DeepCA": (f"{CA}.DeepCA {IMAGE_OPTIONS}", "images.arff"),
    "DeepCA-network": (DEEP_CA, "images.arff"),
    "FilteredClassifier": (FILTERED, "images.arff"),
    "Bagging": (f"{META}.Bagging -I 2 -W {CA}.SCA -- -cells 3", "table.arff"),
    "Vote": (f'{META}.Vote -B "{VOTING_CA}" -B "{HEAT_BOOST}" -B weka.classifiers.trees.J48', "table.arff"),
    "ZeroR-fallback": (f"{CA}.SCA", "class-only.arff"),
}
# A trained model of this preset is too large for a fixture.
EXPERIMENT_SPECS = (SCA, VOTING_CA, HEAT_BOOST, f"{DEEP_CA} -preset reconstruction -patches 2", FILTERED)


def write_arff(name, attributes, rows):
    lines = [f"@relation {name}", *(f"@attribute {attribute}" for attribute in attributes), "@data"]
    Path(f"{name}.arff").write_text("\n".join([*lines, *(",".join(row) for row in rows), ""]))


def write_data_files():
    """Neither the class nor the image path is in column 0, which is a reset index field's value."""
    rng, class_attribute = np.random.default_rng(1), f"class {{{','.join(CLASSES)}}}"
    labels = np.arange(30) % 3
    numbers = rng.normal(size=(30, 2)) + labels[:, None] * [1.5, -1]
    soils = (labels + (rng.random(30) < 0.3)) % 3
    rows = [
        [f"{height:.2f}", "?" if index % 11 == 0 else f"{girth:.2f}", SOILS[soil], CLASSES[label]]
        for index, ((height, girth), soil, label) in enumerate(zip(numbers, soils, labels, strict=True))
    ]
    write_arff("table", ["height real", "girth real", f"soil {{{','.join(SOILS)}}}", class_attribute], rows)
    write_arff("class-only", [class_attribute], [["ash"], ["cedar"], ["cedar"]])

    Path("images").mkdir()
    for index, label in enumerate(labels[:9]):
        stripes = np.arange(32) // (label + 2) % 2 * 120
        pixels = stripes[:, None, None] + rng.integers(0, 2, (32, 32, 3)) * 60
        Image.fromarray(pixels.astype(np.uint8)).save(f"images/{index}.png")
    rows = [[f"p{index // 3}", f"{index}.png", CLASSES[label]] for index, label in enumerate(labels[:9])]
    write_arff("images", ["patient {p0,p1,p2}", "filename string", class_attribute], rows)


def create_classifier(spec):
    class_name, *options = JClass("weka.core.Utils").splitOptions(spec)
    return JClass("weka.classifiers.AbstractClassifier").forName(class_name, JString[:](options))


def write_model(name, spec, data_file):
    """Save a model through ``-d``, whose format is also that of the Explorer's "Save model"."""
    class_name, *options = JClass("weka.core.Utils").splitOptions(spec)
    classifier = JClass(class_name)()
    arguments = ["-t", data_file, "-no-cv", "-d", f"{name}.model", *options]
    JClass("weka.classifiers.Evaluation").evaluateModel(classifier, JString[:](arguments))
    instances = JClass("weka.core.converters.ConverterUtils$DataSource").read(data_file)
    instances.setClassIndex(instances.numAttributes() - 1)
    return {
        "data_file": data_file,
        "command_line": JClass("weka.core.Utils").toCommandLine(classifier),
        "probabilities": [list(row) for row in classifier.distributionsForInstances(instances)],
    }


def create_property_node(owner, name):
    descriptor = JClass("java.beans.PropertyDescriptor")(name, owner.getClass())
    value = descriptor.getReadMethod().invoke(owner)
    return JClass("weka.experiment.PropertyNode")(value, descriptor, owner.getClass())


def write_experiments():
    """Save a set-up as the Experimenter builds it, in the binary format and in XML."""
    listener = JClass("weka.experiment.CSVResultListener")()
    producer = JClass("weka.experiment.CrossValidationResultProducer")()
    listener.setOutputFile(JClass("java.io.File")("results.csv"))  # The defaults are absolute paths.
    producer.setOutputFile(JClass("java.io.File")("raw-output.zip"))
    producer.setResultListener(listener)
    experiment = JClass("weka.experiment.Experiment")()
    experiment.setResultListener(listener)
    experiment.setResultProducer(producer)
    experiment.setUsePropertyIterator(True)
    owners = {"splitEvaluator": producer, "classifier": producer.getSplitEvaluator()}
    experiment.setPropertyPath([create_property_node(owner, name) for name, owner in owners.items()])
    classifiers = [create_classifier(spec) for spec in EXPERIMENT_SPECS]
    experiment.setPropertyArray(JClass("weka.classifiers.Classifier")[:](classifiers))
    for file_name in ("experiment.exp", "experiment.xml"):
        experiment.write(file_name, experiment)
    return [JClass("weka.core.Utils").toCommandLine(classifier) for classifier in classifiers]


def main():
    output_directory = Path(__file__).with_name("fixtures") / weka_ca.__version__
    output_directory.mkdir(parents=True)
    os.chdir(output_directory)  # Before the JVM starts, so that the files store relative paths only.
    write_data_files()
    weka_ca.start_weka()
    models = {name: write_model(name, *definition) for name, definition in MODELS.items()}
    expected = {"models": models, "experiment_command_lines": write_experiments()}
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
