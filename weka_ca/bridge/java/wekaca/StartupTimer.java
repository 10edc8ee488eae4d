package wekaca;

import java.util.Map;
import java.util.WeakHashMap;

/** Accumulates, per thread, the time spent waiting for workers to start, import modules and compile. */
public final class StartupTimer {
  private static final Map<Thread, StartupTimer> TIMERS = new WeakHashMap<>();

  private long totalNanos;
  private long intervalStartNanos;
  private boolean isRunning;

  private StartupTimer() {}

  /** Returns the total of {@code thread}, including an interval in progress. Any thread may call it. */
  public static synchronized long getNanos(Thread thread) {
    StartupTimer timer = TIMERS.get(thread);
    if (timer == null) {
      return 0;
    }
    return timer.totalNanos + (timer.isRunning ? System.nanoTime() - timer.intervalStartNanos : 0);
  }

  static synchronized void addNanos(long nanos) {
    getCurrentTimer().totalNanos += nanos;
  }

  static synchronized void beginInterval() {
    StartupTimer timer = getCurrentTimer();
    timer.intervalStartNanos = System.nanoTime();
    timer.isRunning = true;
  }

  static synchronized void endInterval() {
    StartupTimer timer = getCurrentTimer();
    timer.totalNanos += System.nanoTime() - timer.intervalStartNanos;
    timer.isRunning = false;
  }

  private static StartupTimer getCurrentTimer() {
    return TIMERS.computeIfAbsent(Thread.currentThread(), thread -> new StartupTimer());
  }
}
