package weka.classifiers.ca;

import java.util.Map;
import weka.core.OptionMetadata;
import weka.core.TechnicalInformation;
import weka.core.TechnicalInformation.Field;
import weka.core.TechnicalInformationHandler;
import wekaca.TableAutomaton;

/** The WEKA classifier for {@code weka_ca.VotingCAClassifier}. */
public class VotingCA extends TableAutomaton implements TechnicalInformationHandler {
  // Saved models store this class's name, this UID, and the names and types of the fields: do not change them.
  private static final long serialVersionUID = 1L;

  private String cells = "auto";

  public VotingCA() {
    super("VotingCA");
  }

  @Override
  public String globalInfo() {
    return "A cellular automaton in which each empty cell adopts the majority class of its neighbours."
        + "\n\nFor more information, see:\n\n" + getTechnicalInformation();
  }

  @Override
  public TechnicalInformation getTechnicalInformation() {
    TechnicalInformation citation = new TechnicalInformation(TechnicalInformation.Type.ARTICLE);
    citation.setValue(Field.AUTHOR, "Tom Fawcett");
    citation.setValue(Field.TITLE, "Data mining with cellular automata");
    citation.setValue(Field.JOURNAL, "ACM SIGKDD Explorations Newsletter");
    citation.setValue(Field.VOLUME, "10");
    citation.setValue(Field.NUMBER, "1");
    citation.setValue(Field.PAGES, "32-39");
    citation.setValue(Field.YEAR, "2008");
    return citation;
  }

  @Override
  protected void putParameters(Map<String, Object> parameters) {
    parameters.put("cells", cells);
  }

  @OptionMetadata(displayName = "cells", displayOrder = 1,
      description = SCA.CELLS_DESCRIPTION,
      commandLineParamName = "cells", commandLineParamSynopsis = "-cells <text>")
  public String getCells() {
    return cells;
  }

  public void setCells(String value) {
    cells = value;
  }

  public static void main(String[] options) {
    runClassifier(new VotingCA(), options);
  }
}
