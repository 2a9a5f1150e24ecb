"""The conformance cases as pytest parameters."""

import pytest
import yaml

import run
from engines import Siltstone
from support import ROOT


def read(path):
    return yaml.load(path.read_text(encoding="utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def load():
    """A step on which Siltstone is known to differ gets `instead`, our own answer, beside the recorded one."""
    known = read(ROOT / "tests/conformance/expected_failures.yaml")
    for path in sorted(ROOT.glob("tests/conformance/cases/*.yaml")):
        for case in read(path):
            name = f"{path.stem}/{case['name']}"
            if failure := known.pop(name, None):
                case["differs"] = failure.pop("why")
                for number, answer in failure.items():
                    case["steps"][number - 1]["instead"] = answer
            yield pytest.param(case, id=name)
    assert not known, f"there are no such cases: {list(known)}"


CASES = list(load())


def engine_in(folder):
    """Siltstone, with a warehouse that goes when the test's folder does."""
    engine = Siltstone()
    engine.warehouse.rmdir()
    engine.warehouse = folder / "warehouse"
    return engine


def expected(step):
    """The step with the answer that Siltstone must give. Of a table's state, `instead` names only what differs."""
    if "instead" not in step:
        return step
    instead = step["instead"]
    if isinstance(instead.get("expect"), dict):
        instead = {"expect": step.get("expect", {}) | instead["expect"]}
    return {key: value for key, value in step.items() if key not in run.ANSWER_KEYS} | instead


def check_case(case, engine, session, folder):
    for number, step in enumerate(case["steps"], 1):
        got, message = run.answer(engine, session, step, folder)
        place = f"step {number}: {next(iter(step.values()))}"
        if "instead" in step:
            assert run.difference(step, got, strict=True), (
                f"{place}\nnow gives Spark's answer: it is no expected failure"
            )
        problem = run.difference(expected(step), got, strict=True)
        assert problem is None, f"{place}\n{problem}\n{message}"


def final_tables(case, scratch):
    """Runs a case on Siltstone. Yields each table's folder and recorded rows, at the last step that looks at it."""
    engine = engine_in(scratch)
    session = engine.open()
    (scratch / "dir").mkdir()
    last = {step["table"]: step for step in case["steps"] if "table" in step}
    for step in case["steps"]:
        run.answer(engine, session, step, scratch / "dir")
        state = expected(step).get("expect", {})
        if last.get(name := step.get("table")) is step and state.get("rows") is not None:
            folder = name.replace("{dir}", str(scratch / "dir")) if "{dir}" in name else engine.location(name)
            yield folder, state["rows"]
