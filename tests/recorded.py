"""The conformance cases as pytest parameters."""

import pytest
import yaml

from support import ROOT

FOLDER = ROOT / "tests" / "conformance"
# Cases that do not pass yet, one `file/name` a line. One that passes fails its test, so the list only shrinks.
PENDING_LIST = FOLDER / "pending.txt"
PENDING = set(PENDING_LIST.read_text().splitlines()) if PENDING_LIST.exists() else set()


def load():
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    for path in sorted(FOLDER.glob("cases/*.yaml")):
        for case in yaml.load(path.read_text(encoding="utf-8"), loader):
            name = f"{path.stem}/{case['name']}"
            marks = [pytest.mark.xfail(reason="pending")] if name in PENDING else []
            yield pytest.param(case, id=name, marks=marks)


CASES = list(load())
