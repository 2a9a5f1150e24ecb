"""A credential reaches no file of ours, no result and no error."""

import json
from pathlib import Path

import pytest

import siltstone
from support import actions, refused, rows

pytestmark = pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
SECRET = "0pen-sesame"
PAIRS = [
    ("fs.s3a.secret.key", SECRET),
    ("aws_session_token", SECRET),
    ("fs.azure.account.key.lake.dfs.core.windows.net", SECRET),
    ("google_service_account_key", SECRET),
    ("source", f"https://lake.invalid/box?sig={SECRET}"),
]


def stored():
    return [path for path in Path().rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


@pytest.mark.parametrize(("key", "value"), PAIRS)
def test_no_definition_stores_one(key, value, session):
    session.sql("CREATE TABLE d (a INT)")
    session.sql("CREATE TABLE p (a INT) USING parquet")
    pair = f"('{key}' = '{value}')"
    for statement in [
        f"CREATE TABLE t (a INT) OPTIONS {pair}",
        f"CREATE TABLE t TBLPROPERTIES {pair} AS SELECT 1 AS a",
        f"CREATE TABLE t (a INT) USING parquet OPTIONS {pair}",
        f"CREATE TABLE t (a INT) USING parquet TBLPROPERTIES {pair}",
        f"CREATE TABLE t LIKE d TBLPROPERTIES {pair}",
        f"CREATE TABLE t SHALLOW CLONE d TBLPROPERTIES {pair}",
        f"ALTER TABLE d SET TBLPROPERTIES {pair}",
        f"ALTER TABLE p SET TBLPROPERTIES {pair}",
        f"CREATE DATABASE lake WITH DBPROPERTIES {pair}",
    ]:
        with refused("SILTSTONE_SECRET_NOT_STORED", key) as caught:
            session.sql(statement)
        assert SECRET not in f"{caught.value}{session.sql(f'EXPLAIN {statement}').collect()}"
    with refused("SILTSTONE_SECRET_NOT_STORED"):
        session.range(1).writeTo("t").tableProperty(key, value).create()
    assert stored() == []


@pytest.mark.parametrize("format", ["delta", "parquet"])
def test_the_options_of_a_write_are_not_stored(format, session):
    for mode in ("errorifexists", "append", "overwrite"):
        session.range(1).write.format(format).mode(mode).options(**dict(PAIRS)).saveAsTable("t")
    assert stored() == []


@pytest.mark.parametrize(("key", "value"), PAIRS)
def test_set_shows_none(key, value, session):
    for statement in (f"SET {key} = {value}", f"SET {key}", "SET"):
        assert rows(session.sql(statement)) == [(key, "*********(redacted)")]
    assert SECRET not in str(rows(session.sql(f"SET {key}:{value.split('?')[0]}")))
    assert session.conf.get(key) == session.conf.get(key, None) == value


@pytest.fixture
def leaky(session, warehouse):
    """A table with credentials among its properties, as another writer leaves it."""
    session.sql("CREATE TABLE t TBLPROPERTIES (team = 'sales') AS SELECT 1 AS a")
    metadata = dict(actions(warehouse / "t"))["metaData"]
    metadata["configuration"] |= dict(PAIRS)
    info = {"operation": "SET TBLPROPERTIES", "operationParameters": {"properties": json.dumps(dict(PAIRS))}}
    commit = warehouse / "t" / "_delta_log" / f"{1:020}.json"
    commit.write_text(f"{json.dumps({'commitInfo': info})}\n{json.dumps({'metaData': metadata})}\n")
    return commit


@pytest.mark.parametrize(
    "statement",
    [
        "SHOW TBLPROPERTIES t",
        "SHOW TBLPROPERTIES t ('aws_session_token')",
        "SHOW CREATE TABLE t",
        "DESCRIBE EXTENDED t",
        "DESCRIBE DETAIL t",
        "DESCRIBE HISTORY t",
        "EXPLAIN ALTER TABLE t UNSET TBLPROPERTIES ('aws_session_token')",
        "EXPLAIN RESTORE t TO VERSION AS OF 0",
        "EXPLAIN CREATE OR REPLACE TABLE t (a INT)",
    ],
)
def test_one_that_a_table_has_is_shown_redacted(statement, leaky, session):
    shown = str(session.sql(statement).collect())
    assert SECRET not in shown
    assert "(redacted)" in shown


def test_such_a_table_works_and_passes_none_on(leaky, session, cli):
    session.sql("INSERT INTO t VALUES (2)")
    session.sql("CREATE TABLE same_columns LIKE t")
    session.sql("CREATE TABLE same_rows SHALLOW CLONE t")
    assert rows(session.table("same_rows")) == [(1,), (2,)]
    assert rows(session.sql("SHOW TBLPROPERTIES same_rows ('team')")) == [("team", "sales")]
    assert {path.parents[1].name for path in stored()} == {"t"}
    assert SECRET not in cli("schema", "t", "--log").stdout + str(session.migrate("CREATE TABLE t (a INT)")[0])
    session.sql("ALTER TABLE t ADD COLUMN b INT")
    assert dict(actions(leaky.parents[1]))["metaData"]["configuration"]["aws_session_token"] == SECRET


@pytest.mark.parametrize(
    "statement",
    [
        f"CREATE TABLE t (a INT) OPTONS ('fs.s3a.secret.key' '{SECRET}')",
        f"CREATE TABLE t (a INT) OPTIONS ('fs.s3a.secret.key' '{SECRET}'",
        f"CREATE TABLE t (a INT) OPTIONS ('fs.s3a.secret.key' '{SECRET})",
        f"CREATE TABLE t (a INT) OPTIONS ('fs.s3a.secret.key '{SECRET}')",
        f"CREATE TABLE t (a INT) OPTIONS (aws_secret_access_key =\n'x' {SECRET})",
        f"COPY INTO t FROM 'in' WITH (CREDENTIAL (AZURE_SAS_TOKEN = '{SECRET}')) FILEFORMAT = CSV",
        f"SET password {SECRET}",
        f"SETT fs.s3a.secret.key = {SECRET}",
        f"SELECT * FORM delta.`s3://id:{SECRET}@bucket/t`",
        f"SELECT * FROM delta.`s3://id:{SECRET}@bucket/t`",
        f"SELECT * FROM `s3://id:{SECRET}@bucket/t`",
        f"SELECT * FROM csv.`s3://id:{SECRET}@bucket/*.csv`",
        f"CREATE TABLE t (a INT) LOCATION 's3://id:{SECRET}@bucket/t'",
        f"EXPLAIN DELETE FROM delta.`s3://id:{SECRET}@bucket/t`",
        f"EXPLAIN INSERT INTO delta.`s3://id:{SECRET}@bucket/t` VALUES (1)",
    ],
)
def test_no_error_quotes_one(statement, session):
    try:
        shown = session.sql(statement).plan
        assert shown["refusal"]
    except siltstone.SiltstoneError as error:
        shown = error
    assert "sesame" not in str(shown)


def test_a_column_called_password_is_quoted_as_any_other(session):
    with refused("PARSE_SYNTAX_ERROR", "SELECT password FROM users WHERE AND"):
        session.sql("SELECT password FROM users WHERE AND )")


@pytest.mark.parametrize("given", [[f"fs.s3a.secret.key:{SECRET}"], ["fs.s3a.secret.key=", SECRET]])
def test_wrong_usage_repeats_none(given, cli):
    assert SECRET not in cli("show", "t", "--conf", *given, status=2).stderr
