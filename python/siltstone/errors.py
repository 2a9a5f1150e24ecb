"""The exceptions and the warning that Siltstone raises."""

from __future__ import annotations

import sys
import warnings


class SiltstoneError(Exception):
    """A refusal or a failure. `getCondition()` is its error class, which is Spark's wherever Spark has one."""

    def __init__(self, condition: str, message: str, details: str | None = None, help: str | None = None) -> None:
        super().__init__(condition, message, details, help)
        self._condition = condition
        #: What happened, and where.
        self.message = message
        #: Further lines, such as a schema diff or the offending values.
        self.details = details
        #: What to do next.
        self.help = help

    def getCondition(self) -> str:
        """The error class, such as `DELTA_METADATA_MISMATCH`. A subclass may follow after a dot."""
        return self._condition

    def getErrorClass(self) -> str:
        """PySpark 3's name for `getCondition`."""
        return self._condition

    def getMessage(self) -> str:
        return self.message

    def __str__(self) -> str:
        details = f"\n\n{self.details}\n" if self.details else ""
        next_step = f"\nhelp: {self.help}" if self.help else ""
        return f"[{self._condition}] {self.message}{details}{next_step}"


class AnalysisException(SiltstoneError):
    """The command does not fit the table or breaks a rule. Nothing was changed."""


class ParseException(AnalysisException):
    """The text is not a statement, an expression or a type."""


class UnsupportedOperationException(SiltstoneError):
    """Spark could do this, and Siltstone cannot."""


class InvalidDataException(SiltstoneError):
    """A value is at fault: a failed cast, an overflow, a broken constraint or a bad record."""


class ConcurrentModificationException(SiltstoneError):
    """Another writer got there first. Running the command again may succeed."""


class DamagedTableException(SiltstoneError):
    """The table's log or files are damaged."""


class StorageException(SiltstoneError):
    """The disk or the object store failed."""


class OutcomeUnknownException(SiltstoneError):
    """A commit may or may not have landed. Look at the table's history before trying again."""


class SiltstoneWarning(UserWarning):
    """The work went on, and something about it deserves a look."""


def _warn(message: str) -> None:
    """Warns at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SiltstoneWarning, stacklevel=level)
