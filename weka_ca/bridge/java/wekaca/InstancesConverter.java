package wekaca;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import weka.core.Attribute;
import weka.core.DenseInstance;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.converters.ArffLoader.ArffReader;

/** Converts between {@link Instances} and flat row-major arrays, for {@code weka_ca.bridge.instances}. */
public final class InstancesConverter {
  private InstancesConverter() {}

  /** Returns a data set without rows. An attribute whose entry in {@code labels} is null is numeric. */
  public static Instances createHeader(String relationName, String[] attributeNames, String[][] labels) {
    ArrayList<Attribute> attributes = new ArrayList<>();
    for (int column = 0; column < attributeNames.length; column++) {
      attributes.add(
          labels[column] == null
              ? new Attribute(attributeNames[column])
              : new Attribute(attributeNames[column], Arrays.asList(labels[column])));
    }
    return new Instances(relationName, attributes, 0);
  }

  /** Returns a data set with the rows in {@code values}. If {@code weights} is null, every weight is 1. */
  public static Instances createInstances(Instances header, double[] values, double[] weights) {
    int columnCount = header.numAttributes();
    int rowCount = values.length / columnCount;
    Instances data = new Instances(header, rowCount);
    for (int row = 0; row < rowCount; row++) {
      double[] rowValues = Arrays.copyOfRange(values, row * columnCount, (row + 1) * columnCount);
      data.add(new DenseInstance(weights == null ? 1 : weights[row], rowValues));
    }
    return data;
  }

  /** Inserts a string attribute as the first column. */
  public static void prependStrings(Instances data, String attributeName, String[] strings) {
    data.insertAttributeAt(new Attribute(attributeName, true), 0);
    for (int row = 0; row < data.numInstances(); row++) {
      data.instance(row).setValue(0, strings[row]);
    }
  }

  /** Replaces the rows of {@code reader.getData()} with the next batch. Returns false at the end of the input. */
  public static boolean readBatch(ArffReader reader, int maxRows) throws IOException {
    Instances batch = reader.getData();
    batch.delete();
    Instance row;
    while (batch.size() < maxRows && (row = reader.readInstance(batch)) != null) {
      batch.add(row);
    }
    return !batch.isEmpty();
  }

  public static String[] getLabels(Attribute attribute) {
    String[] labels = new String[attribute.numValues()];
    Arrays.setAll(labels, attribute::value);
    return labels;
  }

  public static double[] flattenValues(Instances data) {
    int columnCount = data.numAttributes();
    double[] values = new double[Math.multiplyExact(data.numInstances(), columnCount)];
    for (int row = 0; row < data.numInstances(); row++) {
      Instance instance = data.instance(row);
      for (int sparseIndex = 0; sparseIndex < instance.numValues(); sparseIndex++) {
        values[row * columnCount + instance.index(sparseIndex)] = instance.valueSparse(sparseIndex);
      }
    }
    return values;
  }

  public static double[] getWeights(Instances data) {
    return data.stream().mapToDouble(Instance::weight).toArray();
  }
}
