package wekaca;

import java.io.PrintStream;
import weka.Run;

/**
 * A wrapper for standard error that detects a failure of {@code weka.Run}. WEKA catches each exception, prints
 * it and returns normally, so the caller of {@code println} is the only evidence.
 */
final class FailureDetectingStream extends PrintStream {
  private final PrintStream delegate;
  private final boolean isHelpRequested;
  private volatile boolean hasFailed;

  FailureDetectingStream(PrintStream delegate, boolean isHelpRequested) {
    super(delegate, true);
    this.delegate = delegate;
    this.isHelpRequested = isHelpRequested;
  }

  boolean hasFailed() {
    return hasFailed;
  }

  @Override
  public void println(Object line) {
    println(String.valueOf(line));
  }

  @Override
  public void println(String line) {
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      if (!frame.getMethodName().equals("println")) { // Skips wrappers, such as WEKA's logger.
        boolean isStackTrace = frame.getClassName().equals(Throwable.class.getName());
        hasFailed |= isStackTrace || isEntryPoint(frame) && !isHelpRequested;
        break;
      }
    }
    delegate.println(line);
  }

  /** WEKA's command-line entry points print only help and exception messages to standard error. */
  private static boolean isEntryPoint(StackTraceElement frame) {
    return frame.getClassName().equals(Run.class.getName())
        || frame.getMethodName().matches("run(Classifier|Clusterer|Associator|Evaluator|Filter|DataGenerator)")
        || frame.getMethodName().matches("runFile(Loader|Saver)");
  }
}
