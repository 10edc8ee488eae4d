package wekaca;

import weka.classifiers.Classifier;
import weka.core.Instances;

/** Times fits and predictions inside the JVM, which excludes waits for Python's GIL, minus worker startup. */
public final class ClassifierTimer {
  private long elapsedNanos;

  /** Fits in a {@link CancellableCall}. */
  public void timeFit(Classifier classifier, Instances data, double timeoutSeconds) throws Exception {
    elapsedNanos +=
        CancellableCall.runCall(
            () -> {
              long startNanos = readClock();
              classifier.buildClassifier(data);
              return readClock() - startNanos;
            },
            timeoutSeconds);
  }

  /** Returns the class distributions as a flat row-major array. */
  public double[] timePrediction(Classifier classifier, Instances data) throws Exception {
    long startNanos = readClock();
    double[] distributions = Predictions.predictDistributions(classifier, data);
    elapsedNanos += readClock() - startNanos;
    return distributions;
  }

  public double getSeconds() {
    return elapsedNanos / 1e9;
  }

  /** Reads a clock that pauses while this thread waits for worker startup. */
  private static long readClock() {
    return System.nanoTime() - StartupTimer.getNanos(Thread.currentThread());
  }
}
