"""Forwarding of Ctrl-C to the JVM while Python's main thread is blocked in a Java call.

Python runs a signal handler only after that call returns, but it writes to the wakeup socket immediately.
"""

import builtins
import os
import selectors
import signal
import socket
import threading
from contextlib import suppress
from types import FrameType

import jpype

_FORWARDED_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_forwarder: _SignalForwarder | None = None


def forward_interrupts() -> None:
    """Start forwarding. Do nothing outside the main thread, or if an event loop owns the wakeup socket."""
    global _forwarder
    if threading.current_thread() is not threading.main_thread():
        return
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    previous_descriptor = signal.set_wakeup_fd(sender.fileno(), warn_on_full_buffer=False)
    if previous_descriptor != -1:
        signal.set_wakeup_fd(previous_descriptor)
        receiver.close()
        sender.close()
        return
    sender.detach()  # The descriptor stays open until the process exits.
    _forwarder = forwarder = _SignalForwarder(receiver)
    forwarder.install_handlers()
    if hasattr(builtins, "get_ipython"):  # A notebook restores the default handler before each cell.
        builtins.get_ipython().events.register("pre_run_cell", lambda _: forwarder.install_handlers())
    if hasattr(os, "register_at_fork"):  # A forked child would write to the parent's wakeup socket.
        os.register_at_fork(after_in_child=forwarder.uninstall_handlers)
    threading.Thread(target=forwarder.forward_signals, name="weka-ca Ctrl-C", daemon=True).start()


def discard_handled_signals() -> None:
    """Prevent the signals that Python has already handled from interrupting a later Java call.

    A temporary handler leaves its signal in the wakeup socket. If that handler is removed before the
    forwarding thread runs, the signal appears to be pending. Outside the main thread this does nothing.
    """
    if _forwarder is not None and threading.current_thread() is threading.main_thread():
        _forwarder.discard_signals()


class _SignalForwarder:
    """Interrupts the main Java thread for each signal that will raise KeyboardInterrupt.

    The forwarding thread and the main thread both drain the socket under one lock. The main thread can
    discard all that it finds, because it runs the handler of a pending signal before it calls Java again.
    """

    def __init__(self, receiver: socket.socket) -> None:
        receiver.setblocking(False)
        self._receiver = receiver
        self._main_java_thread = jpype.JClass("java.lang.Thread").currentThread()
        self._has_interrupted_java = False
        self._lock = threading.RLock()  # A second Ctrl-C can re-enter the handler.

    def install_handlers(self) -> None:
        """Replace ``default_int_handler`` where it is set, and leave any other handler in place."""
        for signal_number in _FORWARDED_SIGNALS:
            if signal.getsignal(signal_number) is signal.default_int_handler:
                with suppress(ValueError):  # A notebook may run a cell outside the main thread.
                    signal.signal(signal_number, self._handle_signal)

    def uninstall_handlers(self) -> None:
        global _forwarder
        _forwarder = None
        signal.set_wakeup_fd(-1)
        for signal_number in filter(self._has_handler, _FORWARDED_SIGNALS):
            signal.signal(signal_number, signal.default_int_handler)

    def forward_signals(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._receiver, selectors.EVENT_READ)
            while True:
                selector.select()
                with self._lock:
                    if any(map(self._has_handler, self._drain_socket())) and jpype.isJVMStarted():
                        self._has_interrupted_java = True
                        self._main_java_thread.interrupt()

    def discard_signals(self) -> None:
        with self._lock:
            self._drain_socket()
            # Clear the interrupt flag. Some classifiers ignore it, and it would then abort the next fit.
            if self._has_interrupted_java and jpype.isJVMStarted():
                self._main_java_thread.interrupted()
                self._has_interrupted_java = False

    def _handle_signal(self, signal_number: int, frame: FrameType | None) -> None:
        self.discard_signals()
        raise KeyboardInterrupt

    def _has_handler(self, signal_number: int) -> bool:
        return signal.getsignal(signal_number) == self._handle_signal

    def _drain_socket(self) -> bytes:
        """Return the pending signal numbers, one per byte."""
        try:
            return self._receiver.recv(4096)
        except BlockingIOError:
            return b""
