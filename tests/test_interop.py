"""Tables shared with the `deltalake` package, an independent reader and writer."""

import json
import math
import re
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import deltalake
import pyarrow as pa
import pytest

import run
from recorded import CASES, final_tables
from support import actions, read_with_deltalake, refused, rows

pytestmark = pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")
UNREAD_FEATURES = {"typeWidening", "vacuumProtocolCheck", "variantType"}


@pytest.mark.parametrize("case", [case for case in CASES if any("table" in step for step in case.values[0]["steps"])])
def test_deltalake_reads_the_final_tables(case, tmp_path):
    for folder, want in final_tables(case, tmp_path):
        state = run.log_state(Path(folder))
        if UNREAD_FEATURES & set(state.get("features", [])):
            pytest.skip("deltalake lacks a feature of this table")
        if re.search(r"\bchar\(", " ".join(state["schema"])):
            pytest.skip("Spark pads CHAR when it reads, and deltalake does not")
        try:
            table = read_with_deltalake(folder)
        except Exception as error:
            if re.search(r"Cannot cast column '\w+' from 'Map", str(error)):
                pytest.skip("deltalake cannot read a map whose values gained a field")
            raise
        assert run.same(run.rows_of(SimpleNamespace(toArrow=lambda table=table: table)), want)


def test_deltalake_reads_our_checkpoint(session):
    for number in range(12):
        session.sql("SELECT ? AS id, 'a/b=c%20 é' AS p", [number]).write.mode("append").partitionBy("p").save("t")
    for commit in sorted(Path("t/_delta_log").glob("*.json"))[:10]:
        commit.unlink()
    assert sorted(read_with_deltalake("t").to_pylist(), key=lambda row: row["id"]) == [
        {"id": number, "p": "a/b=c%20 é"} for number in range(12)
    ]


def test_we_append_to_its_table(session):
    deltalake.write_deltalake("t", pa.table({"id": [1, 2], "p": ["a", None]}), partition_by=["p"])
    deltalake.DeltaTable("t").create_checkpoint()
    session.sql("INSERT INTO delta.`t` VALUES (3, 'b')")
    deltalake.write_deltalake("t", pa.table({"id": [4], "p": ["b"]}), mode="append")
    assert rows(session.read.load("t")) == [(1, "a"), (2, None), (3, "b"), (4, "b")]
    assert sorted(read_with_deltalake("t")["id"].to_pylist()) == [1, 2, 3, 4]


@pytest.mark.parametrize("writer", ["siltstone", "deltalake"])
def test_statistics_never_stand_in_for_values(writer, session):
    exact = Decimal("1234567890123456.78")
    data = pa.table({"x": [9.0, math.nan], "d": pa.array([exact, exact], pa.decimal128(18, 2))})
    if writer == "siltstone":
        session.createDataFrame(data).write.save("t")
    else:
        deltalake.write_deltalake("t", data)
    assert repr(rows(session.read.load("t"))) == repr([(9.0, exact), (math.nan, exact)])
    assert session.read.load("t").filter("x > 10").count() == 1


def test_a_generated_column_has_sparks_value(session):
    session.sql("CREATE TABLE t (ts TIMESTAMP, month STRING GENERATED ALWAYS AS (date_format(ts, 'yyyy-MM')))")
    session.sql("INSERT INTO t (ts) VALUES (TIMESTAMP'2024-02-03 04:05:06')")
    assert rows(session.sql("SELECT month FROM t")) == [("2024-02",)]


def commit_by_hand(table, version, **action):
    Path(table, "_delta_log", f"{version:020}.json").write_text(json.dumps(action) + "\n")


@pytest.mark.parametrize("feature", ["icebergCompatV2", "somethingNew"])
def test_a_feature_that_we_lack_is_refused_by_name(feature, session):
    session.range(1).write.save("t")
    commit_by_hand("t", 1, protocol={"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": [feature]})
    with refused("DELTA_UNSUPPORTED_FEATURES_FOR_WRITE", feature):
        session.range(1).write.mode("append").save("t")


def test_a_stored_function_that_we_lack_is_refused_by_name(session):
    session.range(1).write.save("t")
    metadata = dict(actions("t"))["metaData"]
    metadata["configuration"] = {"delta.constraints.c": "hll_sketch_estimate(X'00') = id"}
    commit_by_hand("t", 1, metaData=metadata)
    with refused("SILTSTONE_UNSUPPORTED", "hll_sketch_estimate"):
        session.range(1).write.mode("append").save("t")
    assert session.read.load("t").count() == 1
