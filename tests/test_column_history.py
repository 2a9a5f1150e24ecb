"""A column is followed through renames, drops and changes of the mapping."""

import pytest

import siltstone
from support import rows

MAPPED = "TBLPROPERTIES ('delta.columnMapping.mode' = 'name')"
INSERT = "INSERT INTO t (n) VALUES (0)"


@pytest.mark.parametrize("step", [1, -3])
@pytest.mark.parametrize(
    "between",
    [
        ["ALTER TABLE t RENAME COLUMN id TO k", INSERT, INSERT],
        [INSERT, INSERT, "ALTER TABLE t DROP COLUMN id"],
        [INSERT, INSERT, "REPLACE TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY, n INT)"],
        [
            "ALTER TABLE t RENAME COLUMN id TO k",
            "ALTER TABLE t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'none')",
            INSERT,
            INSERT,
        ],
    ],
    ids=["renamed", "dropped", "replaced", "unmapped"],
)
def test_restore_hands_out_no_identity_value_twice(session, between, step):
    session.sql(f"CREATE TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY (INCREMENT BY {step}), n INT) {MAPPED}")
    for statement in [INSERT, *between, "RESTORE t VERSION AS OF 1", "INSERT INTO t (n) VALUES (1)"]:
        session.sql(statement)
    assert rows(session.sql("SELECT n, id FROM t")) == [(0, 1), (1, 1 + 3 * step)]


def test_a_rename_in_the_commit_that_switches_mapping_on_is_logged_as_a_rename(session):
    session.sql("CREATE TABLE t (old INT, s STRUCT<a: INT>)")
    session.migrate(f"CREATE TABLE t (new INT RENAMED FROM old, s STRUCT<a: INT>) {MAPPED}", apply=True)
    lines = str(siltstone.DeltaTable.forName(session, "t").schemaLog()[-1]).splitlines()
    assert [line.strip() for line in lines if " column " in line] == ["~ column old renamed to new"]
