package wekaca;

import java.io.File;
import java.io.Serializable;
import java.util.Map;
import weka.core.SelectedTag;
import weka.core.TechnicalInformation;
import weka.core.TechnicalInformation.Field;

/** The options, tooltips and citation that DeepCA's classifier and filter share. */
public final class ImageOptions implements Serializable {
  // Saved models store this class's name, this UID, and the names and types of the fields: do not change them.
  private static final long serialVersionUID = 1L;

  public static final String FOLDER_DESCRIPTION =
      "The base directory of relative image paths. (default: the working directory)";
  public static final String GROUP_DESCRIPTION = "The attribute that identifies each image's group, such as a"
      + " patient. It is never used as a feature. (default: the attribute named group, if there is one)";
  public static final String PRESET_DESCRIPTION = "default reads structure with isotropic rules. pyramid is"
      + " faster, and reads mostly colour. paper has the paper's settings, and reconstruction is a cheaper"
      + " variant of it. (default: default)";
  public static final String LAYERS_DESCRIPTION =
      "The number of rule-and-pooling layers, or 0 for the preset's value. (default 0)";
  public static final String RULES_DESCRIPTION = "learned; fixed, which omits the default preset's learned"
      + " states; none, which removes all layers; or a rule number from 0 to 511 for every layer, where rule 1"
      + " leaves only the pooling. The last two change the default preset to pyramid. (default learned)";
  public static final String PATCHES_DESCRIPTION = "The number of patches per image, or 0 for the preset's value."
      + " The default and pyramid presets use no patches. (default 0)";
  public static final String CONTRAST_DESCRIPTION =
      "Whether to enhance the contrast, or auto for the preset's value. (default auto)";
  public static final String WHITE_LEVEL_DESCRIPTION = "The sample value of white in images with more than 8 bits"
      + " per sample, or 0 to estimate it from the training images. (default 0)";

  public File folder = new File(".");
  public String group = "";
  public String preset = "default";
  public int layers;
  public String rules = "learned";
  public int patches;
  public String contrast = "auto";
  public double whiteLevel;

  public SelectedTag getPresetTag() {
    return Options.createSelectedTag(preset, "default", "pyramid", "paper", "reconstruction");
  }

  public SelectedTag getContrastTag() {
    return Options.createSelectedTag(contrast, "auto", "on", "off");
  }

  public void putParameters(Map<String, Object> parameters) {
    parameters.put("preset", preset);
    parameters.put("layers", layers);
    parameters.put("rules", rules);
    parameters.put("patches", patches);
    parameters.put("contrast", contrast);
    parameters.put("white_level", whiteLevel);
  }

  public String[] omitDefaultWhiteLevel(String[] options) {
    return whiteLevel == 0 ? Options.omitOption(options, "-white-level") : options;
  }

  public static TechnicalInformation createCitation() {
    TechnicalInformation citation = new TechnicalInformation(TechnicalInformation.Type.ARTICLE);
    citation.setValue(Field.AUTHOR, "Surasak Tangsakul and Sartra Wongthanavasu");
    citation.setValue(Field.TITLE,
        "Deep Cellular Automata-Based Feature Extraction for Classification of the Breast Cancer Image");
    citation.setValue(Field.JOURNAL, "Applied Sciences");
    citation.setValue(Field.VOLUME, "13");
    citation.setValue(Field.NUMBER, "10");
    citation.setValue(Field.PAGES, "6081");
    citation.setValue(Field.YEAR, "2023");
    return citation;
  }
}
