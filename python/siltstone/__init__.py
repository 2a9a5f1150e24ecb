"""Delta Lake without the JVM: write, evolve and alter Delta tables by Delta Spark's rules, under PySpark's names."""

from siltstone import types
from siltstone._native import __version__
from siltstone.dataframe import DataFrame
from siltstone.errors import (
    AnalysisException,
    ConcurrentModificationException,
    DamagedTableException,
    InvalidDataException,
    OutcomeUnknownException,
    ParseException,
    SiltstoneError,
    SiltstoneWarning,
    StorageException,
    UnsupportedOperationException,
)
from siltstone.reader import DataFrameReader
from siltstone.report import Report
from siltstone.row import Row
from siltstone.session import Session
from siltstone.streams import Batch, DataStreamReader
from siltstone.tables import DeltaTable
from siltstone.writer import DataFrameWriter, DataFrameWriterV2

__all__ = [
    "AnalysisException",
    "Batch",
    "ConcurrentModificationException",
    "DamagedTableException",
    "DataFrame",
    "DataFrameReader",
    "DataFrameWriter",
    "DataFrameWriterV2",
    "DataStreamReader",
    "DeltaTable",
    "InvalidDataException",
    "OutcomeUnknownException",
    "ParseException",
    "Report",
    "Row",
    "Session",
    "SiltstoneError",
    "SiltstoneWarning",
    "StorageException",
    "UnsupportedOperationException",
    "__version__",
    "types",
]
