"""What the recorded cases cannot show of ANSI off: other sessions, large batches and hidden values."""

import pyarrow as pa

import siltstone
from support import refused, rows

ANSI_OFF = {"spark.sql.ansi.enabled": "false"}


def test_a_stored_view_keeps_its_mode_for_other_sessions(warehouse):
    strict, lax = siltstone.Session(warehouse), siltstone.Session(warehouse, conf=ANSI_OFF)
    lax.sql("CREATE VIEW old AS SELECT size(CAST(NULL AS ARRAY<INT>)) n, CAST('x' AS DATE) d, coalesce('01', 2) c")
    strict.sql("CREATE VIEW new AS SELECT size(CAST(NULL AS ARRAY<INT>)) n, coalesce('01', 2) c")
    assert rows(strict.table("old")) == [(-1, None, "01")]
    assert rows(lax.table("new")) == [(None, 1)]


def test_only_the_bad_rows_of_large_batches_become_null(warehouse):
    session = siltstone.Session(warehouse, conf=ANSI_OFF)
    texts = "SELECT id, CASE id % 7 WHEN 0 THEN 'x' WHEN 1 THEN NULL ELSE id || '.5' END s FROM range(20000)"
    found = session.sql(
        f"SELECT sum(int(s)), count(CAST(s AS DECIMAL(5, 1))), count(1 / (id % 3)), count(try_add(s, 1)) FROM ({texts})"
    )
    good = [number for number in range(20000) if number % 7 > 1]
    assert rows(found) == [(sum(good), sum(number < 10000 for number in good), 13333, len(good))]


def test_a_cast_does_not_see_what_lies_under_a_null(session):
    hidden = pa.array([False, True, False])
    texts, ends = pa.array(["1", "x", "3"]), pa.array([0, 1, 2, 3], pa.int32())
    table = pa.table(
        {
            "l": pa.ListArray.from_arrays(ends, texts, mask=hidden),
            "s": pa.StructArray.from_arrays([texts], ["a"], mask=hidden),
            "m": pa.MapArray.from_arrays(ends, texts, texts, mask=hidden),
        }
    )
    casts = ["CAST(l AS ARRAY<INT>)[0]", "CAST(s AS STRUCT<a: INT>).a", "CAST(m AS MAP<INT, INT>)[3]"]
    found = session.createDataFrame(table).selectExpr(*casts).collect()
    assert [tuple(row) for row in found] == [(1, 1, None), (None, None, None), (3, 3, 3)]


def test_an_unknown_policy_is_refused(session):
    with refused("INVALID_CONF_VALUE", "ANSI or LEGACY or STRICT"):
        session.conf.set("spark.sql.storeAssignmentPolicy", "loose")
