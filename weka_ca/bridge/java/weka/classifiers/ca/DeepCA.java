package weka.classifiers.ca;

import java.io.File;
import java.util.Map;
import javax.swing.JFileChooser;
import weka.core.Capabilities;
import weka.core.Instances;
import weka.core.OptionMetadata;
import weka.core.SelectedTag;
import weka.core.TechnicalInformation;
import weka.core.TechnicalInformationHandler;
import weka.core.WeightedInstancesHandler;
import weka.core.WekaException;
import weka.gui.FilePropertyMetadata;
import wekaca.Automaton;
import wekaca.ImageLayout;
import wekaca.ImageOptions;
import wekaca.Layout;
import wekaca.Options;

/** The WEKA classifier for {@code weka_ca.DeepCAClassifier}. */
public class DeepCA extends Automaton implements TechnicalInformationHandler, WeightedInstancesHandler {
  // Saved models store this class's name, this UID, and the names and types of the fields: do not change them.
  private static final long serialVersionUID = 1L;

  private final ImageOptions images = new ImageOptions();
  private String head = "auto";
  private String hidden = "auto";
  private String optimiser = "auto";
  private int epochs;
  private int trainingBatch;
  private double learningRate;
  private double penalty;
  /** Null for none, which is also its value in a model of version 0.1.0. */
  private String classWeight;

  public DeepCA() {
    super("DeepCA");
  }

  @Override
  public String globalInfo() {
    return "Classifies images by features from layers of cellular automata. A string attribute contains each"
        + " image's path. It is for research, not diagnosis.\n\nWEKA's cross-validation may put one patient's"
        + " images in both the training and the test set, which inflates any classifier's scores; weka-ca compare"
        + " splits by group.\n\nFor more information, see:\n\n" + getTechnicalInformation();
  }

  @Override
  public TechnicalInformation getTechnicalInformation() {
    return ImageOptions.createCitation();
  }

  @Override
  public Capabilities getCapabilities() {
    Capabilities capabilities = super.getCapabilities();
    capabilities.enable(Capabilities.Capability.STRING_ATTRIBUTES);
    return capabilities;
  }

  @Override
  public String[] getOptions() {
    String[] options = images.omitDefaultWhiteLevel(super.getOptions());
    return classWeight == null ? Options.omitOption(options, "-class-weight") : options;
  }

  @Override
  protected Layout createLayout(Instances data) throws WekaException {
    return ImageLayout.inferLayout(data, images);
  }

  @Override
  protected Layout derivePredictionLayout(Layout layout) {
    return ((ImageLayout) layout).replaceBaseDirectory(images.folder);
  }

  @Override
  protected void putParameters(Map<String, Object> parameters) {
    images.putParameters(parameters);
    parameters.put("head", head);
    parameters.put("hidden", hidden);
    parameters.put("optimiser", optimiser);
    parameters.put("epochs", epochs);
    parameters.put("batch_size", trainingBatch);
    parameters.put("learning_rate", learningRate);
    parameters.put("penalty", penalty);
    parameters.put("class_weight", classWeight);
  }

  @OptionMetadata(displayName = "folder", displayOrder = 1,
      description = ImageOptions.FOLDER_DESCRIPTION,
      commandLineParamName = "folder", commandLineParamSynopsis = "-folder <directory>")
  @FilePropertyMetadata(fileChooserDialogType = JFileChooser.OPEN_DIALOG, directoriesOnly = true)
  public File getFolder() {
    return images.folder;
  }

  public void setFolder(File value) {
    images.folder = value;
  }

  @OptionMetadata(displayName = "group", displayOrder = 2,
      description = ImageOptions.GROUP_DESCRIPTION,
      commandLineParamName = "group", commandLineParamSynopsis = "-group <attribute>")
  public String getGroup() {
    return images.group;
  }

  public void setGroup(String value) {
    images.group = value;
  }

  @OptionMetadata(displayName = "preset", displayOrder = 3,
      description = ImageOptions.PRESET_DESCRIPTION,
      commandLineParamName = "preset",
      commandLineParamSynopsis = "-preset <default|pyramid|paper|reconstruction>")
  public SelectedTag getPreset() {
    return images.getPresetTag();
  }

  public void setPreset(SelectedTag value) {
    images.preset = value.getSelectedTag().getReadable();
  }

  @OptionMetadata(displayName = "layers", displayOrder = 4,
      description = ImageOptions.LAYERS_DESCRIPTION,
      commandLineParamName = "layers", commandLineParamSynopsis = "-layers <int>")
  public int getLayers() {
    return images.layers;
  }

  public void setLayers(int value) {
    images.layers = value;
  }

  @OptionMetadata(displayName = "rules", displayOrder = 5,
      description = ImageOptions.RULES_DESCRIPTION,
      commandLineParamName = "rules", commandLineParamSynopsis = "-rules <text>")
  public String getRules() {
    return images.rules;
  }

  public void setRules(String value) {
    images.rules = value;
  }

  @OptionMetadata(displayName = "patches", displayOrder = 6,
      description = ImageOptions.PATCHES_DESCRIPTION,
      commandLineParamName = "patches", commandLineParamSynopsis = "-patches <int>")
  public int getPatches() {
    return images.patches;
  }

  public void setPatches(int value) {
    images.patches = value;
  }

  @OptionMetadata(displayName = "contrast", displayOrder = 7,
      description = ImageOptions.CONTRAST_DESCRIPTION,
      commandLineParamName = "contrast", commandLineParamSynopsis = "-contrast <auto|on|off>")
  public SelectedTag getContrast() {
    return images.getContrastTag();
  }

  public void setContrast(SelectedTag value) {
    images.contrast = value.getSelectedTag().getReadable();
  }

  @OptionMetadata(displayName = "whiteLevel", displayOrder = 8,
      description = ImageOptions.WHITE_LEVEL_DESCRIPTION,
      commandLineParamName = "white-level", commandLineParamSynopsis = "-white-level <num>")
  public double getWhiteLevel() {
    return images.whiteLevel;
  }

  public void setWhiteLevel(double value) {
    images.whiteLevel = value;
  }

  @OptionMetadata(displayName = "head", displayOrder = 9,
      description = "The classifier on top of the features, or auto for the preset's value. ridge needs the"
          + " default preset with learned or fixed rules. (default auto)",
      commandLineParamName = "head",
      commandLineParamSynopsis = "-head <auto|ridge|logistic|network|score|heatboost>")
  public SelectedTag getHead() {
    return Options.createSelectedTag(head, "auto", "ridge", "logistic", "network", "score", "heatboost");
  }

  public void setHead(SelectedTag value) {
    head = value.getSelectedTag().getReadable();
  }

  @OptionMetadata(displayName = "hidden", displayOrder = 10,
      description = "The sizes of the network's hidden layers, such as 64,64,32, or auto for the preset's value."
          + " (default auto)",
      commandLineParamName = "hidden", commandLineParamSynopsis = "-hidden <text>")
  public String getHidden() {
    return hidden;
  }

  public void setHidden(String value) {
    hidden = value;
  }

  @OptionMetadata(displayName = "optimiser", displayOrder = 11,
      description = "The network's optimiser, or auto for the preset's value. (default auto)",
      commandLineParamName = "optimiser", commandLineParamSynopsis = "-optimiser <auto|sgdm|adam>")
  public SelectedTag getOptimiser() {
    return Options.createSelectedTag(optimiser, "auto", "sgdm", "adam");
  }

  public void setOptimiser(SelectedTag value) {
    optimiser = value.getSelectedTag().getReadable();
  }

  @OptionMetadata(displayName = "epochs", displayOrder = 12,
      description = "The number of training epochs of the network, or 0 for the preset's value. (default 0)",
      commandLineParamName = "epochs", commandLineParamSynopsis = "-epochs <int>")
  public int getEpochs() {
    return epochs;
  }

  public void setEpochs(int value) {
    epochs = value;
  }

  @OptionMetadata(displayName = "trainingBatch", displayOrder = 13,
      description = "The network's mini-batch size, or 0 for the preset's value. (default 0)",
      commandLineParamName = "training-batch", commandLineParamSynopsis = "-training-batch <int>")
  public int getTrainingBatch() {
    return trainingBatch;
  }

  public void setTrainingBatch(int value) {
    trainingBatch = value;
  }

  @OptionMetadata(displayName = "learningRate", displayOrder = 14,
      description = "The network's learning rate, or 0 for the preset's value. (default 0)",
      commandLineParamName = "learning-rate", commandLineParamSynopsis = "-learning-rate <num>")
  public double getLearningRate() {
    return learningRate;
  }

  public void setLearningRate(double value) {
    learningRate = value;
  }

  @OptionMetadata(displayName = "penalty", displayOrder = 15,
      description = "The ridge or logistic head's L2 penalty, or 0 to select it by cross-validation over the"
          + " training groups. (default 0)",
      commandLineParamName = "penalty", commandLineParamSynopsis = "-penalty <num>")
  public double getPenalty() {
    return penalty;
  }

  public void setPenalty(double value) {
    penalty = value;
  }

  @OptionMetadata(displayName = "classWeight", displayOrder = 16,
      description = "balanced gives all classes the same prior. With none, the default and paper presets keep the"
          + " prior of the training images; the other presets always balance the classes. (default none)",
      commandLineParamName = "class-weight", commandLineParamSynopsis = "-class-weight <none|balanced>")
  public SelectedTag getClassWeight() {
    return Options.createSelectedTag(classWeight == null ? "none" : classWeight, "none", "balanced");
  }

  public void setClassWeight(SelectedTag value) {
    classWeight = Options.readChoice(value, "none");
  }

  public static void main(String[] options) {
    runClassifier(new DeepCA(), options);
  }
}
