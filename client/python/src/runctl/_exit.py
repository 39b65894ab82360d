"""Closes a run when its script exits.

Python hides the exit code from exit handlers, so it has to be pieced together. In doubt nothing
more is saved. No worker sees an attached script's code either, so its run is then paused, which
loses nothing and claims nothing.
"""

import atexit
import dis
import multiprocessing.util
import os
import sys
import threading
import traceback
from types import FrameType
from typing import Any, NoReturn

from runctl._run import Run

_UNKNOWN_EXIT = (
    "runctl cannot see this script's exit code, so {} is paused. To end the run, "
    "call run.finish(), use `with runctl.init(...) as run:`, or `runctl stop` it."
)


def close_at_exit(run: Run, attached: bool) -> None:
    earlier = getattr(sys, "last_value", None)
    exits = _record_exits() if run.id else []
    script = _outermost_frame()

    def close() -> None:
        error = getattr(sys, "last_value", None)
        in_doubt = False
        if multiprocessing.parent_process():
            error = sys.exc_info()[1]
        elif attached and (hasattr(sys, "ps1") or "ipykernel" in sys.modules):
            # Closing a notebook says nothing on whether its training is done.
            error = None if run._attempt.must_leave else KeyboardInterrupt()
        elif error is earlier:
            returned = _has_returned(script)
            error = exits[0] if exits and not returned else None
            in_doubt = not (returned or exits)
            if in_doubt and attached:
                error = _in_doubt(run)
        try:
            run._close(error, in_doubt=in_doubt)
            run._record.saver.check_for_late_files()
        except Exception:
            # An exception here would not change the exit code.
            traceback.print_exc()
            sys.stdout.flush()
            os._exit(1)

    if multiprocessing.parent_process():
        # Such a process ends without the handlers of atexit.
        multiprocessing.util.Finalize(None, close, exitpriority=0)
    else:
        atexit.register(close)


def _in_doubt(run: Run) -> BaseException | None:
    if run._attempt.closed or run._attempt.stream.over:
        return None
    if not run.interrupted:
        print(_UNKNOWN_EXIT.format(run.name), file=sys.stderr)
    return KeyboardInterrupt()


def _record_exits() -> list[SystemExit]:
    """The list will hold what the latest call of `sys.exit` raised."""
    exits: list[SystemExit] = []
    real_exit = sys.exit

    def recording_exit(code: Any = None, /) -> NoReturn:
        try:
            real_exit(code)
        except SystemExit as leaving:
            exits[:] = [leaving]
            raise

    sys.exit = recording_exit
    return exits


def _outermost_frame() -> FrameType | None:
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    while frame and frame.f_back:
        frame = frame.f_back
    return frame


def _has_returned(frame: FrameType | None) -> bool:
    """Whether the finished frame ran to its end, rather than being left by an exception."""
    return not frame or dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN")
