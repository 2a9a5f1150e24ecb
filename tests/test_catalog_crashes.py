"""A statement of the catalog is cut off before each of its steps in turn. It has then happened whole or not at all, and
no name is blocked."""

import itertools
import os
import subprocess
import uuid
from pathlib import Path

import pyarrow.dataset
import pytest
from pyarrow.fs import FileSelector

import siltstone
from faults import DENIED, Proxy, compile_preload, needs_preload
from support import PROGRAM, rows

OLD, NEW = [(0, 0), (1, 1)], [(2, 0), (3, 1)]
OLD_ROWS, NEW_ROWS = "SELECT id, id % 2 AS p FROM range(2)", "SELECT id, id % 2 AS p FROM range(2, 4)"


def create(name, format, query=OLD_ROWS):
    return f"CREATE TABLE {name} USING {format} PARTITIONED BY (p) AS {query}"


def cases(format):
    """The statements that come before, the one that is cut off, and the tables before and after it."""
    made = [create("a", format)]
    return {
        "create": ([], create("a", format), {}, {"a": OLD}),
        "drop": (made, "DROP TABLE a", {"a": OLD}, {}),
        "rename": (made, "ALTER TABLE a RENAME TO b", {"a": OLD}, {"b": OLD}),
    }


PLAIN = [create("a", "parquet")]
CASES = {f"{name}_{format}": case for format in ("delta", "parquet") for name, case in cases(format).items()} | {
    "overwrite_parquet": (PLAIN, f"INSERT OVERWRITE a {NEW_ROWS}", {"a": OLD}, {"a": NEW}),
    "append_parquet": (PLAIN, f"INSERT INTO a {NEW_ROWS}", {"a": OLD}, {"a": OLD + NEW}),
    "redefine_parquet": (
        PLAIN,
        "CREATE OR REPLACE TABLE a USING parquet AS SELECT 'x' AS s",
        {"a": OLD},
        {"a": [("x",)]},
    ),
    "convert": (PLAIN, "CONVERT TO DELTA a", {"a": OLD}, {"a": OLD}),
    "drop_database": (
        ["CREATE DATABASE d", create("d.a", "delta"), create("d.b", "parquet")],
        "DROP DATABASE d CASCADE",
        {"d.a": OLD, "d.b": OLD},
        {},
    ),
}

pytestmark = pytest.mark.filterwarnings("ignore::siltstone.SiltstoneWarning")


def tables(session):
    databases = [name for (name,) in rows(session.sql("SHOW DATABASES"))]
    names = [f"{row[0]}.{row[1]}" for name in databases for row in rows(session.sql(f"SHOW TABLES IN {name}"))]
    return {name.removeprefix("default."): rows(session.table(name)) for name in names}


def check(session, case):
    """Says whether the statement has happened, and then uses each name anew."""
    _, _, before, after = case
    found = tables(session)
    assert found in (before, after)
    session.sql("CREATE DATABASE IF NOT EXISTS d")
    for name in before | after:
        session.sql(f"DROP TABLE IF EXISTS {name}")
        session.sql(f"CREATE TABLE {name} AS SELECT 7 AS id")
        assert rows(session.table(name)) == [(7,)]
    return found == after


@needs_preload
@pytest.mark.parametrize("name", CASES)
def test_a_kill_before_each_step_on_disk(name, tmp_path):
    setup, statement, before, after = CASES[name]
    preload, happened = compile_preload("disk_faults", tmp_path), []
    for step in itertools.count(1):
        warehouse = Path(f"warehouse{step}")
        session = siltstone.Session(warehouse, {"siltstone.fsync": False})
        for text in setup:
            session.sql(text)
        faults = os.environ | {"LD_PRELOAD": preload, "KILL_AT": str(step)}
        done = subprocess.run([*PROGRAM, "sql", "--warehouse", warehouse, statement], env=faults, capture_output=True)
        assert done.returncode in (0, -9), done.stderr
        # Once Siltstone has looked, other readers find each table whole, in its documented place.
        for table, found in tables(session).items():
            folder = warehouse / table.replace(".", ".db/")
            if not (folder / "_delta_log").exists():
                assert pyarrow.dataset.dataset(folder).count_rows() == len(found)
        happened.append(check(session, CASES[name]))
        homes = [warehouse / table.replace(".", ".db/") for table in before | after]
        assert all(rows(session.read.load(home)) == [(7,)] for home in homes)
        assert not list(warehouse.rglob("*.dropped"))
        if done.returncode == 0:
            break
    assert happened == sorted(happened)
    assert (happened[0], happened[-1]) == (before == after, True)


def end_leases(s3, warehouse):
    """Saves waiting for them to run out."""
    client, everything = (
        s3.client(),
        FileSelector(warehouse.removeprefix("s3://"), allow_not_found=True, recursive=True),
    )
    for file in client.get_file_info(everything):
        if file.path.endswith(".lock"):
            client.delete_file(file.path)


@pytest.mark.long
def test_the_lease_of_a_dead_writer_runs_out(s3):
    folder, client = f"{s3.BUCKET}/{uuid.uuid4()}", s3.client()
    client.open_output_stream(f"{folder}/_siltstone.{uuid.uuid4()}.lock").close()
    siltstone.Session(storage_options=s3.options).range(1).write.parquet(f"s3://{folder}")
    names = sorted(file.base_name for file in client.get_file_info(FileSelector(folder)))
    assert [name.rpartition(".")[2] for name in names] == ["_SUCCESS", "parquet"]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name == "rename_delta" else pytest.mark.long) for name in CASES]
)
def test_a_lost_connection_before_each_step_in_a_bucket(name, s3):
    setup, statement, before, after = CASES[name]
    happened = []
    for step in itertools.count(1):
        warehouse, changes = f"{s3.ROOT}/{uuid.uuid4()}", []
        session = siltstone.Session(warehouse, storage_options=s3.options)
        for text in setup:
            session.sql(text)

        def fault(request, changes=changes, step=step):
            changes.extend([request] * (request.method not in ("GET", "HEAD")))
            return DENIED if len(changes) >= step else None

        with Proxy(s3) as proxy:
            proxy.fault = fault
            try:
                siltstone.Session(warehouse, storage_options=proxy.options).sql(statement)
                reported = True
            except siltstone.OutcomeUnknownException:
                reported = None
            except siltstone.StorageException:
                reported = False
        end_leases(s3, warehouse)
        happened.append(check(session, CASES[name]))
        assert before == after or reported in (None, happened[-1])
        if len(changes) < step:
            break
    assert happened == sorted(happened)
    assert (happened[0], happened[-1]) == (before == after, True)


@needs_preload
@pytest.mark.parametrize("format", ["delta", "parquet"])
def test_a_killed_first_write_does_not_block_its_path(format, session, tmp_path):
    Path("rows.csv").write_text("id\n1\n")
    preload = compile_preload("disk_faults", tmp_path)
    for step in itertools.count(1):
        command = [*PROGRAM, "write", "rows.csv", f"./t{step}", "--format", format]
        done = subprocess.run(command, env=os.environ | {"LD_PRELOAD": preload, "KILL_AT": str(step)})
        session.sql("SELECT 1L AS id").write.format(format).mode("ignore").save(f"t{step}")
        assert rows(session.read.format(format).load(f"t{step}")) == [(1,)]
        if done.returncode == 0:
            break
    assert step > 2
