"""A table that another engine defined keeps its definition as that engine wrote it."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import siltstone
from support import actions, files, refused, rows


def field(name, kind, nullable=True, **metadata):
    return {"name": name, "type": kind, "nullable": nullable, "metadata": metadata}


def struct(*fields):
    return {"type": "struct", "fields": list(fields)}


def array(element, contains_null=True):
    return {"type": "array", "elementType": element, "containsNull": contains_null}


STORED = struct(field("kind", "byte", nullable=False), field("values", array("double", contains_null=False)))
SHAPE = {"type": "udt", "class": "example.Shape", "pyClass": "example.Shape", "sqlType": STORED}
WITH_SHAPES = struct(
    field("id", "long"), field("v", SHAPE), field("l", array(SHAPE)), field("s", struct(field("inner", SHAPE)))
)
VALUE = "named_struct('kind', 1Y, 'values', array(0.5D))"
TABLE = "delta.`t`"


def define(schema_text, **properties):
    metadata = {
        "id": "x",
        "format": {"provider": "parquet", "options": {}},
        "schemaString": schema_text,
        "partitionColumns": [],
        "configuration": {"delta.checkpointInterval": "2", **properties},
    }
    lines = [{"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}, {"metaData": metadata}]
    Path("t/_delta_log").mkdir(parents=True)
    Path(f"t/_delta_log/{0:020}.json").write_text("".join(json.dumps(line) + "\n" for line in lines))


def copies_of_metadata(version):
    """The metadata of a version, as its checksum and its checkpoint have it."""
    stem = f"t/_delta_log/{version:020}"
    checkpointed = [row["metaData"] for row in pq.read_table(f"{stem}.checkpoint.parquet").to_pylist()]
    return [json.loads(Path(f"{stem}.crc").read_text())["metadata"], *filter(None, checkpointed)]


def logged_types(table="t"):
    commits = [dict(actions(table, int(path.stem))) for path in sorted(Path(table, "_delta_log").glob("0*.json"))]
    text = [commit["metaData"] for commit in commits if "metaData" in commit][-1]["schemaString"]
    assert "siltstone" not in text
    return {column["name"]: column["type"] for column in json.loads(text)["fields"]}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(WITH_SHAPES),
        '{"fields":[{"metadata":{"top":1.0E10,"comment":"\\u001F\\u00e9"},"name":"id","type":"long"}],"type":"struct"}',
    ],
)
def test_checksums_checkpoints_and_commits_repeat_the_text_of_the_schema(warehouse, text):
    define(text, unset=None)
    insert = f"INSERT INTO {TABLE} (id) VALUES (1)"
    for statement in [insert, insert, f"ALTER TABLE {TABLE} SET TBLPROPERTIES (team = 'x')", insert]:
        siltstone.Session(warehouse=warehouse).sql(statement)
    for metadata in [*copies_of_metadata(2), dict(actions("t", 3))["metaData"], *copies_of_metadata(4)]:
        assert metadata["schemaString"] == text
        assert dict(metadata["configuration"])["unset"] is None


def test_a_changed_schema_has_one_text_everywhere(session):
    define(json.dumps(WITH_SHAPES))
    session.sql(f"ALTER TABLE {TABLE} ADD COLUMN more INT COMMENT '\x1f'")
    session.sql(f"INSERT INTO {TABLE} (id) VALUES (1)")
    logged = dict(actions("t", 1))["metaData"]["schemaString"]
    assert [metadata["schemaString"] for metadata in copies_of_metadata(2)] == [logged, logged]


@pytest.mark.parametrize("mapping", ["none", "name"])
def test_user_defined_types_outlast_every_change(session, mapping):
    define(json.dumps(WITH_SHAPES), **{"delta.checkpoint.writeStatsAsStruct": "true"})
    for statement in [
        "INSERT INTO {} (id) VALUES (1)",
        f"ALTER TABLE {{}} SET TBLPROPERTIES ('delta.columnMapping.mode' = '{mapping}')",
        f"INSERT INTO {{}} VALUES (2, {VALUE}, array({VALUE}, NULL), named_struct('inner', NULL))",
        "ALTER TABLE {} ADD COLUMN s.more INT",
        "ALTER TABLE {} ALTER COLUMN v COMMENT 'a shape'",
        "MERGE WITH SCHEMA EVOLUTION INTO {0} t USING (SELECT id, v AS w FROM {0}) s ON t.id = s.id"
        " WHEN MATCHED THEN UPDATE SET *",
        "OPTIMIZE {}",
        "CREATE TABLE delta.`copy` AS SELECT * FROM {}",
    ]:
        session.sql(statement.format(TABLE))
    for table in ("t", "copy"):
        types = logged_types(table)
        assert [types["v"], types["w"], types["l"]["elementType"], types["s"]["fields"][0]["type"]] == [SHAPE] * 4
        assert rows(session.sql(f"SELECT id, w.values FROM delta.`{table}`")) == [(1, None), (2, [0.5])]
    assert json.loads(dict(actions("copy"))["add"]["stats"])["nullCount"]["v"] == 1


@pytest.mark.parametrize(
    ("statement", "condition"),
    [
        ("ALTER TABLE {} ADD COLUMN v.more INT", "INVALID_FIELD_NAME"),
        ("ALTER TABLE {} ALTER COLUMN l.element.kind COMMENT 'x'", "INVALID_FIELD_NAME"),
        ("INSERT INTO {} (v) VALUES (struct(NULL, array(1D)))", "DELTA_NOT_NULL_CONSTRAINT_VIOLATED"),
        ("INSERT INTO {} (l) VALUES (array(struct(1Y, array(1D, NULL))))", "DELTA_NOT_NULL_CONSTRAINT_VIOLATED"),
    ],
)
def test_what_a_user_defined_type_could_not_read_is_refused(session, statement, condition):
    define(json.dumps(WITH_SHAPES))
    with refused(condition):
        session.sql(statement.format(TABLE))
    assert list(files("t")) == [f"_delta_log/{0:020}.json"]


@pytest.mark.parametrize("padding", [0, 2 << 20], ids=["small log", "large log"])
def test_a_checksum_that_release_0_1_respelt_is_not_copied(warehouse, padding):
    text = json.dumps(struct(field("id", "long")), indent=1)
    define(text)
    siltstone.Session(warehouse=warehouse).sql(f"INSERT INTO {TABLE} VALUES (1)")
    commit, path = (Path(f"t/_delta_log/{1:020}.{kind}") for kind in ("json", "crc"))
    lines = commit.read_text().replace(f"Siltstone/{siltstone.__version__}", "Siltstone/0.1.0")
    commit.write_text(lines.rstrip() + " " * padding + "\n")
    checksum = json.loads(path.read_text())
    checksum["metadata"]["schemaString"] = json.dumps(json.loads(text))
    path.write_text(json.dumps(checksum))
    for _ in range(3):
        siltstone.Session(warehouse=warehouse).sql(f"INSERT INTO {TABLE} VALUES (2)")
    assert [metadata["schemaString"] for metadata in copies_of_metadata(2) + copies_of_metadata(4)] == [text] * 4


def test_a_checksum_without_the_user_defined_types_does_not_count_as_damage(session, warehouse):
    define(json.dumps(struct(field("id", "long"), field("v", SHAPE))))
    session.sql(f"INSERT INTO {TABLE} (id) VALUES (1)")
    path = Path(f"t/_delta_log/{1:020}.crc")
    checksum = json.loads(path.read_text())
    checksum["metadata"]["schemaString"] = json.dumps(struct(field("id", "long"), field("v", STORED)))
    path.write_text(json.dumps(checksum))
    assert rows(siltstone.Session(warehouse=warehouse).table(TABLE)) == [(1, None)]


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO {} VALUES (1)",
        "DELETE FROM {}",
        "UPDATE {} SET id = 2",
        "MERGE INTO {} USING range(1) ON false WHEN NOT MATCHED THEN INSERT *",
        "OPTIMIZE {}",
        "ALTER TABLE {} ADD COLUMN more INT",
        "CREATE TABLE delta.`other` (id INT) TBLPROPERTIES ('delta.universalFormat.enabledFormats' = 'hudi')",
    ],
)
def test_a_change_that_uniform_would_not_show_is_refused(session, statement):
    define(json.dumps(struct(field("id", "long"))), **{"delta.universalFormat.enabledFormats": "hudi"})
    before = files(".")
    with refused("SILTSTONE_UNSUPPORTED", match="UniForm"):
        session.sql(statement.format(TABLE))
    assert "UniForm" in session.sql(f"EXPLAIN {statement.format(TABLE)}").first().plan
    assert files(".") == before


def test_uniform_can_be_switched_off(session):
    define(json.dumps(struct(field("id", "long"))), **{"delta.universalFormat.enabledFormats": "hudi"})
    session.sql(f"ALTER TABLE {TABLE} UNSET TBLPROPERTIES ('delta.universalFormat.enabledFormats')")
    session.sql(f"INSERT INTO {TABLE} VALUES (1)")
    assert rows(session.table(TABLE)) == [(1,)]
