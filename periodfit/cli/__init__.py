"""The command line's process: its signals, its standard streams and its exit.

Nothing slow is imported before the signals are taken over, so that an early Ctrl-C is quiet too.
"""

import gc
import os
import signal
import sys
import time

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
CLEANUP_SECONDS = 2
"""A closing terminal signals twice, and so does an impatient user. The echo must not stop the cleanup."""


class Stopper:
    """Unwinds, where the default would die on the spot: that removes drafts and stops the workers."""

    def __init__(self) -> None:
        self.code = 0
        self._since = -float("inf")
        # What the caller ignores, as nohup does, stays ignored.
        self._signals = [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
        for number in self._signals:
            signal.signal(number, self._stop)

    def _stop(self, number: int, frame: object) -> None:
        if time.monotonic() - self._since > CLEANUP_SECONDS:
            self.code, self._since = 128 + number, time.monotonic()
            raise SystemExit(self.code)

    def release(self) -> None:
        for number in self._signals:
            signal.signal(number, signal.SIG_IGN if self.code else signal.SIG_DFL)


def main() -> None:
    stopper = Stopper()
    try:
        code = _run()
    except BaseException:
        # A library that is interrupted as it loads may raise an error of its own.
        if not (code := stopper.code):
            raise
    stopper.release()
    # Sweeping the imports' objects at exit would be a sixth of a small run. Triton lists any that are left.
    if "triton" not in sys.modules:
        gc.freeze()
    sys.exit(code)


def _run() -> int:
    _fill_closed_streams()
    from periodfit.core.threads import GC_THRESHOLD, ONE_THREAD

    os.environ.update(ONE_THREAD)
    gc.set_threshold(GC_THRESHOLD)
    # After a signal, loky's helper process would tell the user of the semaphores that it then frees.
    sys.warnoptions.append("ignore:resource_tracker")
    import logging

    from periodfit.cli.app import execute

    logging.disable()  # Libraries' logs, such as Dask's on losing its scheduler, would bury our one line.
    return execute(sys.argv[1:])


def _fill_closed_streams() -> None:
    """The next file opened would take a closed stream's number, and with it all that is written there.

    A closed stdin becomes empty, stderr discards, and stdout still refuses a result.
    """
    for name, mode, access in (
        ("stdin", "r", os.O_RDONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    ):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, access)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="replace", closefd=False))
