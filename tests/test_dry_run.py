"""A dry run writes nothing, and what it predicts comes true."""

import json
from pathlib import Path

import pytest

import run
import siltstone
from recorded import CASES, engine_in
from support import actions, files, refused

pytestmark = pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
CHANGING = ("ALTER", "COMMENT", "CONVERT", "CREATE", "DELETE", "DROP", "INSERT", "MERGE", "OPTIMIZE", "REORG")
CHANGING += ("REPLACE", "RESTORE", "TRUNCATE", "UPDATE", "VACUUM", "WITH")


class Previewing:
    """A session whose statements and writers give their plans. `plan` is the last."""

    def __init__(self, session):
        self.session, self.plan = session, None

    def sql(self, text):
        if text.upper().startswith(CHANGING) and " VIEW " not in text:
            result = self.session.sql(f"EXPLAIN {text}")
            self.plan = result.plan
            return result
        return self.Recorder(self, self.session.sql(text))

    class Recorder:
        def __init__(self, owner, inner):
            self.owner, self.inner = owner, inner

        def wrap(self, value):
            if isinstance(value, siltstone.Report):
                self.owner.plan = value
            is_writer = isinstance(value, siltstone.DataFrameWriter | siltstone.DataFrameWriterV2)
            return type(self)(self.owner, value.dryRun()) if is_writer else value

        def __getattr__(self, name):
            found = getattr(self.inner, name)
            return (lambda *arguments: self.wrap(found(*arguments))) if callable(found) else self.wrap(found)


def states(folder):
    return {log.parent: run.log_state(log.parent) for log in folder.rglob("_delta_log")}


def check_prediction(plan, table, before, after):
    changes = plan["changes"]
    kinds = {change["change"] for change in changes}
    assert (before.get("partitionColumns") != after.get("partitionColumns")) <= bool(
        kinds & {"partitioning", "columnRenamed"}
    )
    protocol = next((change["to"] for change in changes if change["change"] == "protocol"), before.get("protocol"))
    assert after["protocol"] == protocol
    for change in (change for change in changes if change["change"] == "property"):
        assert after.get("properties", {}).get(change["key"]) in (change["to"], "*")
    if before.get("schema") == after.get("schema"):
        assert not kinds & {"columnRenamed", "columnRetyped"}
    elif run.column_names(before) != run.column_names(after):
        assert any(kind.startswith("column") for kind in kinds)
    if plan["removes"] and plan["removes"]["exact"]:
        assert plan["removes"]["files"] == [kind for kind, _ in actions(table)].count("remove")


@pytest.mark.parametrize("case", CASES)
def test_each_conformance_step_goes_as_predicted(case, tmp_path):
    engine, scratch = engine_in(tmp_path), tmp_path / "dir"
    scratch.mkdir()
    session = engine.open()
    for step in case["steps"]:
        if next(iter(step)) not in ("sql", "write", "writeTo", "build") or " VIEW " in step.get("sql", ""):
            run.answer(engine, session, step, scratch)
            continue
        preview, on_disk, before = Previewing(session), files(tmp_path), states(tmp_path)
        early, _ = run.answer(engine, preview, step, scratch)
        assert files(tmp_path) == on_disk, step
        real, message = run.answer(engine, session, step, scratch)
        if (plan := preview.plan) is None:
            assert early == real, step
        elif plan["refusal"]:
            assert plan["refusal"]["class"].split(".")[0] == real.get("error"), step
        elif "error" in real:
            assert plan["unchecked"], f"{step}\n{message}"
        else:
            changed = {table: state for table, state in states(tmp_path).items() if state != before.get(table)}
            for table, after in changed.items() if plan["operation"] != "RENAME TABLE" else ():
                check_prediction(plan, table, before.get(table, {}), after)


def test_the_command_prints_text_or_json(cli):
    cli("sql", "CREATE TABLE t AS SELECT 1L AS id, 'a' AS gone")
    Path("new.json").write_text('{"id": 2, "at": "x"}\n')
    write = ("write", "new.json", "t", "--mode", "overwrite", "--dry-run")
    assert "--merge-schema" in cli(*write, status=1).stdout
    [plan] = cli.json(*write, "--merge-schema")
    assert plan["changes"] == [{"change": "columnAdded", "column": "at", "type": "STRING"}]
    assert plan["removes"] == {"files": 1, "rows": 1, "exact": True}
    assert "gone" in json.dumps(plan["columns"])
    assert cli.json("show", "t") == [{"id": 1, "gone": "a"}]


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')",
        "ALTER TABLE t CLUSTER BY (id)",
        "ALTER TABLE t SET TBLPROPERTIES ('delta.minReaderVersion' = '2', 'delta.minWriterVersion' = '5')",
    ],
)
def test_the_reader_guard_refuses_other_features(change, session):
    session.sql("CREATE TABLE t (id INT) TBLPROPERTIES ('siltstone.allowedFeatures' = 'checkConstraints')")
    session.sql("ALTER TABLE t ADD CONSTRAINT c CHECK (id > 0)")
    with refused("SILTSTONE_FEATURE_NOT_ALLOWED", "allowedFeatures"):
        session.sql(change)
