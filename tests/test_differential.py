"""Random filters and row changes on tables of real size give the rows that DuckDB gives.

`DIFFERENTIAL_ROUNDS` is the number of tables for each writer. A failure prints the statements that led to it.
"""

import os
from random import Random

import duckdb
import numpy as np
import pytest

from random_tables import LEAVES, NESTED, SCALARS, WRITERS, draw_rows

ROUNDS = int(os.environ.get("DIFFERENTIAL_ROUNDS", "2"))
# By seed, in turn. Our writer ends a page after 20,000 rows.
ROW_COUNTS = [6_000, 45_000, 3_000, 12_000]
# With these, DuckDB takes the same text. It orders NaN and -0.0 as Spark does.
SPARK_DIALECT = """
    SET TimeZone = 'UTC';
    SET threads = 1;
    CREATE TYPE TIMESTAMP_LTZ AS TIMESTAMPTZ;
    CREATE TYPE TIMESTAMP_NTZ AS TIMESTAMP;
    CREATE MACRO get(items, position) AS items[position + 1];
    CREATE MACRO try_element_at(entries, wanted) AS map_extract_value(entries, wanted);
"""
SIGNS = ["=", "<>", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM", "IS DISTINCT FROM"]
COLUMNS = [*SCALARS, *NESTED, "noise", "part"]
# DuckDB and the other writers get no VARIANT. Ours follows from the id, which no statement changes.
VARIANT = """parse_json(if(id % 5 = 0, NULL, concat('{"n":[', id, ']}')))"""
BINARY_NUMBERS = ["tiny", "small", "whole", "single", "precise"]


class Twins:
    """One table, kept by Siltstone and by DuckDB."""

    def __init__(self, session, writer, seed):
        self.session, self.random = session, Random(f"{writer}{seed}")
        self.chance, self.next_id = np.random.default_rng(self.random.getrandbits(32)), 0
        self.has_variant = False
        self.duckdb = duckdb.connect(config={"autoinstall_known_extensions": False})
        self.duckdb.execute(SPARK_DIALECT)

    def create(self, write, folder, count, properties):
        rows = draw_rows(self.chance, self.new_ids(count))
        write(self.session, folder, rows, self.random.random() < 0.4, properties, self.random)
        self.session.sql(f"CREATE TABLE t USING delta LOCATION '{folder}'")
        self.load("t", rows)

    def add_variant(self):
        self.session.sql("ALTER TABLE t ADD COLUMN document VARIANT")
        self.session.sql(f"UPDATE t SET document = {VARIANT}")
        self.has_variant = True

    def load(self, name, rows):
        self.duckdb.register("arrow_rows", rows)
        self.duckdb.execute(f"CREATE OR REPLACE TABLE {name} AS FROM arrow_rows")

    def new_ids(self, count):
        self.next_id += count
        return range(self.next_id - count, self.next_id)

    def source(self, ids, key="id"):
        """Makes the view `s`, in which no two rows have the same key."""
        self.load("s", draw_rows(self.chance, ids))
        self.duckdb.execute(f"DELETE FROM s WHERE id NOT IN (SELECT min(id) FROM s GROUP BY {key})")
        rows = self.session.createDataFrame(self.duckdb.table("s").to_arrow_table())
        rows.selectExpr("*", *[f"{VARIANT} AS document"] * self.has_variant).createOrReplaceTempView("s")

    def literal(self, kind):
        extreme = self.random.random() < 0.25
        return kind.literal(self.random.randrange(*(kind.ordinary, len(kind.values)) if extreme else [kind.ordinary]))

    def comparison(self, table):
        random = self.random
        name, kind = random.choice(list(LEAVES.items()))
        leaf = name.replace("(", f"({table}") if "(" in name else table + name
        sign, start = random.choice(SIGNS), random.randrange(self.next_id)
        low = random.randrange(kind.ordinary)
        high = min(low + random.choice([0, 5, 300]), kind.ordinary - 1)
        listed = [self.literal(kind) for _ in range(random.choice([1, 3, 30]))] + ["NULL"] * (random.random() < 0.2)
        forms = [f"{leaf} {sign} {self.literal(kind)}", f"{self.literal(kind)} {sign} {leaf}"] * 2
        forms += [
            f"{leaf} BETWEEN {kind.literal(low)} AND {kind.literal(high)}",
            f"{leaf} {random.choice(['IN', 'NOT IN'])} ({', '.join(listed)})",
            f"{random.choice([leaf, leaf, table + random.choice(NESTED)])} IS {random.choice(['NULL', 'NOT NULL'])}",
            f"coalesce({leaf}, {self.literal(kind)}) {sign} {self.literal(kind)}",
            f"{table}id BETWEEN {start} AND {start + random.choice([0, 70, 1500])}",
            f"{table}id % {random.choice([2, 7, 1000])} = 1",
        ]
        if name in BINARY_NUMBERS:
            other = random.choice(BINARY_NUMBERS)
            forms += [f"{leaf} {sign} {self.literal(SCALARS['precise'])}", f"{leaf} {sign} {table}{other}"]
        if kind.sql == "STRING":
            prefix = kind.values[low].as_py()[: -random.randint(1, 3)]
            forms += [f"{leaf} LIKE '{prefix}%'", f"{leaf} NOT LIKE '{prefix}%'", f"{leaf} LIKE '%7'"]
        if name in ("born", "instant", "clock"):
            forms += [f"CAST({leaf} AS DATE) {sign} DATE '1970-01-02'", f"year({leaf}) {sign} 1969"]
        return random.choice(forms)

    def condition(self, table="", depth=2):
        if depth == 0 or self.random.random() < 0.45:
            return f"({self.comparison(table)})"
        left, right = self.condition(table, depth - 1), self.condition(table, depth - 1)
        return self.random.choice([f"({left} AND {right})"] * 2 + [f"({left} OR {right})", f"(NOT {left})"])

    def assignments(self, table=""):
        def value(name):
            if name not in LEAVES:
                return f"CASE WHEN {self.condition(table, 0)} THEN {table}{name} END"
            literal = self.literal(LEAVES[name])
            return self.random.choice([literal, literal, "NULL", f"coalesce({table}{name}, {literal})"])

        return ", ".join(f"{name} = {value(name)}" for name in self.random.sample(COLUMNS, self.random.randint(1, 3)))

    def query(self):
        random, condition = self.random, self.condition()
        name = random.choice(list(SCALARS))
        order = f"{name} {random.choice(['ASC', 'DESC'])} NULLS {random.choice(['FIRST', 'LAST'])}"
        # Either of -0.0 and 0.0 may be the least, and their sum with zero is the same.
        zero = f" + CAST(0 AS {SCALARS[name].sql})" * (name in BINARY_NUMBERS)
        totals = f"count(*) AS a, count({name}) AS b, min({name}){zero} AS c, max({name}){zero} AS d"
        forms = [f"SELECT {', '.join(['id', *random.sample(COLUMNS, 2)])} FROM t WHERE {condition}"] * 4 + [
            f"SELECT count(*) AS n FROM t WHERE {condition}",
            f"SELECT {totals} FROM t WHERE {random.choice([condition, 'true'])}",
            f"SELECT id, {name} FROM t WHERE {random.choice([condition, 'true'])} ORDER BY {order}, id LIMIT 20",
            f"SELECT id FROM t WHERE {name} IN (SELECT {name} FROM t WHERE id % 997 = 3 AND {condition})",
        ]
        self.compare(random.choice(forms))

    def compare(self, query):
        print(query)
        self.duckdb.register("found", self.session.sql(query).toArrow())
        # As text, so that NaN equals itself and -0.0 differs from 0.0.
        want, got = (self.duckdb.sql(f"SELECT COLUMNS(*)::VARCHAR FROM ({it})") for it in (query, "FROM found"))
        if "ORDER BY" in query:
            assert got.fetchall() == want.fetchall()
            return
        want, got = (it.order("1").to_arrow_table() for it in (want, got))
        assert len(got) == len(want)
        for name in want.column_names:
            assert got[name] == want[name], name

    def change(self, statement):
        print(statement)
        [(want,)] = self.duckdb.execute(statement).fetchall()
        assert self.session.sql(statement).collect()[0].num_affected_rows == want

    def delete(self):
        self.change(
            f"DELETE FROM t WHERE {self.condition()} AND {self.random.choice(['id % 3 = 0', self.condition()])}"
        )

    def update(self):
        self.change(f"UPDATE t SET {self.assignments()} WHERE {self.condition()}")

    def merge(self):
        random, start = self.random, self.random.randrange(self.next_id)
        if random.random() < 0.5:
            old = range(start, min(start + 3000, self.next_id), random.choice([1, 9, 700]))
            self.source([*old, *self.new_ids(200)])
            on, update = "t.id = s.id", random.choice(["*", self.assignments("s.")])
        else:
            key = random.choice(list(SCALARS))
            self.source(self.new_ids(random.choice([3, 200])), key)
            on, update = f"t.{key} {random.choice(['=', '=', 'IS NOT DISTINCT FROM'])} s.{key}", self.assignments("s.")
        clauses = [
            f"WHEN MATCHED AND {self.condition('t.', 0)} AND t.id % 2 = 0 THEN DELETE",
            f"WHEN MATCHED AND {self.condition(random.choice(['s.', 't.']), 1)} THEN UPDATE SET {update}",
            f"WHEN NOT MATCHED AND {self.condition('s.', 0)} THEN INSERT *",
            f"WHEN NOT MATCHED BY SOURCE AND {self.condition('t.')} THEN UPDATE SET {self.assignments('t.')}",
        ]
        chosen = [clause for clause in clauses if random.random() < 0.6] or clauses
        narrowing = f" AND {self.condition('t.', 0)}" * (random.random() < 0.3 and "t.id" not in on)
        self.change(f"MERGE INTO t USING s ON ({on}){narrowing} {' '.join(chosen)}")

    def insert(self):
        self.source(self.new_ids(1500))
        self.duckdb.execute("INSERT INTO t FROM s")
        self.session.sql("INSERT INTO t SELECT * FROM s")

    def rewrite(self):
        key = self.random.choice(["whole", "precise", "word"])
        statement = self.random.choice(["OPTIMIZE t", f"OPTIMIZE t ZORDER BY ({key})", "REORG TABLE t APPLY (PURGE)"])
        print(statement)
        self.session.sql(statement)


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("writer", WRITERS)
def test_the_rows_are_duckdbs(writer, seed, session, tmp_path):
    twins = Twins(session, writer, seed)
    # Two neighbouring seeds cover both ways to change a file, with and without column mapping.
    turn = seed + list(WRITERS).index(writer)
    properties = {
        "delta.enableDeletionVectors": str(turn % 2 == 0).lower(),
        "delta.columnMapping.mode": ["name", "none", "id"][turn % 3],
        "delta.enableChangeDataFeed": twins.random.choice(["false", "false", "true"]),
        "delta.checkpointInterval": "3",
    }
    count = ROW_COUNTS[seed % len(ROW_COUNTS)] if writer == "siltstone" or seed > 1 else ROW_COUNTS[0]
    twins.create(WRITERS[writer], tmp_path / "t", count, properties)
    if turn % 4 == 3:
        twins.add_variant()
    steps = [twins.delete, twins.update, twins.merge] * 2 + [twins.insert, twins.rewrite]
    for step in twins.random.sample(steps, len(steps)):
        for _ in range(8):
            twins.query()
        step()
    twins.compare(f"SELECT id, {', '.join(COLUMNS)} FROM t")
    if twins.has_variant:
        assert session.table("t").filter(f"to_json(document) IS DISTINCT FROM to_json({VARIANT})").count() == 0
