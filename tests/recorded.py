"""The conformance cases as pytest parameters."""

import pytest
import yaml

import run
from engines import Siltstone
from support import ROOT


def load():
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    for path in sorted(ROOT.glob("tests/conformance/cases/*.yaml")):
        for case in yaml.load(path.read_text(encoding="utf-8"), loader):
            yield pytest.param(case, id=f"{path.stem}/{case['name']}")


CASES = list(load())


def engine_in(folder):
    """Siltstone, with a warehouse that goes when the test's folder does."""
    engine = Siltstone()
    engine.warehouse.rmdir()
    engine.warehouse = folder / "warehouse"
    return engine


def check_case(case, engine, session, folder):
    for number, step in enumerate(case["steps"], 1):
        got, message = run.answer(engine, session, step, folder)
        problem = run.difference(step, got, strict=True)
        assert problem is None, f"step {number}: {next(iter(step.values()))}\n{problem}\n{message}"


def final_tables(case, scratch):
    """Runs a case on Siltstone. Yields each table's folder and recorded rows, at the last step that looks at it."""
    engine = engine_in(scratch)
    session = engine.open()
    (scratch / "dir").mkdir()
    last = {step["table"]: step for step in case["steps"] if "table" in step}
    for step in case["steps"]:
        run.answer(engine, session, step, scratch / "dir")
        if last.get(name := step.get("table")) is step and "rows" in step.get("expect", {}):
            folder = name.replace("{dir}", str(scratch / "dir")) if "{dir}" in name else engine.location(name)
            yield folder, step["expect"]["rows"]
