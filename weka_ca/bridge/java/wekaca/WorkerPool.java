package wekaca;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import weka.core.WekaException;

/** The JVM's pool of workers. It grows on demand, and a thread holds a worker for one task at a time. */
public final class WorkerPool {
  private static final int MAX_WORKERS = Math.max(2, Runtime.getRuntime().availableProcessors());
  private static final long IDLE_TIMEOUT_NANOS = TimeUnit.MINUTES.toNanos(10);
  private static final long WATCHDOG_INTERVAL_MILLIS = 50;
  private static final List<WorkerSlot> SLOTS = new ArrayList<>();
  private static boolean isWatchdogRunning;

  /** A sequence of requests that must go to the same worker. */
  interface WorkerTask<T> {
    T runTask(Worker worker) throws IOException, WekaException;
  }

  /** A worker and its state in the pool. The mutable fields are guarded by the lock on the pool's class. */
  private static final class WorkerSlot {
    final Worker worker;
    /** The thread that holds the worker, or that held it last. */
    Thread owner;
    /** The thread for which {@code owner} ran. It prefers this worker, which has its model in the cache. */
    Thread caller;
    boolean isBusy;
    long releaseNanos;

    WorkerSlot(Worker worker) {
      this.worker = worker;
    }
  }

  private WorkerPool() {}

  /** Starts up to {@code workerCount} workers in the background, and warms each up for {@code modelKinds}. */
  public static void warmUpWorkers(String[] modelKinds, int workerCount) {
    for (int index = 0; index < Math.min(workerCount, MAX_WORKERS) && modelKinds.length > 0; index++) {
      int firstKindIndex = index; // Workers start with different kinds, so that those compile in parallel.
      startDaemonThread("weka-ca warm-up", () -> {
        try {
          for (int offset = 0; offset < modelKinds.length; offset++) {
            runWithWorker(modelKinds[(firstKindIndex + offset) % modelKinds.length], worker -> null);
          }
        } catch (WekaException | InterruptedException ignored) {
          // The first real request fails in the same way, and reports the error.
        }
      });
    }
  }

  /** Runs {@code task} on a worker that is warm for {@code modelKind}. An interrupt kills the worker. */
  static <T> T runWithWorker(String modelKind, WorkerTask<T> task) throws WekaException, InterruptedException {
    WorkerSlot slot = acquireSlot(modelKind);
    Worker worker = slot.worker;
    long previousReplyCount = worker.getReplyCount();
    boolean isReusable = false;
    try {
      if (!worker.isWarm(modelKind)) {
        StartupTimer.beginInterval();
        try {
          worker.sendWarmUp(modelKind);
        } finally {
          StartupTimer.endInterval();
        }
      }
      T result = task.runTask(worker);
      isReusable = true;
      return result;
    } catch (WorkerException error) {
      isReusable = true;
      throw new WekaException(error.getMessage(), error.getCause());
    } catch (IOException error) {
      CancellableCall.throwIfInterrupted();
      boolean hasExitedWhileIdle = previousReplyCount > 0 && worker.getReplyCount() == previousReplyCount;
      if (!hasExitedWhileIdle) {
        throw worker.diagnoseFailure(modelKind, error);
      }
    } finally {
      if (!isReusable) {
        worker.killProcess();
      }
      releaseSlot(slot);
    }
    return runWithWorker(modelKind, task); // The task did not cause the exit, so retry it on another worker.
  }

  private static synchronized WorkerSlot acquireSlot(String modelKind) throws WekaException, InterruptedException {
    CancellableCall.throwIfInterrupted();
    WorkerSlot slot = findIdleSlot(modelKind);
    if (slot == null) {
      StartupTimer.beginInterval();
      try {
        while (slot == null && SLOTS.size() >= MAX_WORKERS) {
          WorkerPool.class.wait();
          slot = findIdleSlot(modelKind);
        }
        slot = slot == null ? createSlot() : slot;
      } finally {
        StartupTimer.endInterval();
      }
    }
    slot.owner = Thread.currentThread();
    slot.caller = CancellableCall.getCaller();
    slot.isBusy = true;
    return slot;
  }

  /** Prefers this thread's previous worker, which has cached its last model, then a warm one. May return null. */
  private static WorkerSlot findIdleSlot(String modelKind) {
    SLOTS.removeIf(slot -> !slot.isBusy && !slot.worker.isAlive());
    WorkerSlot candidate = null;
    for (WorkerSlot slot : SLOTS) {
      if (!slot.isBusy && slot.caller == CancellableCall.getCaller()) {
        return slot;
      }
      if (!slot.isBusy && (candidate == null || !candidate.worker.isWarm(modelKind))) {
        candidate = slot;
      }
    }
    return candidate;
  }

  private static WorkerSlot createSlot() throws WekaException {
    WorkerSlot slot = new WorkerSlot(new Worker());
    SLOTS.add(slot);
    if (!isWatchdogRunning) {
      isWatchdogRunning = true;
      startDaemonThread("weka-ca watchdog", WorkerPool::runWatchdog);
    }
    return slot;
  }

  private static synchronized void releaseSlot(WorkerSlot slot) {
    slot.isBusy = false;
    slot.releaseNanos = System.nanoTime();
    WorkerPool.class.notifyAll();
  }

  /** Kills evicted workers. An interrupt does not unblock a pipe read, but the writer's exit does. */
  private static void runWatchdog() {
    for (List<Worker> evicted = evictWorkers(); evicted != null; evicted = evictWorkers()) {
      evicted.forEach(Worker::killProcess);
      try {
        Thread.sleep(WATCHDOG_INTERVAL_MILLIS);
      } catch (InterruptedException ignored) {
        // The watchdog exits only when the pool is empty.
      }
    }
  }

  /** Removes and returns the workers to kill. Returns null if the pool was empty, which stops the watchdog. */
  private static synchronized List<Worker> evictWorkers() {
    isWatchdogRunning = !SLOTS.isEmpty();
    List<Worker> evicted = new ArrayList<>();
    for (WorkerSlot slot : new ArrayList<>(SLOTS)) {
      if (shouldEvict(slot)) {
        evicted.add(slot.worker);
        SLOTS.remove(slot);
      }
    }
    return isWatchdogRunning ? evicted : null;
  }

  private static boolean shouldEvict(WorkerSlot slot) {
    return slot.isBusy
        ? slot.owner.isInterrupted() || slot.worker.hasHandshakeTimedOut()
        : System.nanoTime() - slot.releaseNanos > IDLE_TIMEOUT_NANOS;
  }

  private static void startDaemonThread(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    thread.start();
  }
}
