package wekaca;

import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;

/**
 * Runs a call in a thread of its own, and cancels it on a timeout or an interrupt of the caller.
 *
 * <p>The caller's thread is never stopped: JPype aborts the process if a ThreadDeath reaches its own code.
 */
final class CancellableCall extends Thread {
  private static final String THREAD_NAME = "weka-ca cancellable call";
  private static final long POLL_INTERVAL_MILLIS = 20;
  private static final long GRACE_PERIOD_MILLIS = 300;

  private final Thread caller = getCaller();

  private CancellableCall(Runnable task) {
    super(task, THREAD_NAME);
    setDaemon(true); // A call that cannot be stopped must not block the exit.
  }

  /** Returns the thread that started the current cancellable call, or else the current thread. */
  static Thread getCaller() {
    Thread thread = Thread.currentThread();
    return thread instanceof CancellableCall ? ((CancellableCall) thread).caller : thread;
  }

  static void throwIfInterrupted() throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException("The run was interrupted.");
    }
  }

  /** Returns the call's result. {@code timeoutSeconds} excludes worker startup, and may be infinite. */
  static <T> T runCall(Callable<T> call, double timeoutSeconds) throws Exception {
    throwIfInterrupted();
    FutureTask<T> task = new FutureTask<>(call);
    Thread thread = new CancellableCall(task);
    long startNanos = System.nanoTime();
    thread.start();
    try {
      do {
        thread.join(POLL_INTERVAL_MILLIS);
        if (task.isDone()) {
          return task.get();
        }
      } while (System.nanoTime() - startNanos - StartupTimer.getNanos(thread) <= timeoutSeconds * 1e9);
      throw new TimeoutException();
    } catch (ExecutionException failure) {
      if (failure.getCause() instanceof Error) {
        throw (Error) failure.getCause();
      }
      throw (Exception) failure.getCause();
    } finally {
      if (!task.isDone()) {
        cancelThread(thread);
      }
    }
  }

  /** Interrupts {@code thread}. After a grace period, stops it by force if this Java version allows that. */
  private static void cancelThread(Thread thread) throws InterruptedException {
    thread.interrupt();
    do {
      thread.join(GRACE_PERIOD_MILLIS);
    } while (isInitialisingClass(thread));
    if (!thread.isAlive()) {
      return;
    }
    try {
      Thread.class.getMethod("stop").invoke(thread);
      thread.join(GRACE_PERIOD_MILLIS);
    } catch (ReflectiveOperationException unsupported) {
      // From Java 20 the thread runs until the call ends.
    }
  }

  /** A class whose loading or static initialiser is stopped stays unusable until the JVM exits. */
  private static boolean isInitialisingClass(Thread thread) {
    return Arrays.stream(thread.getStackTrace())
        .map(StackTraceElement::getMethodName)
        .anyMatch(name -> name.equals("<clinit>") || name.equals("loadClass"));
  }
}
