package wekaca;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.WekaException;

/** Selects the columns that an estimator reads and encodes them. There is one subclass per input kind. */
public abstract class Layout implements Serializable {
  // Saved models store this class's name, this UID, and the names and types of the fields: do not change them.
  private static final long serialVersionUID = 1L;

  /** Returns the entries of a FIT request's header that depend on the input kind. */
  abstract Map<String, Object> buildHeader(Instances data, List<Instance> rows);

  abstract MessagePart encodeInputs(List<Instance> rows) throws WekaException;
}
