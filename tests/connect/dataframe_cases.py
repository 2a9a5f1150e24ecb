"""Runs the cases in dataframes/, each of which is one line of PySpark.

To record Spark's answers to new cases: python dataframe_cases.py sc://ADDRESS-OF-A-REAL-SERVER
"""

import json
import re
import sys
from pathlib import Path

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession, Window, functions

FOLDER = Path(__file__).with_name("dataframes")
TABLES = {
    "sales": """VALUES (1, 'n', 'tea', 10.5D), (2, 'n', 'jam', 4.25D), (3, 's', 'tea', NULL), (4, 's', 'tea', 7D),
        (5, NULL, 'jam', 4.25D) AS v(id, shop, item, amt)""",
    "shops": "VALUES ('n', 'Oslo'), ('w', 'Cork') AS v(shop, city)",
    "gaps": """VALUES (1, 1D, 'a', true), (NULL, double('nan'), '2', NULL), (2, NULL, NULL, false),
        (NULL, NULL, NULL, NULL) AS v(n, x, t, b)""",
    "nested": """VALUES (1, named_struct('a', 1, 'b', named_struct('c', 2, 'e', 3)), array(1, 2), map('k', 1)),
        (2, NULL, array(), NULL) AS v(id, s, l, m)""",
}
# The order of the rows counts where a case sorts them, outside any window.
ORDERED = re.compile(
    r"^(?!.*Window).*(orderBy|sort|sortWithinPartitions)\((?!.*(groupBy|dropDuplicates))|summary|describe"
    r"|(ORDER|SORT) BY ([^()]|\([^()]*(\([^()]*\))?\))*$"
)


def cases(topic):
    return [line for line in topic.read_text().splitlines() if line and not line.startswith("#")]


def recorded(topic):
    path = topic.with_suffix(".jsonl")
    return dict(map(json.loads, path.read_text().splitlines())) if path.exists() else {}


def described(field):
    text = f"{field.name}: {field.dataType.simpleString()}{'' if field.nullable else ' not null'}"
    metadata = {key: value for key, value in field.metadata.items() if not key.startswith("__")}
    return f"{text} {metadata}" if metadata else text


def answer(spark, case):
    tables = {name: spark.sql(f"SELECT * FROM {rows}") for name, rows in TABLES.items()}
    names = {"spark": spark, "F": functions, "Window": Window, "schema": spark._parse_ddl, **tables}
    is_query = case.startswith(("SELECT", "WITH", "FROM"))
    try:
        for name, table in tables.items():
            if is_query and name in case:
                table.createOrReplaceTempView(name)
        frame = spark.sql(case) if is_query else eval(case, names)
        rows = [repr(tuple(row)) for row in frame.collect()]
        return {
            "columns": [described(field) for field in frame.schema],
            "rows": rows if ORDERED.search(case) else sorted(rows),
        }
    except PySparkException as error:
        return {"error": error.getCondition()}


if __name__ == "__main__":
    session = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
    for topic in sorted(FOLDER.glob("*.txt")):
        known = recorded(topic)
        answers = [[case, known.get(case) or answer(session, case)] for case in cases(topic)]
        topic.with_suffix(".jsonl").write_text("".join(json.dumps(pair) + "\n" for pair in answers))
