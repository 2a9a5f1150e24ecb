"""What a dry run, a migration or a check found."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from siltstone import _notebook


class Report(Mapping[str, Any]):
    """The plan of a dry run, a migration or a diagnosis, as a read-only mapping.

    `str()` gives the text that the command prints. The keys are those that it prints with `--output json`.
    """

    def __init__(self, text: str, as_json: str) -> None:
        self._text, self._json = text, as_json
        self._fields: dict[str, Any] = json.loads(as_json)

    def json(self) -> str:
        """The report as JSON text."""
        return self._json

    def asDict(self) -> dict[str, Any]:
        """The report as a plain dictionary."""
        return dict(self._fields)

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return _notebook.report(self._text)
