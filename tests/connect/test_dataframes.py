"""DataFrame calls and queries give the columns, rows and error classes that were recorded from Spark Connect 4.1.1."""

import pytest
import yaml
from dataframe_cases import FOLDER, answer, cases, recorded

CASES = [(case, recorded(topic)[case]) for topic in sorted(FOLDER.glob("*.txt")) for case in cases(topic)]
DIFFERENCES = yaml.safe_load((FOLDER / "differences.yaml").read_text())


@pytest.fixture(scope="module")
def session(server):
    session = server.connect()
    yield session
    session.stop()


@pytest.mark.parametrize(("case", "sparks"), CASES, ids=[case for case, _ in CASES])
def test_answer(case, sparks, session):
    ours = answer(session, case)
    if case in DIFFERENCES:
        own = {key: value for key, value in DIFFERENCES[case].items() if key != "why"}
        assert ours != sparks
        assert ours == (own if "error" in own or "error" in sparks else sparks | own)
    elif "error" in sparks:
        assert ours.keys() == {"error"} and ours["error"] != "INTERNAL_ERROR"
        if sparks["error"] and not sparks["error"].startswith(("_LEGACY", "INTERNAL")):
            assert ours["error"].split(".")[0] == sparks["error"].split(".")[0]
    else:
        assert ours == sparks
