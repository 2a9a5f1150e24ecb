"""Raw events, as a job gets them: the files that it loads, and the steps that clean their text."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import deltalake
import duckdb
import polars as pl

ROWS = 2_000_000
# Every value comes from a hash of the row's number, so each run has the same rows.
RAW = """
SELECT i AS id,
       (hash(i, 1) % ({rows} // 10))::BIGINT AS account,
       '  ' || ['Ada', 'Grace', 'Edsger', 'Barbara', 'Niklaus'][(hash(i, 2) % 5)::INT + 1]
            || '-' || hash(i, 3) % 100000 || ' ' AS name,
       'user' || hash(i, 4) % 1000000 || '@mail' || hash(i, 5) % 50 || '.example.org' AS email,
       'shop/' || hash(i, 6) % 40 || '/item/' || hash(i, 7) % 90000 AS path,
       (hash(i, 8) % 1000)::INT AS quantity,
       ((hash(i, 9) % 10000000) / 100)::DECIMAL(12, 2) AS price,
       TIMESTAMP '2024-01-01' + INTERVAL ((i * 7919) % 31536007) SECOND AS seen,
       'tier ' || hash(i, 10) % 9 || CASE WHEN hash(i, 11) % 20 = 0 THEN ', late' ELSE '' END AS note
FROM range({rows}) numbers(i)
"""
WITH_TEXT = """
SELECT *, quantity::VARCHAR AS quantity_text, price::VARCHAR AS price_text,
       strftime(seen, '%d/%m/%Y %H:%M:%S') AS seen_text,
       json_object('kind', note, 'device', json_object('os', 'os' || id % 7, 'build', quantity), 'path', path)::VARCHAR
           AS payload
FROM raw
"""


@dataclass(frozen=True)
class Step:
    """One column, computed in each engine's own words."""

    title: str
    spark: str
    duckdb: str
    polars: pl.Expr | None
    is_text: bool = True


column = pl.col
STEPS = {
    "trim": Step(
        "trim, lower and replace",
        "replace(lower(trim(name)), '-', ' ')",
        "replace(lower(trim(name)), '-', ' ')",
        column("name").str.strip_chars(" ").str.to_lowercase().str.replace_all("-", " ", literal=True),
    ),
    "substring": Step(
        "substring and concat_ws",
        "concat_ws('|', substring(email, 1, 8), substring(path, 6, 10))",
        "concat_ws('|', substring(email, 1, 8), substring(path, 6, 10))",
        pl.concat_str(column("email").str.slice(0, 8), column("path").str.slice(5, 10), separator="|"),
    ),
    "regexp": Step(
        "regexp_extract",
        "regexp_extract(email, '@([a-z0-9]+)[.]', 1)",
        "regexp_extract(email, '@([a-z0-9]+)[.]', 1)",
        column("email").str.extract("@([a-z0-9]+)[.]", 1),
    ),
    "split": Step(
        "split", "split(path, '/')[3]", "string_split(path, '/')[4]", column("path").str.split("/").list.get(3)
    ),
    "numbers": Step(
        "Text to INT and DECIMAL",
        "CAST(quantity_text AS INT) + CAST(price_text AS DECIMAL(12, 2))",
        "CAST(quantity_text AS INT) + CAST(price_text AS DECIMAL(12, 2))",
        column("quantity_text").cast(pl.Int32) + column("price_text").cast(pl.Decimal(12, 2)),
        is_text=False,
    ),
    "to_timestamp": Step(
        "to_timestamp",
        "unix_seconds(to_timestamp(seen_text, 'dd/MM/yyyy HH:mm:ss'))",
        "epoch_us(strptime(seen_text, '%d/%m/%Y %H:%M:%S')) // 1000000",
        column("seen_text").str.to_datetime("%d/%m/%Y %H:%M:%S").dt.epoch("s"),
        is_text=False,
    ),
    "date_format": Step(
        "date_format",
        "date_format(seen, 'yyyy-MM-dd HH:mm')",
        "strftime(seen, '%Y-%m-%d %H:%M')",
        column("seen").dt.strftime("%Y-%m-%d %H:%M"),
    ),
    "json": Step(
        "get_json_object",
        "get_json_object(payload, '$.device.os')",
        "json_extract_string(payload, '$.device.os')",
        column("payload").str.json_path_match("$.device.os"),
    ),
    "md5": Step("md5", "md5(email)", "md5(email)", None),
    "decimals": Step(
        "Rounded decimal arithmetic",
        "round(price * quantity * 1.19, 2)",
        "round(price * quantity * 1.19, 2)",
        ((column("price") * column("quantity")).cast(pl.Decimal(38, 4)) * pl.lit("1.19").cast(pl.Decimal(3, 2))).round(
            2, mode="half_away_from_zero"
        ),
        is_text=False,
    ),
}
LATEST = """
SELECT count(*), sum(id), sum(length(email))
FROM (SELECT *, row_number() OVER (PARTITION BY account ORDER BY seen DESC) AS place FROM events) WHERE place = 1
"""


def summary(expression: str, is_text: bool) -> str:
    """A query that needs each value of the expression, and gives one row."""
    return f"SELECT sum({'length(v)' if is_text else 'v'}), min(v), max(v) FROM (SELECT {expression} AS v FROM events)"


def prepare(folder: Path, rows: int = ROWS) -> None:
    """Writes events.csv, events.json and the Delta table `events`."""
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        database.execute(f"CREATE TABLE raw AS {RAW.format(rows=rows)}")
        database.execute("COPY raw TO ? (FORMAT csv)", [str(folder / "events.csv")])
        database.execute("COPY raw TO ? (FORMAT json)", [str(folder / "events.json")])
        deltalake.write_deltalake(folder / "events", database.sql(WITH_TEXT).to_arrow_reader())
