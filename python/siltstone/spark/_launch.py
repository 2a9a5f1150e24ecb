"""What an embedded server is started with, and the check that PySpark's client is there."""

import importlib
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

# The driver's `sys.path` as JSON, for the UDF workers, which inherit the server's environment.
DRIVER_PATH_VARIABLE = "SILTSTONE_DRIVER_PATH"


@dataclass(frozen=True)
class Launch:
    warehouse: str | None = None
    conf: dict[str, str] = field(default_factory=dict)
    cluster: str | None = None
    dry_run: bool = False
    py_files: list[str] = field(default_factory=list)


@contextmanager
def _main_module_named() -> Iterator[None]:
    """PySpark takes a main module without a file, as under `python -c`, for its own doctests, and ends the process."""
    main = vars(sys.modules["__main__"])
    if "__file__" in main:
        yield
        return
    main["__file__"] = "<string>"
    try:
        yield
    finally:
        del main["__file__"]


def import_client() -> None:
    # PySpark would begin every job with this, several times. Siltstone's tests run it with pandas 3.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
    try:
        with _main_module_named():
            importlib.import_module("pyspark.sql.connect.session")
    except ImportError as error:
        raise ImportError(
            f"PySpark's Connect client cannot be imported: {error}\nhelp: pip install 'pyspark[connect]' delta-spark"
        ) from None
