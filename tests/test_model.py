"""Random writes, ALTERs and row changes, against a table that is kept in plain lists and dicts."""

import copy
import json
import random
from collections import Counter

import pytest

FEATURES = ["enableDeletionVectors", "enableRowTracking", "enableInCommitTimestamps"]


def sql(value, kind):
    """A kind is a type's name, a dict of fields, or a list with the dict of an array's struct."""
    if value is None:
        return f"CAST(NULL AS {spelled(kind)})"
    if isinstance(kind, dict):
        return "named_struct(" + ", ".join(f"'{name}', {sql(value[name], kind[name])}" for name in kind) + ")"
    if isinstance(kind, list):
        return "array(" + ", ".join(sql(item, kind[0]) for item in value) + ")"
    return f"CAST({value!r} AS {kind})"


def spelled(kind):
    if isinstance(kind, dict):
        return "STRUCT<" + ", ".join(f"{name}: {spelled(inner)}" for name, inner in kind.items()) + ">"
    return f"ARRAY<{spelled(kind[0])}>" if isinstance(kind, list) else kind


def structs(kind, values, path=()):
    """Each struct of a type: its path, its fields, and all its values."""
    values = [value for value in values if value is not None]
    if isinstance(kind, list):
        yield from structs(kind[0], [item for value in values for item in value], (*path, "element"))
    elif isinstance(kind, dict):
        yield path, kind, values
        for name, inner in kind.items():
            yield from structs(inner, [value[name] for value in values], (*path, name))


def rearrange(mappings, change):
    for mapping in mappings:
        items = change(list(mapping.items()), mapping)
        mapping.clear()
        mapping.update(items)


class Model:
    def __init__(self, seed, session):
        self.random, self.session = random.Random(seed), session
        self.schema, self.rows, self.versions, self.next_id = {"id": "INT", "p": "INT"}, [], {}, 0
        self.schema |= {"a": self.kind(), "b": {"a": "INT", "b": self.kind()}}
        properties = {name: "true" for name in FEATURES if self.random.random() < 0.5}
        properties |= {"columnMapping.mode": self.random.choice(["name", "id"]), "checkpointInterval": "4"}
        properties |= {"enableTypeWidening": "true", "enableChangeDataFeed": "true"}
        columns = ", ".join(f"{name} {spelled(kind)}" for name, kind in self.schema.items())
        pairs = ", ".join(f"'delta.{key}' = '{value}'" for key, value in properties.items())
        self.run(f"CREATE TABLE t ({columns}) {self.random.choice(['', 'PARTITIONED BY (p)'])} TBLPROPERTIES ({pairs})")

    def run(self, statement):
        print(statement)
        self.session.sql(statement)
        version = self.session.sql("DESCRIBE HISTORY t LIMIT 1").collect()[0].version
        self.versions[version] = copy.deepcopy((self.schema, self.rows))

    def kind(self):
        return self.random.choice(["INT", "INT", "STRING", {"a": "INT"}, [{"a": "INT", "b": "STRING"}]])

    def value(self, kind):
        if self.random.random() < 0.15:
            return None
        if isinstance(kind, dict):
            return {name: self.value(inner) for name, inner in kind.items()}
        if isinstance(kind, list):
            return [self.value(kind[0]) for _ in range(self.random.randint(1, 2))]
        return self.random.choice("xyz") if kind == "STRING" else self.random.randint(0, 2)

    def new_rows(self):
        self.next_id += 4
        return [self.row(id) for id in range(self.next_id - 4, self.next_id)]

    def row(self, id):
        return {name: id if name == "id" else self.value(kind) for name, kind in self.schema.items()}

    def values(self, rows):
        cells = (", ".join(sql(row[name], kind) for name, kind in self.schema.items()) for row in rows)
        return "VALUES " + ", ".join(f"({row})" for row in cells)

    def condition(self):
        number = self.random.randint(0, 2)
        return self.random.choice(
            [(f"id % 3 = {number}", lambda row: row["id"] % 3 == number), (f"p = {number}", lambda r: r["p"] == number)]
        )

    def insert(self):
        self.rows += (rows := self.new_rows())
        return f"INSERT INTO t {self.values(rows)}"

    def overwrite(self):
        text, matches = self.condition()
        rows = [row for row in self.new_rows() if matches(row)]
        self.rows = [row for row in self.rows if not matches(row)] + rows
        return f"INSERT INTO t REPLACE WHERE {text} {self.values(rows)}" if rows else f"DELETE FROM t WHERE {text}"

    def delete(self):
        text, matches = self.condition()
        self.rows = [row for row in self.rows if not matches(row)]
        return f"DELETE FROM t WHERE {text}"

    def update(self):
        (text, matches), name = self.condition(), self.random.choice([name for name in self.schema if name != "id"])
        value = self.value(self.schema[name])
        self.rows = [row | {name: copy.deepcopy(value)} if matches(row) else row for row in self.rows]
        return f"UPDATE t SET {name} = {sql(value, self.schema[name])} WHERE {text}"

    def merge(self):
        source = {row["id"]: row for row in [self.row(id) for id in range(0, self.next_id, 3)] + self.new_rows()}
        present = {row["id"] for row in self.rows}
        self.rows = [row for row in self.rows if row["id"] not in source and row["id"] % 7]
        self.rows += [row for id, row in source.items() if id not in present or id % 2]
        return (
            f"MERGE INTO t USING (SELECT * FROM {self.values(source.values())} AS v({', '.join(self.schema)})) s"
            " ON t.id = s.id WHEN MATCHED AND t.id % 2 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET *"
            " WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE AND t.id % 7 = 0 THEN DELETE"
        )

    def maintain(self):
        return self.random.choice(
            ["OPTIMIZE t", "OPTIMIZE t ZORDER BY (id)", "REORG TABLE t APPLY (PURGE)", "VACUUM t"]
        )

    def restore(self):
        version = self.random.choice(list(self.versions))
        self.schema, self.rows = copy.deepcopy(self.versions[version])
        return f"RESTORE t TO VERSION AS OF {version}"

    def alter(self):
        self.schema = json.loads(json.dumps(self.schema))
        path, fields, values = self.random.choice(list(structs(self.schema, self.rows)))
        own = [name for name in fields if name not in ("id", "p")]
        # Few names, so that a dropped one soon comes back.
        old, new = (
            self.random.choice(own),
            self.random.choice([name for name in "abcdefghijkl" if name not in fields][:2]),
        )
        old_path, choice, everywhere = ".".join((*path, old)), self.random.randrange(5), [fields, *values]
        if choice == 0 and len(own) > 1:
            rearrange(everywhere, lambda items, _: [item for item in items if item[0] != old])
            return f"ALTER TABLE t DROP COLUMN {old_path}"
        if choice == 1:
            rearrange(everywhere, lambda items, _: [(new if name == old else name, item) for name, item in items])
            return f"ALTER TABLE t RENAME COLUMN {old_path} TO {new}"
        if choice == 2:
            rearrange(everywhere, lambda items, _: sorted(items, key=lambda item: item[0] != old))
            return f"ALTER TABLE t ALTER COLUMN {old_path} FIRST"
        if choice == 3 and fields[old] == "INT":
            fields[old] = "BIGINT"
            return f"ALTER TABLE t ALTER COLUMN {old_path} TYPE BIGINT"
        kind = self.kind()
        rearrange(everywhere, lambda items, mapping: [*items, (new, kind if mapping is fields else None)])
        return f"ALTER TABLE t ADD COLUMN {'.'.join((*path, new))} {spelled(kind)}"


def bag(rows):
    return Counter(map(json.dumps, rows))


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(6, 20))])
def test_every_version_has_the_predicted_rows(seed, session):
    model = Model(seed, session)
    steps = [model.insert, model.overwrite, model.delete, model.update, model.merge, model.maintain, model.restore]
    for _ in range(25):
        model.run(model.random.choice([*steps, model.insert, *[model.alter] * 5])())
    fresh = type(session)()
    for version, (_, rows) in model.versions.items():
        found = fresh.sql(f"SELECT * FROM t VERSION AS OF {version}").toArrow().to_pylist()
        assert bag(found) == bag(rows), f"version {version}"


@pytest.mark.parametrize("seed", range(12))
def test_replaying_the_change_feed_rebuilds_the_table(seed, session):
    model = Model(seed, session)
    steps = [model.insert, model.overwrite, model.delete, model.update, model.merge, model.maintain, model.restore]
    for step in [model.insert, *model.random.choices(steps, k=15)]:
        model.run(step())
    changes = session.sql("SELECT * EXCEPT (_commit_timestamp) FROM table_changes('t', 0)").toArrow().to_pylist()
    changes = [(row.pop("_commit_version"), row.pop("_change_type"), row) for row in changes]
    for version, (_, rows) in model.versions.items():
        table = bag(row for at, kind, row in changes if at <= version and kind in ("insert", "update_postimage"))
        table.subtract(bag(row for at, kind, row in changes if at <= version and kind in ("delete", "update_preimage")))
        assert table == bag(rows), f"version {version}"
