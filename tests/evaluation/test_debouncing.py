import signal

import pytest

from weka_ca.errors import RepeatedInterrupt
from weka_ca.evaluation import interrupts
from weka_ca.evaluation.interrupts import debounce_interrupts


@pytest.fixture(autouse=True)
def install_handlers():
    numbers = signal.SIGINT, signal.SIGTERM
    previous_handlers = [signal.signal(number, signal.default_int_handler) for number in numbers]
    yield
    for number, handler in zip(numbers, previous_handlers, strict=True):
        signal.signal(number, handler)


def catch_interrupt(signal_number):
    try:
        signal.raise_signal(signal_number)
    except KeyboardInterrupt as interrupt:
        return type(interrupt)
    return None


def test_only_a_later_ctrl_c_counts_as_a_second_interrupt(monkeypatch):
    monkeypatch.setattr(interrupts, "_DEBOUNCE_SECONDS", 1000)
    with debounce_interrupts():
        assert catch_interrupt(signal.SIGINT) is KeyboardInterrupt
        assert catch_interrupt(signal.SIGINT) is None
        monkeypatch.setattr(interrupts, "_DEBOUNCE_SECONDS", -1)
        assert catch_interrupt(signal.SIGTERM) is None
        assert catch_interrupt(signal.SIGINT) is RepeatedInterrupt
    assert catch_interrupt(signal.SIGTERM) is KeyboardInterrupt


def test_a_handler_that_does_not_raise_receives_every_signal():
    received = []
    signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    with debounce_interrupts():
        signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGTERM)
    assert received == [signal.SIGTERM] * 2
