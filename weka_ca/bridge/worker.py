"""The entry point of a worker process, which serves the Java shim's requests until standard input closes."""

import os
import select
import signal
import sys
import threading
from contextlib import suppress
from io import BufferedReader, BufferedWriter

_PIPE_BYTES = 1 << 20


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group; Java handles it.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")  # Workers run concurrently, so only n_jobs adds threads.
    request_stream, reply_stream = _open_streams()
    if sys.platform != "win32":
        threading.Thread(target=_exit_on_hangup, daemon=True).start()

    # NumPy reads the variables above on import, and the handshake must precede the slow imports.
    from weka_ca.bridge.protocol import HANDSHAKE, read_message, write_message

    reply_stream.write(HANDSHAKE)
    reply_stream.flush()

    from weka_ca.bridge.service import WorkerService

    service = WorkerService()
    while (request := read_message(request_stream)) is not None:
        write_message(reply_stream, *service.handle_request(request))
        del request  # Free the inputs while the worker is idle.
    os._exit(0)  # Nothing needs cleanup, and interpreter shutdown with numba loaded is slow.


def _open_streams() -> tuple[BufferedReader, BufferedWriter]:
    """Reserve the original standard input and output for the protocol."""
    request_stream, reply_stream = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A print goes to standard error, where it cannot corrupt a reply.
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # Larger pipe buffers are only an optimisation.
            fcntl.fcntl(request_stream, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            fcntl.fcntl(reply_stream, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return request_stream, reply_stream


def _exit_on_hangup() -> None:
    """Exit as soon as the JVM's end of standard input closes, even during a fit."""
    poller = select.poll()
    poller.register(0, select.POLLHUP)
    poller.poll()
    os._exit(0)


if __name__ == "__main__":
    main()
