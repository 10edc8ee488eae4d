package weka.classifiers.ca;

import java.util.Collection;
import java.util.Map;
import weka.core.OptionMetadata;
import weka.core.SelectedTag;
import wekaca.MonotonicConstraints;
import wekaca.Options;
import wekaca.TableAutomaton;

/** The WEKA classifier for {@code weka_ca.HeatBoostClassifier}. */
public class HeatBoost extends TableAutomaton {
  // Saved models store this class's name, this UID, and the names and types of the fields: do not change them.
  private static final long serialVersionUID = 1L;

  private int maxRounds;
  private int cuts;
  private double learningRate = 0.15;
  private double diffusion = 0.4;
  // These are null at their defaults, which is also their value in a model of version 0.1.0.
  private String preset;
  private String classWeight;
  private String monotonicCst;

  public HeatBoost() {
    super("HeatBoost");
  }

  @Override
  public String globalInfo() {
    return "Gradient boosting with small lattices as base learners. Each lattice is fitted to the gradients of"
        + " the loss, and smoothed by diffusion between neighbouring cells. It uses early stopping, and needs no"
        + " tuning.";
  }

  @Override
  public String[] getOptions() {
    String[] options = super.getOptions();
    options = preset == null ? Options.omitOption(options, "-preset") : options;
    options = classWeight == null ? Options.omitOption(options, "-class-weight") : options;
    return monotonicCst == null ? Options.omitOption(options, "-monotonic-cst") : options;
  }

  @Override
  protected void putParameters(Map<String, Object> parameters) {
    parameters.put("max_rounds", maxRounds);
    parameters.put("cuts", cuts);
    parameters.put("learning_rate", learningRate);
    parameters.put("diffusion", diffusion);
    parameters.put("preset", preset == null ? "default" : preset);
    parameters.put("class_weight", classWeight);
    parameters.put("monotonic_cst", MonotonicConstraints.parseConstraints(monotonicCst));
  }

  /** Removes the monotonic constraints on attributes that feature selection has removed from the data. */
  public void removeConstraints(Collection<String> attributeNames) {
    monotonicCst = MonotonicConstraints.removeConstraints(monotonicCst, attributeNames);
  }

  @OptionMetadata(displayName = "preset", displayOrder = 0,
      description = "best spends more time for the highest accuracy. (default default)",
      commandLineParamName = "preset", commandLineParamSynopsis = "-preset <default|best>")
  public SelectedTag getPreset() {
    return Options.createSelectedTag(preset == null ? "default" : preset, "default", "best");
  }

  public void setPreset(SelectedTag value) {
    preset = Options.readChoice(value, "default");
  }

  @OptionMetadata(displayName = "maxRounds", displayOrder = 1,
      description = "The maximum number of boosting iterations per booster, or 0 to derive it from the size of"
          + " the data. (default 0)",
      commandLineParamName = "max-rounds", commandLineParamSynopsis = "-max-rounds <int>")
  public int getMaxRounds() {
    return maxRounds;
  }

  public void setMaxRounds(int value) {
    maxRounds = value;
  }

  @OptionMetadata(displayName = "cuts", displayOrder = 2,
      description = "The number of splits per lattice, at most 12, or 0 to derive it from the size of the data."
          + " (default 0)",
      commandLineParamName = "cuts", commandLineParamSynopsis = "-cuts <int>")
  public int getCuts() {
    return cuts;
  }

  public void setCuts(int value) {
    cuts = value;
  }

  @OptionMetadata(displayName = "learningRate", displayOrder = 3,
      description = "The shrinkage factor of the first lattice's cell values, from 0.001 to 0.5. It rises towards"
          + " 4.5 times this value in later iterations. (default 0.15)",
      commandLineParamName = "learning-rate", commandLineParamSynopsis = "-learning-rate <num>")
  public double getLearningRate() {
    return learningRate;
  }

  public void setLearningRate(double value) {
    learningRate = value;
  }

  @OptionMetadata(displayName = "diffusion", displayOrder = 4,
      description = "The diffusion rate between neighbouring cells of the first lattice, from 0 to 0.5. It decays"
          + " towards a tenth of this value in later iterations. (default 0.4)",
      commandLineParamName = "diffusion", commandLineParamSynopsis = "-diffusion <num>")
  public double getDiffusion() {
    return diffusion;
  }

  public void setDiffusion(double value) {
    diffusion = value;
  }

  @OptionMetadata(displayName = "classWeight", displayOrder = 5,
      description = "balanced multiplies the instance weights so that all classes have the same total."
          + " (default none)",
      commandLineParamName = "class-weight", commandLineParamSynopsis = "-class-weight <none|balanced>")
  public SelectedTag getClassWeight() {
    return Options.createSelectedTag(classWeight == null ? "none" : classWeight, "none", "balanced");
  }

  public void setClassWeight(SelectedTag value) {
    classWeight = Options.readChoice(value, "none");
  }

  @OptionMetadata(displayName = "monotonicCst", displayOrder = 6,
      description = "Monotonic constraints for two classes, such as income=1,debt=-1. As a numeric attribute"
          + " rises, the probability of the second class must not fall with 1, and must not rise with -1."
          + " (default none)",
      commandLineParamName = "monotonic-cst", commandLineParamSynopsis = "-monotonic-cst <name=1|-1,...>")
  public String getMonotonicCst() {
    return monotonicCst == null ? "none" : monotonicCst;
  }

  public void setMonotonicCst(String value) {
    monotonicCst = value.trim().isEmpty() || value.equals("none") ? null : value;
  }

  public static void main(String[] options) {
    runClassifier(new HeatBoost(), options);
  }
}
