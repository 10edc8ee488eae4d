package wekaca;

import java.beans.Introspector;
import java.beans.PropertyDescriptor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weka.core.OptionMetadata;
import weka.core.SelectedTag;
import weka.core.Tag;
import weka.core.Utils;

/** Option handling that the classifiers and the filter share. */
public final class Options {
  public static final String EXECUTION_SLOTS_DESCRIPTION =
      "The number of threads, or 0 for one per core. (default 1)";

  private Options() {}

  /**
   * Resets each {@link OptionMetadata} property to its default, and validates the syntax of its value in
   * {@code options}. Call it before WEKA's parser, which keeps the previous value of an omitted option and
   * ignores a value that it cannot parse.
   */
  public static void resetAndValidateOptions(Object scheme, String[] options) throws Exception {
    Object defaultScheme = scheme.getClass().getConstructor().newInstance();
    String[] remainingOptions = options.clone();
    for (PropertyDescriptor property : Introspector.getBeanInfo(scheme.getClass()).getPropertyDescriptors()) {
      OptionMetadata metadata = property.getReadMethod() == null
          ? null
          : property.getReadMethod().getAnnotation(OptionMetadata.class);
      if (metadata != null) {
        Object defaultValue = property.getReadMethod().invoke(defaultScheme);
        property.getWriteMethod().invoke(scheme, defaultValue);
        if (!metadata.commandLineParamIsFlag()) {
          String name = metadata.commandLineParamName();
          validateValue(name, Utils.getOption(name, remainingOptions), defaultValue);
        }
      }
    }
  }

  /** Returns the Python parameters that every estimator has. */
  public static Map<String, Object> buildCommonParameters(int seed, int executionSlots) {
    Map<String, Object> parameters = new HashMap<>();
    parameters.put("random_state", Integer.toUnsignedLong(seed)); // Ensembles also generate negative seeds.
    parameters.put("n_jobs", executionSlots == 0 ? -1 : executionSlots);
    return parameters;
  }

  /**
   * Removes an option and its value. An option added after version 0.1.0 is omitted at its default, because
   * saved experiments identify a scheme by its options.
   */
  public static String[] omitOption(String[] options, String flag) {
    List<String> remaining = new ArrayList<>(Arrays.asList(options));
    int index = remaining.lastIndexOf(flag);
    remaining.subList(index, index + 2).clear();
    return remaining.toArray(new String[0]);
  }

  /** Returns the value of an enumerated option, which WEKA's object editor shows as a drop-down list. */
  public static SelectedTag createSelectedTag(String selected, String... choices) {
    Tag[] tags = new Tag[choices.length];
    Arrays.setAll(tags, index -> new Tag(index, choices[index]));
    return new SelectedTag(Arrays.asList(choices).indexOf(selected), tags);
  }

  /** Returns the selected value of an enumerated option, or null if it is {@code defaultChoice}. */
  public static String readChoice(SelectedTag value, String defaultChoice) {
    String choice = value.getSelectedTag().getReadable();
    return choice.equals(defaultChoice) ? null : choice;
  }

  /** Checks that {@code text} parses as the type of {@code defaultValue}. An omitted option's text is empty. */
  private static void validateValue(String name, String text, Object defaultValue) {
    if (text.isEmpty()) {
      return;
    }
    String expected = null;
    if (defaultValue instanceof SelectedTag) {
      Object[] choices = Arrays.stream(((SelectedTag) defaultValue).getTags()).map(Tag::getReadable).toArray();
      expected = Arrays.asList(choices).contains(text) ? null : "one of " + Arrays.toString(choices);
    }
    try {
      if (defaultValue instanceof Integer) {
        Integer.parseInt(text);
      } else if (defaultValue instanceof Double) {
        Double.parseDouble(text);
      }
    } catch (NumberFormatException error) {
      expected = defaultValue instanceof Integer ? "an integer" : "a number";
    }
    if (expected != null) {
      throw new IllegalArgumentException("Option -" + name + " must be " + expected + ", got '" + text + "'");
    }
  }
}
