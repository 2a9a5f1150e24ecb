"""A dry run writes nothing, and what it predicts comes true."""

import json
import re
from pathlib import Path

import pytest

import run
import siltstone
from recorded import CASES, engine_in
from support import actions, files, refused

pytestmark = pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
CHANGING = ("ALTER", "COMMENT", "CONVERT", "CREATE", "DELETE", "DROP", "INSERT", "MERGE", "OPTIMIZE", "REORG")
CHANGING += ("REPLACE", "RESTORE", "TRUNCATE", "UPDATE", "VACUUM", "WITH")
# The errors that only the data can bring about, each with the words in which a plan announces its check.
NEEDS_DATA = {
    "DELTA_EXCEED_CHAR_VARCHAR_LIMIT": r"CHAR\(",
    "DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE": "more than one source row",
    "DELTA_NEW_CHECK_CONSTRAINT_VIOLATION": "every row meets the constraint",
    "DELTA_NOT_NULL_CONSTRAINT_VIOLATED": "NOT NULL",
    "DELTA_REPLACE_WHERE_MISMATCH": "replaceWhere",
    "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES": "CHECK constraint|generated column",
}
OF_EXPRESSIONS = r"\w*(OVERFLOW|CAST_INVALID_INPUT|BY_ZERO|INVALID_ARRAY_INDEX|INVALID_INDEX)\w*"
COMPUTING = "can be computed|is cast to|CHECK constraint|generated column"
MAPPING = "delta.columnMapping.mode"
SETTLED_BY_COMMIT = re.compile(f"{run.RANDOM_PROPERTIES.pattern}|maxColumnId|inCommitTimestampEnablementVersion")


def is_change(statement):
    is_of_the_session = re.match(r"(CREATE( OR REPLACE)?( GLOBAL)?|DROP) TEMP|(ALTER|DROP) VIEW", statement)
    return statement.upper().startswith(CHANGING) and not is_of_the_session


class Previewing:
    """A session whose statements and writers give their plans. `plan` is the last."""

    def __init__(self, session):
        self.session, self.plan = session, None

    def sql(self, text):
        if is_change(text):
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
    found = {log.parent: run.log_state(log.parent) for log in folder.rglob("_delta_log")}
    return {table: state | {"columns": columns(table)} for table, state in found.items() if "version" in state}


def columns(table):
    commits = sorted(table.glob("_delta_log/" + "[0-9]" * 20 + ".json"))
    *_, latest = (body for commit in commits for kind, body in actions(table, int(commit.stem)) if kind == "metaData")
    return [field["name"] for field in json.loads(latest["schemaString"])["fields"]]


def check_prediction(plan, table, before, after):
    def changes(*kinds):
        return [change for change in plan["changes"] if change["change"] in kinds]

    renames = {change["from"].strip("`"): name for name, change in top_level(changes("columnRenamed")).items()}
    partitioning = [renames.get(name, name) for name in before.get("partitionColumns", [])]
    assert after.get("partitionColumns", []) == next((it["to"] for it in changes("partitioning")), partitioning)
    assert after["protocol"] == next((change["to"] for change in changes("protocol")), before.get("protocol"))
    comment = next((change["to"] for change in changes("comment")), before.get("description"))
    assert after.get("description") == (comment or None)

    properties = before.get("properties", {}) | {change["key"]: change["to"] for change in changes("property")}
    properties |= {f"delta.constraints.{change['name']}": change["to"] for change in changes("constraint")}
    assert chosen(after.get("properties", {})) == chosen(properties)

    dropped, added = (top_level(changes(kind)) for kind in ("columnDropped", "columnAdded"))
    kept = {renames.get(name, name) for name in before.get("columns", []) if name not in dropped}
    assert set(after["columns"]) == kept | added.keys()
    if before.get("schema") == after.get("schema"):
        assert not changes("columnRenamed", "columnRetyped", "columnAltered")

    commits = range(before.get("version", -1) + 1, after["version"] + 1)
    bodies = [body for version in commits for kind, body in actions(table, version) if kind == "remove"]
    removed, removes = sum(body["dataChange"] for body in bodies), plan["removes"] or {"files": 0, "exact": True}
    if MAPPING in before.get("properties", {}) and after.get("properties", {}).get(MAPPING, "none") == "none":
        # Switching column mapping off writes the same rows again.
        assert plan["removes"] or any("rewri" in effect for effect in plan["effects"]) or not removed
    else:
        assert removed == removes["files"] if removes["exact"] else removed <= removes["files"]


def top_level(changes):
    """The changes that are not to a field inside a column, by the column's name."""
    return {it["column"].strip("`"): it for it in changes if re.fullmatch(r"\w+|`[^`]+`", it["column"])}


def chosen(properties):
    """Without those whose values only the commit settles."""
    return {key: value for key, value in properties.items() if value is not None and not SETTLED_BY_COMMIT.search(key)}


def is_announced(error, plan):
    """Whether the plan names, as needing the data, the very check that then failed."""
    return any(re.search(NEEDS_DATA.get(error, COMPUTING), check) for check in plan["unchecked"]) and (
        error in NEEDS_DATA or re.fullmatch(OF_EXPRESSIONS, error)
    )


@pytest.mark.long
@pytest.mark.parametrize("case", CASES)
def test_each_conformance_step_goes_as_predicted(case, tmp_path):
    engine, scratch = engine_in(tmp_path), tmp_path / "dir"
    scratch.mkdir()
    session = engine.open()
    for step in case["steps"]:
        if next(iter(step)) not in ("write", "writeTo", "build") and not is_change(step.get("sql", "")):
            run.answer(engine, session, step, scratch)
            continue
        preview, on_disk, before = Previewing(session), files(tmp_path), states(tmp_path)
        early, _ = run.answer(engine, preview, step, scratch)
        assert files(tmp_path) == on_disk, step
        real, message = run.answer(engine, session, step, scratch)
        if (plan := preview.plan) is None:
            assert "error" in early and early == real, step
        elif plan["refusal"]:
            assert plan["refusal"]["class"].split(".")[0] == real.get("error"), step
        elif "error" in real:
            assert is_announced(real["error"], plan), f"{step}\n{plan}\n{message}"
        else:
            after = states(tmp_path)
            changed = {table: state for table, state in after.items() if state != before.get(table)}
            if plan["operation"] == "RENAME TABLE":
                assert sorted(map(repr, after.values())) == sorted(map(repr, before.values())), step
                continue
            for table, state in changed.items():
                check_prediction(plan, table, before.get(table, {}), state)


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
