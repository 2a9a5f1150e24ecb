"""Seeded rows of every type, and three programs that lay them out in many pages, row groups and files."""

import math
from datetime import date, datetime, timedelta
from decimal import Decimal

import deltalake
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

STEPS = range(-1500, 1500)
LONG = "x" * 32
FIRST, LAST = datetime(1, 1, 1), datetime(9999, 12, 31, 23, 59, 59, 999999)
MOMENTS = [datetime(1970, 1, 1) + timedelta(microseconds=n**3 * 1001) for n in STEPS]
ODD_FLOATS = [math.nan, math.nan, -0.0, 0.0, math.inf, -math.inf]


class Scalar:
    """A type, with ordinary values in ascending order, and the extreme ones that statistics get wrong."""

    def __init__(self, sql, arrow, ordinary, extreme):
        self.sql, self.ordinary = sql, len(ordinary)
        self.values = pa.array([*ordinary, *extreme], arrow)

    def literal(self, position):
        value = self.values[position].as_py()
        return f"unhex('{value.hex()}')" if isinstance(value, bytes) else f"CAST('{value}' AS {self.sql})"

    def draw(self, chance, count):
        """Values that ascend, come in runs or are scattered, so that some pages can be skipped and others cannot."""
        runs = np.repeat(chance.integers(0, len(self.values), 8), count // 8 + 1)[:count]
        ascending = np.arange(count) * self.ordinary // max(count, 1)
        scattered = chance.integers(0, self.ordinary, count)
        positions = [runs, ascending, ascending[::-1].copy(), scattered][chance.integers(4)]
        extreme = chance.random(count) < chance.choice([0, 0.0005, 0.05])
        positions[extreme] = chance.integers(self.ordinary, len(self.values), extreme.sum())
        return self.values.take(pa.array(positions, mask=draw_nulls(chance, count)))


def integers(sql, arrow, stride):
    highest = 2 ** (arrow.bit_width - 1) - 1
    return Scalar(sql, arrow, [n * stride for n in STEPS if abs(n * stride) < highest], [-highest - 1, highest])


def decimals(precision, scale, base):
    def of(unscaled):
        return Decimal(f"{unscaled}e-{scale}")

    extreme = [of(10**precision - 1), of(1 - 10**precision), of(0)]
    ordinary = [of(base + n) for n in STEPS]
    return Scalar(f"DECIMAL({precision},{scale})", pa.decimal128(precision, scale), ordinary, extreme)


SCALARS = {
    "tiny": integers("TINYINT", pa.int8(), 1),
    "small": integers("SMALLINT", pa.int16(), 3),
    "whole": integers("INT", pa.int32(), 1),
    "big": integers("BIGINT", pa.int64(), 2**50 + 1),
    "single": Scalar("FLOAT", pa.float32(), [n / 10 for n in STEPS], ODD_FLOATS),
    "precise": Scalar("DOUBLE", pa.float64(), [n / 10 for n in STEPS], [*ODD_FLOATS, 1e300, 5e-324]),
    "price": decimals(9, 2, 0),
    "amount": decimals(18, 2, 123456789012345678),
    "huge": decimals(38, 6, -(10**36)),
    "flag": Scalar("BOOLEAN", pa.bool_(), [False, True], [True]),
    "word": Scalar("STRING", pa.string(), [f"w{n + 1500:04}" for n in STEPS], ["", " ", "é", "\U0010ffff"]),
    "phrase": Scalar("STRING", pa.string(), [f"{LONG * 2}{n + 1500:04}" for n in STEPS], [LONG, LONG + "\U0010ffffz"]),
    "bytes": Scalar("BINARY", pa.binary(), [(n * 20 + 30000).to_bytes(2, "big") for n in STEPS], [b"", b"\xff" * 70]),
    "born": Scalar("DATE", pa.date32(), [date(1970, 1, 1) + timedelta(n) for n in STEPS], [date.min, date.max]),
    "instant": Scalar("TIMESTAMP_LTZ", pa.timestamp("us", "UTC"), MOMENTS, [FIRST, LAST]),
    "clock": Scalar("TIMESTAMP_NTZ", pa.timestamp("us"), MOMENTS, [FIRST, LAST]),
}
PARTITION = Scalar("INT", pa.int32(), [0, 1], [2])
NESTED = ["record", "numbers", "records", "lookup"]
# Every place that a filter can name, and its type.
LEAVES = SCALARS | {
    "part": PARTITION,
    "record.n": SCALARS["whole"],
    "record.x": SCALARS["precise"],
    "record.deep.s": SCALARS["word"],
    "get(numbers, 0)": SCALARS["whole"],
    "get(records, 1).x": SCALARS["single"],
    "try_element_at(lookup, 'k0')": SCALARS["price"],
}


def draw_nulls(chance, count):
    """None, a few, most, or a stretch that fills whole pages."""
    if chance.random() < 0.3:
        start = chance.integers(count + 1)
        return (np.arange(count) >= start) & (np.arange(count) < start + count // 3)
    return chance.random(count) < chance.choice([0, 0, 0.01, 0.3, 0.95])


def draw_rows(chance, ids):
    """A row for each id. `chance` is a NumPy generator."""
    count = len(ids)

    def struct(count, **fields):
        return pa.StructArray.from_arrays(list(fields.values()), list(fields), mask=pa.array(draw_nulls(chance, count)))

    def scalar(name, count=count):
        return SCALARS[name].draw(chance, count)

    missing = draw_nulls(chance, count)
    lengths = np.where(missing, 0, chance.integers(0, 4, count))
    ends = np.cumsum(lengths)
    offsets, items = pa.array([0, *ends], pa.int32(), mask=np.append(missing, False)), int(lengths.sum())
    keys = pa.array(["k0", "k1", "k2"]).take(np.arange(items) - np.repeat(ends - lengths, lengths))
    columns = {"id": pa.array(ids, pa.int64())} | {name: scalar(name) for name in SCALARS}
    columns |= {
        "record": struct(count, n=scalar("whole"), x=scalar("precise"), deep=struct(count, s=scalar("word"))),
        "numbers": pa.ListArray.from_arrays(offsets, scalar("whole", items)),
        "records": pa.ListArray.from_arrays(offsets, struct(items, x=scalar("single", items))),
        "lookup": pa.MapArray.from_arrays(offsets, keys, scalar("price", items)),
        # Too varied for a dictionary, and large enough that an UPDATE copies it instead of decoding it.
        "noise": pa.array([chance.bytes(64).hex() for _ in ids], pa.string()),
        "part": PARTITION.draw(chance, count),
    }
    return pa.table(columns)


def split(rows, count):
    """Into copies, because deltalake aborts on a slice of nested structs."""
    return [rows.take(positions) for positions in np.array_split(np.arange(len(rows)), count)]


def write_with_siltstone(session, folder, rows, partitioned, properties, random):
    """A writer that is short of memory ends a row group after each batch. One that is not fills many pages."""
    short, ample = rows.slice(0, 2500), rows.take(np.arange(2500, len(rows)))
    for part, memory in [(pa.concat_tables(split(short, 2)), "1m"), (ample, "1g")]:
        session.conf.set("siltstone.memoryLimit", memory)
        writer = session.createDataFrame(part).write.mode("append").options(**properties)
        writer.partitionBy(*["part"] * partitioned).save(str(folder))
    session.conf.unset("siltstone.memoryLimit")
    assert partitioned or any(pq.read_metadata(file).num_row_groups > 1 for file in folder.rglob("*.parquet"))


def write_with_pyarrow(session, folder, rows, partitioned, properties, random):
    for number, part in enumerate(split(rows, random.choice([1, 2, 5]))):
        for value in pc.unique(part["part"]).to_pylist() if partitioned else [None]:
            place, held = folder, part
            if partitioned:
                place = folder / f"part={'__HIVE_DEFAULT_PARTITION__' if value is None else value}"
                held = part.filter(pc.is_in(part["part"], pa.array([value], pa.int32()))).drop_columns("part")
            place.mkdir(parents=True, exist_ok=True)
            pq.write_table(
                held,
                place / f"{number}.parquet",
                row_group_size=random.choice([700, 2500, 1 << 20]),
                data_page_size=random.choice([500, 4000]),
                write_batch_size=random.choice([64, 333]),
                data_page_version=random.choice(["1.0", "2.0"]),
                compression=random.choice(["none", "snappy", "zstd"]),
                use_dictionary=random.random() < 0.5,
                dictionary_pagesize_limit=random.choice([2000, 1 << 20]),
                write_page_index=random.random() < 0.8,
                write_statistics=random.random() < 0.9,
                store_decimal_as_integer=random.random() < 0.5,
                store_schema=random.random() < 0.5,
            )
    statistics = random.choice(["", "NO STATISTICS"])
    session.sql(f"CONVERT TO DELTA parquet.`{folder}` {statistics} {'PARTITIONED BY (part INT)' * partitioned}")
    set_properties(session, folder, properties)


def write_with_deltalake(session, folder, rows, partitioned, properties, random):
    for part in split(rows, random.choice([1, 2, 5])):
        layout = deltalake.WriterProperties(
            max_row_group_size=random.choice([700, 2500, 1 << 20]),
            data_page_row_count_limit=random.choice([100, 1000]),
            write_batch_size=random.choice([64, 333]),
        )
        partitioning = ["part"] if partitioned else None
        deltalake.write_deltalake(folder, part, mode="append", partition_by=partitioning, writer_properties=layout)
    if random.random() < 0.5:
        deltalake.DeltaTable(folder).create_checkpoint()
    set_properties(session, folder, properties)


def set_properties(session, folder, properties):
    # A table that has files can only be mapped by name.
    pairs = (f"'{key}' = '{'name' if value == 'id' else value}'" for key, value in properties.items())
    session.sql(f"ALTER TABLE delta.`{folder}` SET TBLPROPERTIES ({', '.join(pairs)})")


WRITERS = {"siltstone": write_with_siltstone, "pyarrow": write_with_pyarrow, "deltalake": write_with_deltalake}
