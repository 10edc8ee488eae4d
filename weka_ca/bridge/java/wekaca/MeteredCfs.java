package wekaca;

import java.util.BitSet;
import weka.attributeSelection.BestFirst;
import weka.attributeSelection.CfsSubsetEval;
import weka.core.Instances;

/** WEKA's CFS with unchanged merits. It counts its work, and stops at a work limit. */
public final class MeteredCfs extends CfsSubsetEval {
  private static final long serialVersionUID = 1L;

  private final double workLimit;
  private final double workPerSubset;
  private final double workPerCorrelation;
  private double subsetWork;
  private int attributeCount;

  /** The unit of work is one iteration of the loops over attributes in {@code evaluateSubset}. */
  public MeteredCfs(double workLimit, double workPerSubset, double workPerCorrelation) {
    this.workLimit = workLimit;
    this.workPerSubset = workPerSubset;
    this.workPerCorrelation = workPerCorrelation;
  }

  /** Returns the attribute indices that BestFirst selects, in a {@link CancellableCall}. */
  public int[] selectSubset(Instances data, double timeoutSeconds) throws Exception {
    return CancellableCall.runCall(
        () -> {
          buildEvaluator(data);
          return postProcess(new BestFirst().search(this, data));
        },
        timeoutSeconds);
  }

  public double getWork() {
    return subsetWork + (m_numFilled == null ? 0 : m_numFilled.get() * workPerCorrelation);
  }

  @Override
  public void buildEvaluator(Instances data) throws Exception {
    attributeCount = data.numAttributes();
    super.buildEvaluator(data);
  }

  @Override
  public double evaluateSubset(BitSet subset) throws Exception {
    if (getWork() > workLimit) {
      throw new WorkLimitException();
    }
    subsetWork += workPerSubset;
    for (int index = subset.nextSetBit(0); index >= 0; index = subset.nextSetBit(index + 1)) {
      subsetWork += index; // The superclass scans all lower indices for each member.
    }
    return super.evaluateSubset(subset);
  }

  /** The superclass's step that adds locally predictive attributes has no hook, so its work is estimated. */
  @Override
  public int[] postProcess(int[] subset) throws Exception {
    double relevantCount = 0;
    for (int index = 0; index < attributeCount; index++) {
      BitSet singleton = new BitSet();
      singleton.set(index);
      relevantCount += super.evaluateSubset(singleton) > 0 ? 1 : 0;
    }
    // The step correlates at most all pairs of the attributes that correlate with the class. Assume half.
    if (getWork() + relevantCount * relevantCount / 4 * workPerCorrelation > workLimit) {
      throw new WorkLimitException();
    }
    return super.postProcess(subset);
  }

  /** Thrown when the work would exceed {@code workLimit}. */
  public static final class WorkLimitException extends Exception {
    private static final long serialVersionUID = 1L;
  }
}
