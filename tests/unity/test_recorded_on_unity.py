"""The conformance cases that name their tables, with each of those a managed table of Unity Catalog."""

import copy
import json
import re
from contextlib import nullcontext
from pathlib import Path

import pytest

import run
from engines import Siltstone
from recorded import CASES, check_case, read
from unity_mock import REQUIRED

pytestmark = pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
NAMES_A_TABLE = re.compile(r'(CREATE|REPLACE) TABLE (?!delta\.)|"saveAsTable"|"writeTo"|"build"', re.IGNORECASE)
NAMED = [case for case in CASES if NAMES_A_TABLE.search(json.dumps(case.values))]
REASONS = {name: it for it in read(Path(__file__).with_name("other_on_unity.yaml")) for name in it["cases"]}
assert REASONS.keys() <= {case.id for case in NAMED}


class OnUnity(Siltstone):
    def __init__(self, unity):
        super().__init__()
        self.warehouse.rmdir()
        self.unity = unity

    def location(self, table):
        *database, name = table.lower().split(".")
        try:
            return Path(self.unity.folder(name, *database[-1:]))
        except AssertionError:
            return Path("no such table")


def without_required(properties):
    return {key: value for key, value in properties.items() if key not in REQUIRED} or None


def as_managed(step):
    """A managed table has a higher protocol, and the properties that its catalog requires."""
    if "table" not in step or "{dir}" in step["table"]:
        return step
    step = copy.deepcopy(step)
    for state in (step.get("expect"), step.get("instead", {}).get("expect")):
        if state and "properties" in state:
            state["properties"] = without_required(state["properties"])
    return step | {"ignore": [*step.get("ignore", []), "protocol", "features"]}


@pytest.fixture(autouse=True)
def _without_required_properties(monkeypatch):
    def own_state(root, whole=run.log_state):
        state = whole(root)
        if state.get("properties", {}).pop("io.unitycatalog.tableId", None):
            state["properties"] = without_required(state["properties"])
        return state

    monkeypatch.setattr(run, "log_state", own_state)


@pytest.mark.parametrize("case", NAMED)
def test_case(case, unity, tmp_path, request):
    (folder := tmp_path / "dir").mkdir()
    reason = REASONS.get(request.node.callspec.id)
    with pytest.raises(AssertionError, match=reason["shows"]) if reason else nullcontext():
        steps = [as_managed(step) for step in case["steps"]]
        check_case(case | {"steps": steps}, OnUnity(unity), unity.session(), folder)
    if reason:
        pytest.xfail(reason["why"])
