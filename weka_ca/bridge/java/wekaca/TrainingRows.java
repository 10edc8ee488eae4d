package wekaca;

import java.util.ArrayList;
import java.util.List;
import weka.core.Instance;
import weka.core.Instances;

/** The rows that have a class value and a non-zero weight, with their encoded labels and weights. */
final class TrainingRows {
  final List<Instance> rows;
  final MessagePart labels;
  /** Empty if every weight is 1. */
  final MessagePart weights;

  TrainingRows(Instances data) {
    rows = new ArrayList<>(data.size());
    double[] classValues = new double[data.size()];
    boolean isWeighted = false;
    int classIndex = data.classIndex();
    for (Instance row : data) {
      double label = row.value(classIndex);
      if (!Double.isNaN(label) && row.weight() != 0) {
        classValues[rows.size()] = label;
        isWeighted |= row.weight() != 1;
        rows.add(row);
      }
    }
    labels = MessagePart.encodeDoubles(classValues, rows.size());
    double[] rowWeights = isWeighted ? rows.stream().mapToDouble(Instance::weight).toArray() : new double[0];
    weights = MessagePart.encodeDoubles(rowWeights, rowWeights.length);
  }
}
