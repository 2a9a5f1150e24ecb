"""What an embedded server is started with, and the check that PySpark's client is there."""

import importlib
import warnings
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


def import_client() -> None:
    # PySpark would begin every job with this, several times. Siltstone's tests run it with pandas 3.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
    try:
        importlib.import_module("pyspark.sql.connect.session")
    except ImportError as error:
        raise ImportError(
            f"PySpark's Connect client cannot be imported: {error}\nhelp: pip install 'siltstone[spark]'"
        ) from None
