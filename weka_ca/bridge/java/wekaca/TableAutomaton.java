package wekaca;

import weka.core.Capabilities;
import weka.core.Capabilities.Capability;
import weka.core.Instances;
import weka.core.OptionMetadata;
import weka.core.WeightedInstancesHandler;
import weka.core.WekaException;

/** An automaton for tabular inputs. A subclass only declares its options. */
public abstract class TableAutomaton extends Automaton implements WeightedInstancesHandler {
  // Saved models store this class's name, this UID, and the names and types of the fields: do not change them.
  private static final long serialVersionUID = 1L;

  /** Null in a model that version 0.1.0 saved. */
  private String group = "";

  protected TableAutomaton(String modelKind) {
    super(modelKind);
  }

  @OptionMetadata(displayName = "group", displayOrder = 99,
      description = "The attribute that identifies each row's group, such as a patient. Validation holds out"
          + " whole groups, and the attribute is never used as a feature. (default: no groups)",
      commandLineParamName = "group", commandLineParamSynopsis = "-group <name>")
  public String getGroup() {
    return group == null ? "" : group;
  }

  public void setGroup(String value) {
    group = value;
  }

  @Override
  public Capabilities getCapabilities() {
    Capabilities capabilities = super.getCapabilities();
    if (!getGroup().isEmpty()) {
      capabilities.enable(Capability.STRING_ATTRIBUTES);
    }
    return capabilities;
  }

  @Override
  protected Layout createLayout(Instances data) throws WekaException {
    return new TableLayout(data, getGroup());
  }
}
