package wekaca;

import weka.classifiers.Classifier;
import weka.core.BatchPredictor;
import weka.core.Instance;
import weka.core.Instances;

/** Predicts as WEKA's Evaluation does: with the class values masked, and in one batch where that is faster. */
final class Predictions {
  private Predictions() {}

  /** Returns the class distributions as a flat row-major array. */
  static double[] predictDistributions(Classifier classifier, Instances data) throws Exception {
    double[][] batch = predictBatch(classifier, data);
    int classCount = data.numClasses();
    double[] distributions = new double[Math.multiplyExact(data.numInstances(), classCount)];
    for (int row = 0; row < data.numInstances(); row++) {
      double[] distribution = batch == null ? predictRow(classifier, data.instance(row)) : batch[row];
      System.arraycopy(distribution, 0, distributions, row * classCount, classCount);
    }
    return distributions;
  }

  /** Returns null if {@code classifier} has no efficient batch prediction. */
  private static double[][] predictBatch(Classifier classifier, Instances data) throws Exception {
    if (classifier instanceof Automaton) { // Its class column is never sent to Python, so it needs no mask.
      return ((Automaton) classifier).distributionsForInstances(data);
    }
    if (classifier instanceof BatchPredictor
        && ((BatchPredictor) classifier).implementsMoreEfficientBatchPrediction()) {
      Instances masked = new Instances(data);
      masked.forEach(Instance::setClassMissing);
      return ((BatchPredictor) classifier).distributionsForInstances(masked);
    }
    return null;
  }

  private static double[] predictRow(Classifier classifier, Instance row) throws Exception {
    if (Thread.interrupted()) {
      throw new InterruptedException("The prediction was interrupted.");
    }
    Instance masked = (Instance) row.copy();
    masked.setClassMissing();
    return classifier.distributionForInstance(masked);
  }
}
