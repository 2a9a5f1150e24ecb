"""The exceptions and the warning that Siltstone raises."""

from __future__ import annotations

import sys
import warnings


class SiltstoneError(Exception):
    """The base of all errors. `getCondition()` gives the error class, which is Spark's wherever Spark has one.

    `message` says what happened, `details` may hold a schema diff or the offending values, and `help` the next step.
    """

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
        """The message, without the error class, the details and the help."""
        return self.message

    def __str__(self) -> str:
        details = f"\n\n{self.details}\n" if self.details else ""
        next_step = f"\nhelp: {self.help}" if self.help else ""
        return f"[{self._condition}] {self.message}{details}{next_step}"


class AnalysisException(SiltstoneError):
    """The command does not fit the table or breaks a rule. Nothing was changed."""


class ParseException(AnalysisException):
    """A statement, an expression or a type has a syntax error."""


class UnsupportedOperationException(SiltstoneError):
    """Spark supports this, and Siltstone does not."""


class InvalidDataException(SiltstoneError):
    """A value is at fault: a failed cast, an overflow, a broken constraint or a bad record."""


class ConcurrentModificationException(SiltstoneError):
    """The commit conflicts with another writer's. Running the command again may succeed."""


class DamagedTableException(SiltstoneError):
    """The table's log or files are damaged."""


class StorageException(SiltstoneError):
    """The disk or the object store failed."""


class OutcomeUnknownException(SiltstoneError):
    """A commit may or may not have landed. Look at the table's history before trying again."""


class SiltstoneWarning(UserWarning):
    """The category of Siltstone's warnings, such as that of an option which has no effect."""


def _warn(message: str) -> None:
    """Warns at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SiltstoneWarning, stacklevel=level)
