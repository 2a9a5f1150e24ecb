"""A few values do not decide the decimal mark, or the order of day and month, for a great many."""

import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from support import refused, rows

AMOUNT, AMBIGUOUS = "DECIMAL(12,3)", "SILTSTONE_AMBIGUOUS_INPUT"


def write_csv(values, separator=";"):
    Path("a.csv").write_text(f"id{separator}v\n" + "".join(f"{n}{separator}{v}\n" for n, v in enumerate(values)))


def load(session, kind, options="", file="a.csv"):
    """The first row's value."""
    session.sql(f"CREATE OR REPLACE TABLE t (id INT, v {kind})")
    source = f"'{file}' FILEFORMAT = {file[2:]} {options and f'FORMAT_OPTIONS ({options})'}"
    session.sql(f"COPY INTO t FROM {source} COPY_OPTIONS ('mergeSchema' = 'true')")
    return rows(session.sql("SELECT v FROM t WHERE id = 0"))[0][0]


@pytest.mark.parametrize(
    ("kind", "usual", "stray", "option"),
    [
        (AMOUNT, "1.250", "2,5", "decimalSeparator"),
        (AMOUNT, "1.250", "1.234,5", "decimalSeparator"),
        (AMOUNT, "1.250", "2.5", "decimalSeparator"),
        (AMOUNT, "1,250", "2.5", "decimalSeparator"),
        ("DATE", "03/04/2026", "04/13/2026", "dateFormat"),
        ("DATE", "03.04.2026", "13.04.2026", "dateFormat"),
        ("TIMESTAMP", "03/04/2026 10:00", "04/13/2026 10:00", "dateFormat"),
    ],
)
def test_a_stray_decides_neither_a_known_column_nor_a_new_one(cli, kind, usual, stray, option):
    write_csv([usual] * 700 + [stray] + [usual] * 300)
    cli("sql", f"CREATE TABLE known (id INT, v {kind})")
    for table in ("known", "new"):
        error = cli("write", "a.csv", table, "--mode", "append", status=1).stderr
        assert AMBIGUOUS in error and "on line 702" in error and option in error


@pytest.mark.parametrize(("kind", "usual", "stray"), [(AMOUNT, "1.250", "2,5"), ("DATE", "03/04/2026", "04/13/2026")])
def test_nor_does_a_stray_in_another_column(session, kind, usual, stray):
    Path("a.csv").write_text("id;v;other\n" + f"1;{usual};\n" * 100 + f"0;{usual};{stray}\n")
    with refused(AMBIGUOUS):
        load(session, kind)
    Path("a.csv").write_text("id;v;other\n" + f"0;{usual};{stray}\n" * 100)
    assert load(session, kind) in (1250, date(2026, 3, 4))


def test_nor_one_in_json(session):
    def write(days):
        Path("a.json").write_text("\n".join(json.dumps({"id": n, "v": day}) for n, day in enumerate(days)))

    write(["03/04/2026"] * 100 + ["04/13/2026"])
    with refused(AMBIGUOUS, r"strays.*2026-04-13"):
        load(session, "DATE", file="a.json")
    assert load(session, "DATE", "'dateFormat' = 'MM/dd/yyyy'", "a.json") == date(2026, 3, 4)
    write(["04/12/2026"] * 100 + ["04/13/2026"])
    assert load(session, "DATE", file="a.json") == date(2026, 4, 12)


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (["1.250"] * 30 + ["2,5"], Decimal(1250)),
        ((["1.250"] * 9 + ["2.5"]) * 100, Decimal("1.25")),
        (["03/04/2026"] * 5 + ["04/13/2026"], date(2026, 3, 4)),
        ([f"{day:02}/04/2026" for day in range(1, 31) for _ in range(50)], date(2026, 4, 1)),
        ([f"{day:02}/04/2026" for day in range(1, 13) for _ in range(50)] + ["13/04/2026"], date(2026, 4, 1)),
        (["04/12/2026"] * 1000 + ["04/13/2026"], date(2026, 4, 12)),
        (["01/04/2026"] * 1000 + ["31/03/2026", "02/04/2026"], date(2026, 4, 1)),
        (["02/01/2026"] * 1000 + ["01/01/2026", "31/12/2025"], date(2026, 1, 2)),
    ],
)
def test_real_files_load(session, values, first):
    write_csv(values)
    assert load(session, "DATE" if isinstance(first, date) else AMOUNT) == first


def test_points_between_commas_need_no_witness(session):
    write_csv(["1.250"] * 1000 + ["2.5"], ",")
    assert load(session, AMOUNT) == Decimal("1.25")


@pytest.mark.parametrize("threads", [1, 4])
def test_the_threads_do_not_matter(cli, threads):
    write = ("write", "a.csv", "t", "--conf", f"siltstone.threads={threads}")
    write_csv(["1.250"] * 20_000 + ["2.5"] + ["1.250"] * 10_000 + ["2.5"] * 999 + ["1.250"])
    assert "on line 20002" in cli(*write, status=1).stderr
    write_csv(["1.250"] * 20_000 + ["2.5"] + ["1.250"] * 10_000 + ["2.5"] * 999)
    cli(*write)
    assert cli.json("sql", "SELECT max(v) AS v FROM t") == [{"v": 2.5}]
