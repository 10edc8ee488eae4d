package wekaca;

import weka.core.WekaException;

/** An ERROR reply: the request raised an exception in Python, and the worker remains usable. */
final class WorkerException extends WekaException {
  private static final long serialVersionUID = 1L;

  WorkerException(String message, String traceback) {
    super(message, Worker.isDebugEnabled() ? new Exception(traceback) : null);
  }
}
