package weka.classifiers.ca;

import java.util.Map;
import weka.core.OptionMetadata;
import weka.core.TechnicalInformation;
import weka.core.TechnicalInformation.Field;
import weka.core.TechnicalInformationHandler;
import wekaca.TableAutomaton;

/** The WEKA classifier for {@code weka_ca.SCAClassifier}. */
public class SCA extends TableAutomaton implements TechnicalInformationHandler {
  // Saved models store this class's name, this UID, and the names and types of the fields: do not change them.
  private static final long serialVersionUID = 1L;

  static final String CELLS_DESCRIPTION = "The number of cells along each attribute: auto to select it on the"
      + " training rows, fitted for a formula fitted to the SCA paper's counts, one count such as 8, or one count"
      + " per attribute such as 8,4,16. (default auto)";

  private String cells = "auto";
  private double threshold = 30;
  private double coverage = 0.95;
  private double validationFraction = 0.25;
  private boolean discardValidation;
  private int minSteps = -1;
  private int maxSteps;
  private int maxCells = 2_000_000;

  public SCA() {
    super("SCA");
  }

  @Override
  public String globalInfo() {
    return "A stochastic cellular automaton. Training rows are heat sources in a lattice, and their labels"
        + " propagate with the heat.\n\nFor more information, see:\n\n" + getTechnicalInformation();
  }

  @Override
  public TechnicalInformation getTechnicalInformation() {
    TechnicalInformation citation = new TechnicalInformation(TechnicalInformation.Type.INPROCEEDINGS);
    citation.setValue(Field.AUTHOR, "Tuğba Usta and Enes Burak Dündar and Emin Erkan Korkmaz");
    citation.setValue(Field.TITLE, "A Cellular Automata based Classification Algorithm");
    citation.setValue(Field.BOOKTITLE, "8th International Conference on Pattern Recognition Applications and Methods");
    citation.setValue(Field.PAGES, "155-162");
    citation.setValue(Field.YEAR, "2019");
    return citation;
  }

  @Override
  protected void putParameters(Map<String, Object> parameters) {
    parameters.put("cells", cells);
    parameters.put("threshold", threshold);
    parameters.put("coverage", coverage);
    parameters.put("validation_fraction", validationFraction);
    parameters.put("discard_validation", discardValidation);
    parameters.put("min_steps", minSteps);
    parameters.put("max_steps", maxSteps);
    parameters.put("max_cells", maxCells);
  }

  @OptionMetadata(displayName = "cells", displayOrder = 1,
      description = CELLS_DESCRIPTION,
      commandLineParamName = "cells", commandLineParamSynopsis = "-cells <text>")
  public String getCells() {
    return cells;
  }

  public void setCells(String value) {
    cells = value;
  }

  @OptionMetadata(displayName = "threshold", displayOrder = 2,
      description = "The temperature, in [0, 100), above which a cell adopts a neighbour's class. (default 30)",
      commandLineParamName = "threshold", commandLineParamSynopsis = "-threshold <num>")
  public double getThreshold() {
    return threshold;
  }

  public void setThreshold(double value) {
    threshold = value;
  }

  @OptionMetadata(displayName = "coverage", displayOrder = 3,
      description = "The fraction of validation rows that must lie in labelled cells for training to stop."
          + " (default 0.95)",
      commandLineParamName = "coverage", commandLineParamSynopsis = "-coverage <num>")
  public double getCoverage() {
    return coverage;
  }

  public void setCoverage(double value) {
    coverage = value;
  }

  @OptionMetadata(displayName = "validationFraction", displayOrder = 4,
      description = "The fraction of rows held out for the stopping criterion. (default 0.25)",
      commandLineParamName = "validation-fraction", commandLineParamSynopsis = "-validation-fraction <num>")
  public double getValidationFraction() {
    return validationFraction;
  }

  public void setValidationFraction(double value) {
    validationFraction = value;
  }

  @OptionMetadata(displayName = "discardValidation", displayOrder = 5,
      description = "Exclude the validation rows from the model, as the paper does, instead of refitting on all"
          + " rows.",
      commandLineParamName = "discard-validation",
      commandLineParamSynopsis = "-discard-validation",
      commandLineParamIsFlag = true)
  public boolean getDiscardValidation() {
    return discardValidation;
  }

  public void setDiscardValidation(boolean value) {
    discardValidation = value;
  }

  @OptionMetadata(displayName = "minSteps", displayOrder = 6,
      description = "The minimum number of steps, or -1 for a value that decreases with the number of attributes."
          + " The paper uses 0. (default -1)",
      commandLineParamName = "min-steps", commandLineParamSynopsis = "-min-steps <int>")
  public int getMinSteps() {
    return minSteps;
  }

  public void setMinSteps(int value) {
    minSteps = value;
  }

  @OptionMetadata(displayName = "maxSteps", displayOrder = 7,
      description = "The maximum number of steps, or 0 for a limit that grows with the data. (default 0)",
      commandLineParamName = "max-steps", commandLineParamSynopsis = "-max-steps <int>")
  public int getMaxSteps() {
    return maxSteps;
  }

  public void setMaxSteps(int value) {
    maxSteps = value;
  }

  @OptionMetadata(displayName = "maxCells", displayOrder = 8,
      description = "The maximum number of cells in the lattice. (default 2000000)",
      commandLineParamName = "max-cells", commandLineParamSynopsis = "-max-cells <int>")
  public int getMaxCells() {
    return maxCells;
  }

  public void setMaxCells(int value) {
    maxCells = value;
  }

  public static void main(String[] options) {
    runClassifier(new SCA(), options);
  }
}
