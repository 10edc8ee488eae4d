package wekaca;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import weka.core.WekaException;

/** One Python worker process. Only one thread at a time may send requests, but any thread may kill it. */
final class Worker {
  private static final String HANDSHAKE_PREFIX = "weka-ca worker ";
  private static final int HANDSHAKE_TIMEOUT_SECONDS = Integer.getInteger("wekaca.handshakeTimeoutSeconds", 20);
  private static final int SIGKILL_EXIT_STATUS = 128 + 9;

  final Channel channel;
  private final String interpreter;
  private final Process process;
  private final Thread stderrReader = new Thread(this::readStderr, "weka-ca worker stderr");
  private final long startNanos = System.nanoTime();
  private final Set<String> warmModelKinds = new HashSet<>();
  private long replyCount;
  private volatile boolean hasCompletedHandshake;
  private volatile boolean isKilled;
  private volatile String lastStderrLine = "";

  Worker() throws WekaException {
    interpreter = Installation.findInterpreter();
    try {
      // -P keeps the working directory off sys.path, where a user's numpy.py would shadow the library.
      process = new ProcessBuilder(interpreter, "-P", "-m", "weka_ca.bridge.worker").start();
    } catch (IOException error) {
      throw new WekaException(
          "Cannot start the Python interpreter " + interpreter + ". " + Installation.REINSTALL_HINT, error);
    }
    channel = new Channel(process.getInputStream(), process.getOutputStream());
    stderrReader.setDaemon(true);
    stderrReader.start();
  }

  static boolean isDebugEnabled() {
    return Boolean.getBoolean("wekaca.debug");
  }

  boolean isWarm(String modelKind) {
    return warmModelKinds.contains(modelKind);
  }

  /** Blocks until the process has imported the estimator of {@code modelKind} and loaded its kernels. */
  void sendWarmUp(String modelKind) throws IOException, WekaException {
    if (!hasCompletedHandshake) {
      awaitHandshake();
    }
    channel.writeMessage(MessageKind.WARM_UP, MessagePart.encodeText(modelKind));
    if (readReplyKind(modelKind) == MessageKind.OK) {
      channel.readLong(); // Discards the compile time, because the pool times the whole warm-up.
    }
    warmModelKinds.add(modelKind);
  }

  /**
   * Sends a request, and returns OK or CACHE_MISS. After OK, the caller must read the reply's remaining parts
   * from {@link #channel}.
   */
  MessageKind sendRequest(String modelKind, MessageKind requestKind, MessagePart... parts)
      throws IOException, WorkerException {
    channel.writeMessage(requestKind, parts);
    MessageKind replyKind = readReplyKind(modelKind);
    if (replyKind == MessageKind.OK) {
      long compileNanos = channel.readLong();
      StartupTimer.addNanos(compileNanos);
    }
    return replyKind;
  }

  long getReplyCount() {
    return replyCount;
  }

  boolean isAlive() {
    return !isKilled && process.isAlive();
  }

  boolean hasHandshakeTimedOut() {
    return !hasCompletedHandshake
        && System.nanoTime() - startNanos > TimeUnit.SECONDS.toNanos(HANDSHAKE_TIMEOUT_SECONDS);
  }

  void killProcess() {
    isKilled = true;
    process.destroyForcibly();
  }

  /** Translates an I/O error on the channel into an exception that names its cause. */
  WekaException diagnoseFailure(String modelKind, IOException error) throws InterruptedException {
    if (hasHandshakeTimedOut()) {
      return new WekaException(interpreter + " did not send the worker handshake within "
          + HANDSHAKE_TIMEOUT_SECONDS + " seconds. " + Installation.REINSTALL_HINT);
    }
    String cause = error.getMessage();
    if (process.waitFor(500, TimeUnit.MILLISECONDS)) {
      stderrReader.join(200);
      cause = process.exitValue() == SIGKILL_EXIT_STATUS
          ? "killed by SIGKILL, possibly out of memory"
          : ("exit status " + process.exitValue() + " " + lastStderrLine).trim();
    }
    return new WekaException(
        hasCompletedHandshake
            ? modelKind + "'s Python worker exited unexpectedly (" + cause + "). The next run starts a new one."
            : interpreter + " cannot run weka-ca (" + cause + "). " + Installation.REINSTALL_HINT);
  }

  private void awaitHandshake() throws IOException, WekaException {
    String line;
    do { // Python's sitecustomize may print before the handshake.
      line = channel.readLine();
    } while (!line.startsWith(HANDSHAKE_PREFIX));
    String workerVersion = line.substring(HANDSHAKE_PREFIX.length());
    String jarVersion = Installation.readVersion();
    if (!workerVersion.equals(jarVersion)) {
      throw new WekaException("The jar is from weka-ca " + jarVersion + ", but " + interpreter + " has weka-ca "
          + workerVersion + ". " + Installation.REINSTALL_HINT);
    }
    hasCompletedHandshake = true;
  }

  /** Returns OK or CACHE_MISS, and throws for any other reply. */
  private MessageKind readReplyKind(String modelKind) throws IOException, WorkerException {
    MessageKind kind = channel.readMessageHeader();
    replyCount++;
    switch (kind) {
      case OK:
      case CACHE_MISS:
        return kind;
      case ERROR:
        throw new WorkerException(modelKind + ": " + channel.readText(), channel.readText());
      default:
        throw new IOException("the reply is malformed: " + kind + " is a request kind");
    }
  }

  private void readStderr() {
    try (BufferedReader stderr =
        new BufferedReader(new InputStreamReader(process.getErrorStream(), StandardCharsets.UTF_8))) {
      for (String line = stderr.readLine(); line != null; line = stderr.readLine()) {
        lastStderrLine = line.trim().isEmpty() ? lastStderrLine : line;
        if (isDebugEnabled()) {
          System.err.println(line);
        }
      }
    } catch (IOException ignored) {
      // Killing the process closes the stream.
    }
  }
}
