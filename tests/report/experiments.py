"""Results files written by WEKA's own Experimenter."""

from jpype import JArray, JObject

from tests.harness import make_task, write_arff
from weka_ca.bridge.jvm import load_java_class
from weka_ca.learners.spec import create_classifier

EVALUATOR_OPTIONS = "-W weka.experiment.ClassifierSplitEvaluator -- -W weka.classifiers.rules.ZeroR"


def create_experiment_object(class_name, *arguments):
    return load_java_class(f"weka.experiment.{class_name}")(*arguments)


def create_property_node(owner, name, value):
    descriptor = load_java_class("java.beans.PropertyDescriptor")(name, owner.getClass())
    return create_experiment_object("PropertyNode", value, descriptor, owner.getClass())


def run_experiment(
    path, specs, producer_class="CrossValidationResultProducer", options=("-X", "3"), run_count=2
):
    """Run ``specs`` on the data sets "first" and "second", and write ARFF or CSV to ``path``."""
    java_file = load_java_class("java.io.File")
    listener_class = "InstancesResultListener" if path.suffix == ".arff" else "CSVResultListener"
    listener = create_experiment_object(listener_class)
    listener.setOutputFile(java_file(str(path)))
    evaluator = create_experiment_object("ClassifierSplitEvaluator")
    producer = create_experiment_object(producer_class)
    producer.setOptions([*options, *EVALUATOR_OPTIONS.split()])
    producer.setSplitEvaluator(evaluator)

    experiment = create_experiment_object("Experiment")
    experiment.setResultListener(listener)
    experiment.setResultProducer(producer)
    experiment.setRunUpper(run_count)
    for seed, name in enumerate(["first", "second"]):
        dataset_path = write_arff(make_task(seed=seed, name=name), path.parent)
        experiment.getDatasets().addElement(java_file(str(dataset_path)))
    # The Experimenter iterates over classifiers by setting the bean property at this path.
    experiment.setPropertyPath(
        [
            create_property_node(producer, "splitEvaluator", evaluator),
            create_property_node(evaluator, "classifier", evaluator.getClassifier()),
        ]
    )
    classifier_array = JArray(load_java_class("weka.classifiers.Classifier"))
    experiment.setPropertyArray(JObject(classifier_array([create_classifier(spec) for spec in specs])))
    experiment.setUsePropertyIterator(True)
    experiment.initialize()
    experiment.runExperiment(False)
    experiment.postProcess()
    return path
