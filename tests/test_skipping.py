"""A scan that skips files gives the rows of one that reads them all."""

import json
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import siltstone
from support import actions, rows

LONG = "x" * 32
VALUES = {
    "INT": ["-2147483648", "0", "1", "7", "2147483647"],
    "FLOAT": ["'NaN'", "'-inf'", "'-0.0'", "0", "0.1", "9", "'inf'"],
    "DOUBLE": ["'NaN'", "'-0.0'", "0", "0.1", "9", "1e300"],
    "DECIMAL(38,2)": [f"{'9' * 36}.98", f"{'9' * 36}.99", "1234567890123456.78", "1234567890123456.79", "-0.50"],
    "STRING": ["''", "'a'", f"'{LONG}'", f"'{LONG}a'", f"'{LONG}\U0010ffff\U0010ffffz'", "'é'", f"'{LONG[1:]}\uffffz'"],
    "TIMESTAMP": [f"'2024-01-01 00:00:00.{part}'" for part in ("0", "000001", "000999", "001")] + ["'1969-12-31'"],
    "TIMESTAMP_NTZ": ["'1969-12-31 23:59:59.999999'", "'2024-01-01 00:00:00.0005'", "'9999-12-31 23:59:59.999999'"],
    "DATE": ["'0001-01-01'", "'2024-01-01'", "'2024-01-02'"],
    "BOOLEAN": ["true", "false"],
}
WIDER = {"INT": "DOUBLE", "FLOAT": "DOUBLE", "DATE": "TIMESTAMP_NTZ"}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", VALUES)
def test_pruned_and_unpruned_scans_agree(kind, seed, session):
    chance = random.Random(f"{kind}{seed}")

    def value():
        return f"CAST({chance.choice([*VALUES[kind], 'NULL'])} AS {kind})"

    def condition(depth=2):
        column = chance.choice(["v", "v", "s.x", "late", "p"])
        forms = [f"{column} {sign} {value()}" for sign in ("=", "<", "<=", ">", ">=", "<>", "<=>")]
        forms += [f"{column} IS NULL", f"{column} IS NOT NULL", f"{column} IN ({value()}, {value()})"]
        forms += [f"{column} LIKE '{LONG}%'"] if kind == "STRING" else []
        if depth and chance.random() < 0.5:
            left, right = condition(depth - 1), condition(depth - 1)
            forms = [f"({left} AND {right})", f"({left} OR {right})", f"NOT ({left})"]
        return chance.choice(forms)

    session.sql(
        f"CREATE TABLE t (id INT, old {kind}, s STRUCT<x: {kind}>, p {kind}) PARTITIONED BY (p) TBLPROPERTIES ("
        "'delta.columnMapping.mode' = 'name', 'delta.enableDeletionVectors' = 'true', 'delta.checkpointInterval' = 9,"
        "'delta.enableTypeWidening' = 'true', 'delta.feature.timestampNtz' = 'supported')"
    )
    for file in range(10):
        if file == 6:
            session.sql(f"ALTER TABLE t ADD COLUMN late {kind}")
        rest = f", {value()}" * (1 if file < 6 else 2)
        data = ", ".join(f"({2 * file + row}, {value()}, named_struct('x', {value()}){rest})" for row in range(2))
        session.sql(f"INSERT INTO t VALUES {data}")
    session.sql("DELETE FROM t WHERE id % 5 = 0")
    session.sql("ALTER TABLE t RENAME COLUMN old TO v")
    if seed and kind in WIDER:
        session.sql(f"ALTER TABLE t ALTER COLUMN v TYPE {WIDER[kind]}")

    fresh = siltstone.Session()
    fresh.createDataFrame(fresh.table("t").toArrow()).createOrReplaceTempView("in_memory")
    for text in (condition() for _ in range(40)):
        expected = [(id,) for id, holds in rows(fresh.sql(f"SELECT id, {text} FROM in_memory")) if holds]
        assert sorted(rows(fresh.sql(f"SELECT id FROM t WHERE {text}"))) == sorted(expected), text


@pytest.mark.parametrize("condition", ["id = 2", "day = '2024-01-04'", "at >= '2024-01-04 01:00:00'"])
def test_files_that_cannot_match_are_not_opened(condition, session):
    session.sql(
        "CREATE TABLE delta.`t` (id INT, at TIMESTAMP, day DATE GENERATED ALWAYS AS (CAST(at AS DATE)))"
        " PARTITIONED BY (day) TBLPROPERTIES ('delta.dataSkippingNumIndexedCols' = 1)"
    )
    session.sql("INSERT INTO delta.`t` (id, at) VALUES (1, '2024-01-01 10:00:00'), (2, '2024-01-04 10:00:00')")
    next(Path("t").glob("day=2024-01-01/*.parquet")).unlink()
    assert rows(session.read.load("t").filter(condition).select("id")) == [(2,)]


def test_an_alter_does_not_load_the_file_list(session, cli):
    session.sql("CREATE TABLE delta.`t` TBLPROPERTIES ('delta.checkpointInterval' = 7) AS SELECT 1 AS id")
    for _ in range(7):
        session.sql("INSERT INTO delta.`t` VALUES (1)")
    # Listing the files would have to step around this, with a warning.
    next(Path("t/_delta_log").glob("*.checkpoint.parquet")).write_text("no Parquet")
    assert "warning" not in cli("sql", "ALTER TABLE delta.`t` ADD COLUMN n INT").stderr
    assert "warning" in cli("show", "./t").stderr


@pytest.mark.parametrize("page_version", ["1.0", "2.0"])
def test_rows_on_both_sides_of_a_full_dictionary(page_version, session, tmp_path):
    """The writer gives up each dictionary part of the way through each row group."""
    ids = range(60_000)
    data = pa.table({"id": ids, "text": [f"{n * 7919 % 60_013:x}" for n in ids], "list": [[n] * (n % 3) for n in ids]})
    layout = {"row_group_size": 30_000, "dictionary_pagesize_limit": 50_000, "data_page_size": 2000}
    settings = {"compression": "none", "write_page_index": True, "data_page_version": page_version}
    pq.write_table(data, tmp_path / "in.parquet", **layout, **settings)
    table = session.read.parquet(str(tmp_path / "in.parquet"))
    for start in range(0, 60_000, 1499):
        found = table.filter(f"id BETWEEN {start} AND {start + 2} OR id = 59999").toArrow()
        assert found.to_pylist() == data.take([start, start + 1, start + 2, 59_999]).to_pylist()


@pytest.mark.parametrize("condition", ["id >= 0", "id BETWEEN 2990 AND 3010", "id IN (5, 2000, 8999)"])
@pytest.mark.parametrize("step", [1, 2, -3])
def test_small_and_large_columns_side_by_side(step, condition, session, tmp_path):
    """Neighbouring small columns are read together, and a large or an unread one parts them."""
    ids = range(9000)
    small = {f"c{number}": [n * number for n in ids] for number in range(120)}
    data = pa.table({"id": ids} | small).add_column(60, "large", [[f"{n:x}" * 150 for n in ids]])
    layout = {"row_group_size": 3000, "data_page_size": 4000, "compression": "none", "write_page_index": True}
    pq.write_table(data, tmp_path / "in.parquet", **layout)
    columns = data.column_names[::step]
    wanted = sorted(number for (number,) in rows(session.range(9000).filter(condition)))
    found = session.read.parquet(str(tmp_path / "in.parquet")).filter(condition).select(*columns).toArrow()
    assert wanted and found.to_pydict() == data.select(columns).take(wanted).to_pydict()


@pytest.mark.parametrize("kind", ["FLOAT", "DOUBLE"])
def test_a_column_without_a_page_index_is_filtered(kind, session):
    session.sql(f"CREATE TABLE floats AS SELECT id, CAST(id / 10 AS {kind}) AS x FROM range(1024)")
    assert session.table("floats").filter("x > 5").count() == 973
    assert session.table("floats").filter("x > 5 AND id < 100").count() == 49


def test_a_large_checkpoint_gives_each_file_once_with_its_own_values(session):
    import deltalake

    count = 50_001
    deltalake.write_deltalake("t", pa.table({"id": [0], "p": ["0"]}), partition_by=["p"])
    with Path(f"t/_delta_log/{1:020}.json").open("w") as commit:
        for number in range(1, count):
            add = {"path": f"{number}.parquet", "size": number, "modificationTime": 0, "dataChange": True}
            add |= {"partitionValues": {"p": str(number % 7)}, "stats": json.dumps({"numRecords": number})}
            print(json.dumps({"add": add}), file=commit)
    deltalake.DeltaTable("t").create_checkpoint()
    assert session.read.load("t").count() == 1 + sum(range(count))
    assert session.read.load("t").filter("p = '3'").count() == sum(range(3, count, 7))


@pytest.mark.parametrize(
    ("statistics", "is_skipped"),
    [
        ('{"numRecords":1,"minValues":{"x":{"id":0},"id":5},"maxValues":{},"tightBounds":true}', True),
        ('{"minValues":{"s":"\\"id\\":0,","f":-1.5E+3,"id":5},"nullCount":null}', True),
        ('{ "minValues": {"a": [1], "\\u0069d": 5} }', True),
        ('{"minValues":{"x":{"id":5},"ix":5,"s":"id"},"maxValues":{"id":5}}', False),
        ('{"minValues":{"id":5},"maxValues":{"id":9', False),
        ('{"minValues":{"id":5,"f":1.}}', False),
        ('{"minValues":{"id":5},"maxValues":7}', False),
        ('{"numRecords": 1, "minValues": {"s": "a, b", "id": 5}, "maxValues": {"id": 6}}', True),
        ('{"minValues": {"id": 5, }}', False),
    ],
)
def test_statistics_count_however_they_are_spelt_unless_they_are_damaged(statistics, is_skipped, session):
    session.range(1).write.save("t")
    add = dict(actions("t"))["add"] | {"stats": statistics}
    Path(f"t/_delta_log/{1:020}.json").write_text(json.dumps({"add": add}) + "\n")
    assert rows(session.read.load("t").filter("id = 0")) == ([] if is_skipped else [(0,)])
