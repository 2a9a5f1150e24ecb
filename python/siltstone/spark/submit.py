"""Runs a job as spark-submit does. `siltstone submit` starts it: `python -m siltstone.spark.submit SPEC JOB [ARGS..]`.

SPEC names an environment variable with the command's options as JSON, since settings may be secret.
"""

import builtins
import gc
import io
import json
import os
import signal
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import NoReturn

from siltstone.spark._launch import Launch, import_client
from siltstone.spark._tracebacks import without_our_frames

_FAILED, _MISUSED, _SIGNALLED = 1, 2, 128

_DRY_RUN_NOTE = """\
note: this is a dry run, so the tables, columns and files in the plans above were not made. If the job needs one of
them here, it can be previewed only up to this point. To see the rest, run it on a copy of the tables."""


def main() -> None:
    variable, job, *arguments = sys.argv[1:]
    launch = _read_launch(os.environ.pop(variable))
    try:
        with io.open_code(job) as file:
            source = file.read()
        for path in launch.py_files:
            os.stat(path)
    except OSError as error:
        _refuse(f"cannot read {error.filename}: {error.strerror}")

    sys.argv = [job, *arguments]
    # `-m` has put the working folder first, unless Python was told not to.
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]
    sys.path.insert(0, os.path.dirname(os.path.realpath(job)))
    # The server prints plans to the same stream, and they must come in order.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    signal.signal(signal.SIGTERM, _terminate)
    try:
        _prepare_pyspark(launch)
        _run_as_main(source, os.path.abspath(job))
    except (Exception, KeyboardInterrupt) as error:
        sys.exit(_report(error, launch))
    except SystemExit as leaving:
        if leaving.code:
            raise
    _fail_if_a_plan_was_refused()


def _read_launch(text: str) -> Launch:
    spec = json.loads(text)
    py_files = [os.path.abspath(path) for path in spec["pyFiles"]]
    return Launch(spec["warehouse"], dict(spec["conf"]), spec["cluster"], spec["dryRun"], py_files)


def _refuse(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(_MISUSED)


def _prepare_pyspark(launch: Launch) -> None:
    # The imports make many objects and no garbage. Not searching them saves time now, and again at exit.
    gc.disable()
    try:
        import_client()
    except ImportError as error:
        _refuse(str(error))
    from siltstone.spark import _context, _patches

    _patches.install(launch)
    sys.path[1:1] = map(_context.importable, launch.py_files)
    gc.freeze()
    gc.enable()


def _run_as_main(source: bytes, path: str) -> None:
    """Unlike `runpy`, this leaves the module in place for the job's threads and exit handlers."""
    module = ModuleType("__main__")
    module.__dict__.update(__file__=path, __builtins__=builtins, __loader__=SourceFileLoader("__main__", path))
    sys.modules["__main__"] = module
    exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)


def _terminate(number: int, _: object) -> NoReturn:
    """Unwinds the job, so that its `finally` blocks run and the server cleans up. A second signal ends it at once."""
    signal.signal(number, signal.SIG_DFL)
    raise _Terminated(_SIGNALLED + number)


class _Terminated(SystemExit):
    pass


def _report(error: BaseException, launch: Launch) -> int:
    """Prints what ended the job, and gives the exit status."""
    if sys.excepthook is sys.__excepthook__:
        sys.stderr.write(without_our_frames(error))
    else:
        sys.excepthook(type(error), error, error.__traceback__)
    if isinstance(error, KeyboardInterrupt):
        _stop_servers()
        return _SIGNALLED + signal.SIGINT
    if launch.dry_run and _may_be_unwritten(error):
        print(_DRY_RUN_NOTE, file=sys.stderr)
    return _FAILED


def _may_be_unwritten(error: BaseException | None) -> bool:
    from pyspark.errors import AnalysisException

    while error is not None and not isinstance(error, AnalysisException | FileNotFoundError):
        error = error.__context__
    return error is not None


def _fail_if_a_plan_was_refused() -> None:
    """A dry run goes on after a refusal, to show every plan."""
    from siltstone.spark import _application

    if refused := _application.refused_plans():
        sys.exit(f"error: {refused} of the job's writes would be refused")


def _stop_servers() -> None:
    """Python waits for the job's other threads before it exits, and they may be in the middle of a statement."""
    if application := sys.modules.get("siltstone.spark._application"):
        application.stop_all()


if __name__ == "__main__":
    try:
        main()
    except _Terminated:
        _stop_servers()
        raise
