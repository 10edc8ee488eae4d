package wekaca;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import weka.classifiers.RandomizableClassifier;
import weka.classifiers.rules.ZeroR;
import weka.core.Capabilities;
import weka.core.Capabilities.Capability;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.OptionMetadata;
import weka.core.WekaException;

/** A WEKA classifier that delegates to a Python estimator listed in {@code weka_ca.persistence.registry}. */
public abstract class Automaton extends RandomizableClassifier {
  // Saved models store this class's name, this UID, and the names and types of the fields: do not change them.
  private static final long serialVersionUID = 1L;

  /** The model kind: the estimator's short name in the registry. */
  private final String name;
  private int numExecutionSlots = 1;
  private Model model;
  private Layout trainingLayout;
  /** Used when the data has no attributes or no labelled rows, as in WEKA's own classifiers. */
  private ZeroR fallback;
  /** The last fit's error message. Parallel Bagging swallows the exception, so prediction reports it again. */
  private String failure;

  protected Automaton(String modelKind) {
    name = modelKind;
  }

  /** Returns the text under "About" in WEKA's object editor. */
  public abstract String globalInfo();

  /** Adds each option's value under the name of its Python parameter. Null becomes None. */
  protected abstract void putParameters(Map<String, Object> parameters);

  protected abstract Layout createLayout(Instances data) throws WekaException;

  /** Returns the layout for prediction, which may depend on options that changed after training. */
  protected Layout derivePredictionLayout(Layout layout) {
    return layout;
  }

  @OptionMetadata(displayName = "numExecutionSlots", displayOrder = 100,
      description = Options.EXECUTION_SLOTS_DESCRIPTION,
      commandLineParamName = "num-slots", commandLineParamSynopsis = "-num-slots <int>")
  public int getNumExecutionSlots() {
    return numExecutionSlots;
  }

  public void setNumExecutionSlots(int value) {
    numExecutionSlots = value;
  }

  @Override
  public void setOptions(String[] options) throws Exception {
    Options.resetAndValidateOptions(this, options);
    super.setOptions(options);
  }

  /** Returns the Python estimator's constructor arguments. */
  public final Map<String, Object> buildParameters() {
    Map<String, Object> parameters = Options.buildCommonParameters(getSeed(), numExecutionSlots);
    putParameters(parameters);
    return parameters;
  }

  /** Validates the option values in a worker, without fitting. */
  public final void validateOptions() throws WekaException, InterruptedException {
    WorkerPool.runWithWorker(name, worker -> worker.sendRequest(
        name, MessageKind.VALIDATE, MessagePart.encodeText(name), MessagePart.encodeJson(buildParameters())));
  }

  @Override
  public Capabilities getCapabilities() {
    return setCommonCapabilities(super.getCapabilities());
  }

  /** Enables exactly the capabilities that all automata share, and returns {@code capabilities}. */
  public static Capabilities setCommonCapabilities(Capabilities capabilities) {
    capabilities.disableAll();
    capabilities.enable(Capability.NOMINAL_CLASS);
    capabilities.enable(Capability.UNARY_CLASS);
    capabilities.enable(Capability.MISSING_CLASS_VALUES);
    capabilities.enable(Capability.MISSING_VALUES);
    capabilities.enable(Capability.NOMINAL_ATTRIBUTES);
    capabilities.enable(Capability.NUMERIC_ATTRIBUTES);
    capabilities.enable(Capability.DATE_ATTRIBUTES);
    capabilities.setMinimumNumberInstances(0);
    return capabilities;
  }

  @Override
  public void buildClassifier(Instances data) throws Exception {
    model = null;
    fallback = null;
    failure = null;
    getCapabilities().testWithFail(data);
    trainingLayout = createLayout(data);
    try {
      model = data.numAttributes() > 1 ? Model.fitModel(name, buildParameters(), trainingLayout, data) : null;
    } catch (WekaException error) {
      failure = error.getMessage();
      throw error;
    }
    if (model == null) {
      fallback = new ZeroR();
      fallback.buildClassifier(data);
    }
  }

  @Override
  public double[] distributionForInstance(Instance row) throws Exception {
    return fallback == null
        ? predictDistributions(Collections.singletonList(row))[0]
        : fallback.distributionForInstance(row);
  }

  @Override
  public double[][] distributionsForInstances(Instances rows) throws Exception {
    return fallback == null ? predictDistributions(rows) : fallback.distributionsForInstances(rows);
  }

  @Override
  public boolean implementsMoreEfficientBatchPrediction() {
    return true;
  }

  /** Returns the fitted model in the file format of {@code weka_ca.load_model}. */
  public final byte[] exportModelBytes() throws WekaException {
    return requireModel().copyBytes();
  }

  @Override
  public String getRevision() {
    return Installation.readVersion();
  }

  @Override
  public String toString() {
    if (fallback != null) {
      return name + ": the training data has no attributes or no labelled rows, so ZeroR is used.\n\n" + fallback;
    }
    return model == null ? name + ": No model built yet." : model.toString();
  }

  private Model requireModel() throws WekaException {
    if (model == null) {
      throw new WekaException(failure == null ? toString() : "Training failed. " + failure);
    }
    return model;
  }

  private double[][] predictDistributions(List<Instance> rows) throws WekaException, InterruptedException {
    return requireModel().predictRows(derivePredictionLayout(trainingLayout), rows);
  }
}
