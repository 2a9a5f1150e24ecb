"""Spark's recorded answers, with their error classes, from the cluster."""

import copy
import re
import warnings

import pytest

import siltstone
from recorded import CASES, check_case, engine_in

# Where the cluster differs from one machine: our answer, by case and step number.
# The client computes a recursive part whole, so the LIMIT outside it does not end it.
# A `uuid()` without a seed is drawn anew for each use of a common table.
DIFFERENCES = {
    "recursive_queries": {2: {"error": "RECURSION_LEVEL_LIMIT_EXCEEDED"}},
    "everyday_queries": {29: {"expect": [[0]]}},
}


@pytest.mark.parametrize("case", CASES)
def test_case(case, cluster, tmp_path, tmp_path_factory):
    case = copy.deepcopy(case)
    for number, answer in DIFFERENCES.get(case["name"], {}).items():
        case["steps"][number - 1]["instead"] = answer
    engine = engine_in(tmp_path_factory.mktemp("engine"))
    session = siltstone.Session(engine.warehouse, {"siltstone.clusterPartitions": 3}, cluster=cluster.address)
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        check_case(case, engine, session, tmp_path)
    # A plan that could not be sent gives the right answer too, and proves nothing.
    local = [str(note.message) for note in notes if "a part of this statement" in str(note.message)]
    steps = str(case["steps"])
    counts_rows = re.search(r"monotonically_increasing_id|partition_id|rand|uniform|shuffle|uuid|SAMPLE", steps)
    assert [note for note in local if not (counts_rows and "numbered by one process" in note)] == []
