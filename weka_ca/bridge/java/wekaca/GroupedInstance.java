package wekaca;

import weka.core.DenseInstance;
import weka.core.Instance;
import weka.core.Instances;

/**
 * A training row that has a group, such as a patient. The group is not an attribute, so only the table automata
 * see it. It survives {@link #copy()}, and with that the resampling and the folds of meta-classifiers.
 */
public final class GroupedInstance extends DenseInstance {
  private static final long serialVersionUID = 1L;

  final int group;

  private GroupedInstance(Instance row, int group) {
    super(row);
    this.group = group;
    setDataset(row.dataset());
  }

  /** Replaces each row of {@code data} by a copy that has its entry of {@code groups}. */
  public static void assignGroups(Instances data, int[] groups) {
    for (int row = 0; row < data.size(); row++) {
      data.set(row, new GroupedInstance(data.get(row), groups[row]));
    }
  }

  @Override
  public Object copy() {
    return new GroupedInstance(this, group);
  }

  @Override
  public Instance copy(double[] values) {
    return new GroupedInstance(super.copy(values), group);
  }

  /** A saved model that keeps its training rows, such as IBk, stores neither this class nor the groups. */
  private Object writeReplace() {
    return super.copy();
  }
}
