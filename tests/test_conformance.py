"""Delta Spark's recorded answers: one test for each case, and one for each table that another program wrote."""

import json
import shutil

import pytest

import tables
from recorded import CASES, check_case, engine_in
from support import ROOT

GOLDEN = ROOT.parent / "shared" / "tables"
GOLDEN_ANSWERS = json.loads((GOLDEN / "delta-golden.json").read_text()) if GOLDEN.is_dir() else {}

pytestmark = pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")


@pytest.mark.parametrize("case", CASES)
def test_case(case, engine, tmp_path):
    check_case(case, engine, engine.open(), tmp_path)
    if "differs" in case:
        pytest.xfail(case["differs"])


@pytest.fixture(scope="module")
def golden_tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("golden")
    shutil.unpack_archive(GOLDEN / "delta-golden.tar.gz", folder)
    return folder


@pytest.mark.parametrize("name", GOLDEN_ANSWERS)
def test_golden_table(name, golden_tables, engine):
    want = GOLDEN_ANSWERS[name]
    got, detail = tables.answer(engine, engine.open(), golden_tables / name)
    assert {key: got.get(key) for key in want} == want, detail


@pytest.fixture
def engine(tmp_path_factory):
    return engine_in(tmp_path_factory.mktemp("engine"))
