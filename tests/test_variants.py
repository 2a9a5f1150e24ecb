"""Variants that another writer has shredded, and how variants are printed."""

import datetime
import decimal
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import actions, refused, rows


def part(kind):
    return pa.struct([("value", pa.binary()), ("typed_value", kind)])


def typed(value):
    return {"typed_value": value}


@pytest.fixture
def encode(session):
    """The `value` and the `metadata` of some JSON."""
    return lambda text: session.sql("SELECT parse_json(?) AS v", [text]).toArrow().to_pylist()[0]["v"]


@pytest.fixture
def shredded(session, warehouse):
    """Makes the table `t` of one file, whose variants have this `typed_value`."""

    def make(kind, variants, more=""):
        session.sql(f"CREATE TABLE t (id INT, v VARIANT) TBLPROPERTIES ('delta.enableVariantShredding' = true{more})")
        column = pa.array(variants, pa.struct([("metadata", pa.binary()), *part(kind)]))
        file = warehouse / "t" / "shredded.parquet"
        pq.write_table(pa.table({"id": pa.array(range(len(variants)), pa.int32()), "v": column}), file)
        add = {"path": file.name, "size": file.stat().st_size, "partitionValues": {}, "modificationTime": 0}
        add |= {"dataChange": True, "stats": json.dumps({"numRecords": len(variants)})}
        (warehouse / "t" / "_delta_log" / f"{1:020}.json").write_text(json.dumps({"add": add}) + "\n")

    return make


def texts(session):
    return [row[0] for row in session.sql("SELECT to_json(v) FROM t ORDER BY id").collect()]


OBJECT = pa.struct([("a", part(pa.int64())), ("c", part(pa.list_(part(pa.string()))))])


@pytest.mark.parametrize("more", ["", ", 'delta.enableDeletionVectors' = true"])
def test_objects_and_arrays_are_joined_and_the_table_takes_writes(more, session, shredded, encode):
    # The first ids are those of the rest.
    names, rest = {"metadata": encode('{"":0,"b":0,"a":0,"c":0}')["metadata"]}, encode('{"":1,"b":[true]}')["value"]
    five, null = ({"value": encode(text)["value"]} for text in ("5", "null"))
    variants = [
        names | {"value": rest} | typed({"a": typed(7), "c": typed([typed("x"), five, null])}),
        names | typed({"a": null, "c": {}}),
        names | typed({"a": {}, "c": typed([typed("long" * 100)] * 300)}),
        names | typed({"a": {}, "c": {}}),
        names | five,
        names,
        None,
    ]
    shredded(OBJECT, variants, more)
    long = json.dumps({"c": ["long" * 100] * 300}, separators=",:")
    want = ['{"":1,"a":7,"b":[true],"c":["x",5,null]}', '{"a":null}', long, "{}", "5", "null", None]
    assert texts(session) == want
    assert rows(session.sql("SELECT id FROM t WHERE try_variant_get(v, '$.a', 'int') = 7")) == [(0,)]

    session.sql("INSERT INTO t VALUES (9, parse_json('[]'))")
    session.sql("UPDATE t SET id = 10 WHERE id = 0")
    assert texts(session) == [*want[1:], "[]", want[0]]
    session.sql("OPTIMIZE t")
    assert texts(session) == [*want[1:], "[]", want[0]]
    assert session.doctor("t")["damage"] == []


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        (pa.bool_(), False, "false"),
        (pa.int8(), -3, "-3"),
        (pa.float64(), 1.5, "1.5"),
        (pa.decimal128(9, 3), decimal.Decimal("1.500"), "1.5"),
        (pa.decimal128(38, 1), decimal.Decimal(f"{10**30}.5"), f"{10**30}.5"),
        (pa.date32(), datetime.date(1200, 3, 4), '"1200-03-04"'),
        (pa.timestamp("us", "UTC"), datetime.datetime(2020, 1, 2), '"2020-01-02 00:00:00+00:00"'),
        (pa.timestamp("us"), datetime.datetime(2020, 1, 2), '"2020-01-02 00:00:00"'),
        (pa.binary(), b"\0\xff", '"AP8="'),
    ],
)
def test_each_typed_leaf(kind, value, text, session, shredded, encode):
    shredded(kind, [{"metadata": encode("1")["metadata"]} | typed(value)])
    assert texts(session) == [text]


@pytest.mark.parametrize("rest", ['{"a":1}', "5", "no name", "no dictionary"])
def test_parts_that_do_not_fit_are_refused(rest, session, shredded, encode):
    variant = {"no name": {"metadata": encode("1")["metadata"]}, "no dictionary": {"metadata": b"\xc1\xff"}}.get(rest)
    variant = variant or encode('{"a":1}') | {"value": encode(rest)["value"]}
    shredded(OBJECT, [variant | typed({"a": typed(1), "c": {}})])
    with refused("MALFORMED_VARIANT"):
        texts(session)


@pytest.mark.parametrize(
    ("more", "feature"),
    [("", "variantShredding-preview"), (", 'delta.feature.variantShredding' = 'supported'", "variantShredding")],
)
def test_the_feature_is_the_one_that_spark_chooses(more, feature, session, warehouse):
    session.sql(f"CREATE TABLE t (v VARIANT) TBLPROPERTIES ('delta.enableVariantShredding' = true{more})")
    assert set(dict(actions(warehouse / "t"))["protocol"]["readerFeatures"]) == {"variantType", feature}


def test_a_variant_is_printed_as_json(session, cli):
    query = """SELECT v, array(v) AS l, map('k', named_struct('v', v)) AS m
        FROM (SELECT parse_json(j) AS v FROM VALUES ('{"a":[1.5,"x"]}'), (NULL) AS t(j))"""
    value = {"a": [1.5, "x"]}
    assert cli.json("sql", query) == [{"v": v, "l": [v], "m": {"k": {"v": v}}} for v in (value, None)]
    assert '{"a":[1.5,"x"]} [{"a":[1.5,"x"]}]' in cli("sql", query).stdout
    assert cli("sql", query, "--output", "csv").stdout.splitlines()[1].startswith('"{""a"":[1.5,""x""]}",')
    assert [row.v for row in session.sql(query).collect()] == ['{"a":[1.5,"x"]}', None]
