"""Spark's own examples of its functions, read from the running Spark, get Spark's names, types and rows."""

import json
import math
import re

import siltstone

# The sketches, the geospatial, Avro and Protobuf functions, and those that call the JVM.
LEFT_OUT = re.compile(
    r"approx_top_k|count_min_sketch|hll_|kll_|theta_|st_|.*_(avro|protobuf)|java_method|(try_)?reflect"
)
# Their answers say which engine runs, and for whom.
OF_THE_ENGINE = {"version", "current_user", "session_user", "user"}
READS_THE_CLOCK = re.compile(r"current_time|unix_timestamp\(\)")
LEAST_SHARE = 0.98


def examples(spark):
    """Yields each query with its function, and with the SET statements before it."""
    for (name,) in spark.sql("SHOW SYSTEM FUNCTIONS").collect():
        if LEFT_OUT.match(name) or name in OF_THE_ENGINE:
            continue
        settings = {}
        description = "\n".join(line for (line,) in spark.sql(f"DESCRIBE FUNCTION EXTENDED `{name}`").collect())
        for statement in re.findall(r"^\s*> (.*?);\s*$", description, re.DOTALL | re.MULTILINE):
            if statement.upper().startswith("SET "):
                settings[statement.split("=")[0]] = statement
            else:
                yield name, list(settings.values()), statement


def answer(session, settings, query):
    try:
        for setting in settings:
            session.sql(setting).collect()
        frame = session.sql(query)
        names, types = zip(*frame.dtypes, strict=True)
        texts = [f"hex(c{at})" if kind == "binary" else f"string(c{at})" for at, kind in enumerate(types)]
        rows = frame.toDF(*(f"c{at}" for at in range(len(names)))).selectExpr(*texts).collect()
        return {"names": list(names), "types": list(types), "rows": sorted(map(list, rows), key=json.dumps)}
    finally:
        for setting in settings:
            session.sql("RESET " + setting[len("SET ") :].split("=")[0]).collect()


def stable_answer(engine, spark, settings, query):
    """Nothing where Spark refuses its own example, or answers otherwise the second time."""
    try:
        first = answer(spark, settings, query)
        return first if first == answer(spark, settings, query) and not READS_THE_CLOCK.search(query) else None
    except engine.refusals:
        return None


def is_alike(wanted, found):
    """Equal, but for the last digit of a DOUBLE."""

    def same_cell(kind, left, right):
        is_near = kind == "double" and left and right and math.isclose(float(left), float(right), rel_tol=1e-15)
        return left == right or is_near

    rows = zip(wanted["rows"], found["rows"], strict=False)
    return (wanted["names"], wanted["types"], len(wanted["rows"])) == (
        found["names"],
        found["types"],
        len(found["rows"]),
    ) and all(same_cell(*cell) for left, right in rows for cell in zip(wanted["types"], left, right, strict=True))


def score(session, answered):
    """How many are right, and the refused and the wrong ones."""
    right, refused, wrong = 0, [], []
    for name, settings, query, wanted in answered:
        try:
            found = answer(session, settings, query)
        except siltstone.SiltstoneError as error:
            (wrong if error.getCondition() == "INTERNAL_ERROR" else refused).append((name, query, str(error)))
            continue
        if is_alike(wanted, found):
            right += 1
        else:
            wrong.append((name, query, wanted, found))
    return right, refused, wrong


def test_examples(spark_engine, spark, tmp_path):
    answered = [
        (name, settings, query, wanted)
        for name, settings, query in examples(spark)
        if (wanted := stable_answer(spark_engine, spark, settings, query))
    ]
    session = siltstone.Session(warehouse=str(tmp_path), conf={"spark.sql.session.timeZone": "UTC"})
    right, refused, wrong = score(session, answered)
    print(f"{right} right, {len(refused)} refused and {len(wrong)} wrong of {len(answered)}")
    assert len(answered) > 900
    assert wrong == []
    assert right >= LEAST_SHARE * len(answered), refused
