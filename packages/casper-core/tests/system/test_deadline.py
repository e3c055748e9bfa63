import re
import signal

from casper_core.system.deadline import Deadline


def test_it_stops_a_regular_expression():
    with Deadline(0.01) as deadline:
        re.match("(a+)+b", "a" * 100)
    assert deadline.expired


def test_an_outer_alarm_is_put_back():
    with Deadline(500):
        handler = signal.getsignal(signal.SIGALRM)
        with Deadline(100) as inner:
            pass
        assert not inner.expired
        assert signal.getsignal(signal.SIGALRM) == handler
        assert 100 < signal.getitimer(signal.ITIMER_REAL)[0] <= 500
