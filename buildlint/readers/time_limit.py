"""The last line of defence against input that slips through every reader's own bounds."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from buildlint.model.errors import Unreadable

MAX_SECONDS = 15  # of CPU time, for one file with all that it includes


class _OutOfTime(BaseException):
    """Not an Exception, so that it passes the guards of the files that are being read further in."""


def _interrupt(*_: object) -> None:
    raise _OutOfTime


@contextmanager
def time_limit() -> Iterator[None]:
    """Does nothing inside another limit, on Windows, and outside the main thread, where signals are not to be had."""
    try:
        is_free = signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)
        before = signal.signal(signal.SIGVTALRM, _interrupt) if is_free else None
    except (AttributeError, ValueError):
        is_free = False
    if not is_free:
        yield
        return
    # It goes off again each second, in case clean-up code is slow as well.
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_SECONDS, 1)
    try:
        yield
    except _OutOfTime:
        raise Unreadable(f"reading it takes more than {MAX_SECONDS} seconds") from None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
