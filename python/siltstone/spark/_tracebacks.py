"""Tracebacks as the user's code would show them by itself."""

import os
import traceback

_PACKAGE = os.path.dirname(__file__) + os.sep


def without_our_frames(error: BaseException) -> str:
    whole = traceback.TracebackException.from_exception(error)
    parts = [whole]
    while parts:
        part = parts.pop()
        part.stack[:] = [frame for frame in part.stack if not frame.filename.startswith(_PACKAGE)]
        parts += filter(None, [part.__cause__, part.__context__])
    return "".join(whole.format())
