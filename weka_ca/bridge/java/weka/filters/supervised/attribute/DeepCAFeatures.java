package weka.filters.supervised.attribute;

import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Map;
import javax.swing.JFileChooser;
import weka.core.Attribute;
import weka.core.Capabilities;
import weka.core.Capabilities.Capability;
import weka.core.DenseInstance;
import weka.core.Instances;
import weka.core.OptionMetadata;
import weka.core.Randomizable;
import weka.core.SelectedTag;
import weka.core.TechnicalInformation;
import weka.core.TechnicalInformationHandler;
import weka.core.WeightedInstancesHandler;
import weka.core.WekaException;
import weka.filters.SimpleBatchFilter;
import weka.filters.SupervisedFilter;
import weka.gui.FilePropertyMetadata;
import wekaca.Automaton;
import wekaca.ImageLayout;
import wekaca.ImageOptions;
import wekaca.Installation;
import wekaca.Model;
import wekaca.Options;

/** The WEKA filter for {@code weka_ca.DeepCAFeatures}. It is fitted on the first batch only. */
public class DeepCAFeatures extends SimpleBatchFilter
    implements SupervisedFilter, Randomizable, TechnicalInformationHandler, WeightedInstancesHandler {
  // Saved models store this class's name, this UID, and the names and types of the fields: do not change them.
  private static final long serialVersionUID = 1L;

  private final ImageOptions images = new ImageOptions();
  private int seed = 1;
  private int numExecutionSlots = 1;
  private ImageLayout layout;
  private Model model;

  @Override
  public String globalInfo() {
    return "Extracts image features with layers of cellular automata. A string attribute contains each image's"
        + " path, and the output has only the features and the class.\n\nThe features are learned from the"
        + " labelled images, so evaluate the filter inside FilteredClassifier.\n\nFor more information, see:\n\n"
        + getTechnicalInformation();
  }

  @Override
  public TechnicalInformation getTechnicalInformation() {
    return ImageOptions.createCitation();
  }

  @Override
  public Capabilities getCapabilities() {
    Capabilities capabilities = Automaton.setCommonCapabilities(super.getCapabilities());
    capabilities.enable(Capability.STRING_ATTRIBUTES);
    return capabilities;
  }

  @Override
  public void setOptions(String[] options) throws Exception {
    Options.resetAndValidateOptions(this, options);
    super.setOptions(options);
  }

  @Override
  public String[] getOptions() {
    return images.omitDefaultWhiteLevel(super.getOptions());
  }

  /** Returns the Python estimator's constructor arguments. */
  public Map<String, Object> buildParameters() {
    Map<String, Object> parameters = Options.buildCommonParameters(seed, numExecutionSlots);
    images.putParameters(parameters);
    return parameters;
  }

  @Override
  public boolean allowAccessToFullInputFormat() {
    return true;
  }

  @Override
  protected Instances determineOutputFormat(Instances data) throws Exception {
    layout = ImageLayout.inferLayout(data, images);
    model = Model.fitModel("DeepCAFeatures", buildParameters(), layout, data);
    if (model == null) {
      throw new WekaException("DeepCAFeatures requires at least one labelled training image");
    }
    ArrayList<Attribute> attributes = new ArrayList<>();
    model.getOutputNames().forEach(name -> attributes.add(new Attribute(name)));
    attributes.add((Attribute) data.classAttribute().copy());
    Instances format = new Instances(data.relationName(), attributes, 0);
    format.setClassIndex(attributes.size() - 1);
    return format;
  }

  @Override
  protected Instances process(Instances data) throws Exception {
    double[][] features = model.predictRows(layout.replaceBaseDirectory(images.folder), data);
    Instances output = new Instances(outputFormatPeek(), data.size());
    for (int row = 0; row < data.size(); row++) {
      double[] values = Arrays.copyOf(features[row], output.numAttributes());
      values[output.classIndex()] = data.get(row).classValue();
      output.add(new DenseInstance(data.get(row).weight(), values));
    }
    return output;
  }

  @Override
  public String getRevision() {
    return Installation.readVersion();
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

  @OptionMetadata(displayName = "seed", displayOrder = 9,
      description = "The random number seed. (default 1)",
      commandLineParamName = "S", commandLineParamSynopsis = "-S <int>")
  @Override
  public int getSeed() {
    return seed;
  }

  @Override
  public void setSeed(int value) {
    seed = value;
  }

  @OptionMetadata(displayName = "numExecutionSlots", displayOrder = 10,
      description = Options.EXECUTION_SLOTS_DESCRIPTION,
      commandLineParamName = "num-slots", commandLineParamSynopsis = "-num-slots <int>")
  public int getNumExecutionSlots() {
    return numExecutionSlots;
  }

  public void setNumExecutionSlots(int value) {
    numExecutionSlots = value;
  }

  public static void main(String[] options) {
    runFilter(new DeepCAFeatures(), options);
  }
}
