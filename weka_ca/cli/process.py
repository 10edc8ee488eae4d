"""Process-wide settings for the command line, which the library must not change."""

import _thread
import gc
import io
import os
import signal
import sys
import time


def configure_process() -> None:
    # SIGTERM then cleans up as Ctrl-C does. A shell starts background jobs with SIGINT ignored.
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, signal.default_int_handler)
    sys.unraisablehook = _resend_lost_interrupt
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe's encoding may lack some characters.
    # A fold that returns from Java waits for the GIL, which the tracking thread holds for 5 ms by default.
    sys.setswitchinterval(0.0003)
    _freeze_imported_objects()


def _resend_lost_interrupt(unraisable: sys.UnraisableHookArgs) -> None:
    """Python discards exceptions from finalisers and ``gc`` callbacks, including KeyboardInterrupt."""

    def send_interrupt() -> None:
        time.sleep(0.02)  # Without a delay it could be raised, and discarded, in this hook.
        os.kill(os.getpid(), signal.SIGINT)

    if unraisable.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(unraisable)
    elif not sys.is_finalizing():
        _thread.start_new_thread(send_interrupt, ())  # threading.Thread takes locks, which may be held.


def _freeze_imported_objects() -> None:
    """Imports create most objects, and JPype triggers a full Python collection after each of Java's."""
    module_count = 0

    def freeze_new_imports(phase: str, _: dict[str, int]) -> None:
        nonlocal module_count
        if phase == "stop" and len(sys.modules) != module_count:
            module_count = len(sys.modules)
            gc.freeze()

    gc.set_threshold(50_000)
    gc.callbacks.append(freeze_new_imports)
