"""Seeded random expressions and statements."""

VALUES = {
    "INT": ["0", "1", "-1", "7", "42", "-300", "2147483647"],
    "BIGINT": ["0L", "3L", "-9L", "5000000000L", "9223372036854775807L"],
    "DOUBLE": ["0.0D", "-0.0D", "2.5D", "-1.25D", "0.1D", "1e10", "double('NaN')", "double('inf')"],
    "DECIMAL(10,2)": ["0.00", "1.50", "-0.05", "12345678.99", "2.25"],
    "STRING": ["''", "'a'", "'Héllo wörld'", "' 12 '", "'1.5'", "'2024-02-29'", "'a,b,,c'"],
    "BOOLEAN": ["true", "false"],
    "DATE": ["DATE'2024-02-29'", "DATE'1970-01-01'", "DATE'1999-12-31'", "DATE'2300-06-15'"],
    "TIMESTAMP": ["TIMESTAMP'2024-03-10 02:30:00.123456'", "TIMESTAMP'1969-12-31 23:59:59.5'"],
}
NUMBERS = ["INT", "BIGINT", "DOUBLE", "DECIMAL(10,2)"]
# Each form, with a letter for each argument: any Number, an Int, a String, a Boolean, a Date, a Timestamp.
FORMS = {
    "N": "({N} + {N}); ({N} - {N}); ({N} * {N}); ({N} / {N}); ({N} % {N}); abs({N}); (- {N}); round({N}, 1); "
    "floor({N}); ceil({N}); greatest({N}, {N}); coalesce({N}, {N}); if({B}, {N}, {N}); try_cast({S} AS DOUBLE); "
    "CAST({N} AS DECIMAL(12,3)); pmod({N}, {N}); sqrt({N}); months_between({D}, {D}); unix_micros({T}); {I}",
    "I": "length({S}); year({D}); dayofweek({D}); hour({T}); datediff({D}, {D}); instr({S}, {S}); "
    "try_cast({N} AS INT); CAST({N} AS INT); hash({S}, {N}); size(split({S}, ',')); weekofyear({D})",
    "S": "concat({S}, {S}); upper({S}); substring({S}, {I}, 3); trim({S}); CAST({N} AS STRING); CAST({T} AS STRING); "
    "date_format({T}, 'yyyy-MM-dd HH:mm'); replace({S}, 'a', {S}); lpad({S}, 5, {S}); initcap({S}); md5({S}); "
    "concat_ws('-', {S}, {S}); nullif({S}, {S}); regexp_replace({S}, '[aeiou]+', '_')",
    "B": "({N} < {N}); ({N} = {N}); ({S} >= {S}); ({D} < {T}); ({N} <=> {N}); (NOT {B}); ({B} AND {B}); "
    "({B} OR {B}); ({S} IS NULL); ({S} LIKE '%a%'); ({N} IN ({N}, {N})); ({N} BETWEEN {N} AND {N})",
    "D": "date_add({D}, 40); add_months({D}, -13); last_day({D}); trunc({D}, 'month'); CAST({T} AS DATE); "
    "try_cast({S} AS DATE)",
    "T": "CAST({D} AS TIMESTAMP); date_trunc('hour', {T}); ({T} + INTERVAL 36 HOURS); ({T} - INTERVAL 1 MONTH)",
}
KINDS = {"N": NUMBERS, "I": ["INT"], "S": ["STRING"], "B": ["BOOLEAN"], "D": ["DATE"], "T": ["TIMESTAMP"]}


def query_of(expression, source):
    return f"SELECT typeof(v), CAST(v AS STRING) FROM (SELECT {expression} AS v FROM {source})"


class Generator:
    def __init__(self, random):
        self.random, self.count = random, 0
        # Every compound expression that was drawn, with its operands.
        self.operands = {}

    def value(self, kind):
        text = "NULL" if self.random.random() < 0.12 else self.random.choice(VALUES[kind])
        return f"CAST({text} AS {kind})"

    def expression(self, letter, columns, depth=2):
        """`columns` maps names to types."""
        if depth == 0 or self.random.random() < 0.15:
            names = [name for name, kind in columns.items() if kind in KINDS[letter]]
            if names and self.random.random() < 0.7:
                return self.random.choice(names)
            return self.value(self.random.choice(KINDS[letter]))
        first, *rest = self.random.choice(FORMS[letter].split("; ")).split("{")
        operands = [self.expression(part[0], columns, depth - 1) for part in rest]
        text = first + "".join(operand + part[2:] for operand, part in zip(operands, rest))
        self.operands.setdefault(text, operands)
        return text

    def parts(self, text):
        """The compound expressions inside a text."""
        return [part for part in self.operands if part in text]

    def expression_and_sources(self):
        """One expression, and what to compute it over: three rows, and then each of them alone."""
        columns = {f"c{at}": kind for at, kind in enumerate(VALUES)}
        rows = [self.row(columns) for _ in range(3)]
        expression = self.expression(self.random.choice("NNNISSBBDT"), columns)
        sources = [f"VALUES {values} AS t({', '.join(columns)})" for values in [", ".join(rows), *rows]]
        return expression, sources

    def row(self, columns):
        return "(" + ", ".join(self.value(kind) for kind in columns.values()) + ")"

    def name(self):
        self.count += 1
        return f"c{self.count}"

    def create(self):
        columns = ", ".join(f"{self.name()} {kind}" for kind in self.random.sample(list(VALUES), 4))
        choices = ["enableDeletionVectors", "enableChangeDataFeed", "enableTypeWidening", "enableRowTracking"]
        properties = "".join(f", 'delta.{name}' = 'true'" for name in self.random.sample(choices, 2))
        layout = self.random.choice(["", "PARTITIONED BY (k)"])
        return (
            f"CREATE TABLE t (k INT, {columns}) USING delta {layout} "
            f"TBLPROPERTIES ('delta.columnMapping.mode' = 'name'{properties})"
        )

    def statement(self, columns):
        random = self.random
        column = random.choice([name for name in columns if name != "k"])
        letter = next((letter for letter in "ISBDTN" if columns[column] in KINDS[letter]), "N")
        condition, value = self.expression("B", columns, 1), self.expression(letter, columns, 1)
        rows = ", ".join(self.row(columns) for _ in range(4))
        source = f"(SELECT * FROM VALUES {self.row(columns)} AS s({', '.join(columns)})) s"
        forms = [
            *[f"INSERT INTO t VALUES {rows}"] * 4,
            *[f"UPDATE t SET {column} = {value} WHERE {condition}"] * 2,
            f"DELETE FROM t WHERE {condition}",
            f"MERGE INTO t USING {source} ON t.k = s.k WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
            f"INSERT INTO t REPLACE WHERE k IS NULL OR k > 0 VALUES {self.row(columns)}",
            f"ALTER TABLE t ADD COLUMN {self.name()} {random.choice(list(VALUES))} AFTER {column}",
            f"ALTER TABLE t RENAME COLUMN {column} TO {self.name()}",
            f"ALTER TABLE t ALTER COLUMN {column} TYPE {random.choice(['BIGINT', 'DOUBLE'])}",
            f"ALTER TABLE t ADD CONSTRAINT {self.name()} CHECK ({column} IS NULL OR {condition})",
            f"ALTER TABLE t DROP COLUMN {column}" if len(columns) > 3 else "OPTIMIZE t",
        ]
        return random.choice(forms)
