#!/usr/bin/env python3
"""Replay conformance cases on an engine, or record Delta Spark's answers into them.

    run.py cases/*.yaml                            score Siltstone
    run.py --engine sail cases/*.yaml              score a peer (error classes are not compared)
    run.py --engine spark --record cases/x.yaml    fill in the answers of cases that have none

README.md beside this file describes the case format.
"""

from __future__ import annotations

import argparse
import datetime
import decimal
import json
import math
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

from engines import ENGINES, Engine

ANY_ERROR = "ANY"
INTERNAL_ERROR = "INTERNAL_ERROR"
ANSWER_KEYS = ("error", "expect")
# Values that differ from run to run: only their presence is compared.
RANDOM_PROPERTIES = re.compile(
    r"materializedRow\w+ColumnName|inCommitTimestampEnablementTimestamp|CheckpointProtectionBeforeVersion"
)
UUID_NAME = re.compile(r"col-[0-9a-f-]{36}")


def plain(value: Any) -> Any:
    """A cell as plain YAML data."""
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, datetime.datetime):
        if value.tzinfo:
            return value.astimezone(datetime.timezone.utc).replace(tzinfo=None).isoformat() + "Z"
        return value.isoformat()
    if isinstance(value, (datetime.date, datetime.timedelta)):
        return str(value)
    if isinstance(value, bytes):
        return "0x" + value.hex()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value


def rows_in_order(frame: Any) -> list[Any]:
    table = frame.toArrow()
    return [plain(row) for row in zip(*(column.to_pylist() for column in table.columns))]


def rows_of(frame: Any) -> list[Any]:
    """The frame's rows, in an order that does not depend on the engine."""
    return sorted(rows_in_order(frame), key=json.dumps)


def describe_type(kind: Any) -> str:
    if isinstance(kind, str):
        return kind
    if kind["type"] == "struct":
        return "struct<" + ", ".join(describe_field(field) for field in kind["fields"]) + ">"
    if kind["type"] == "array":
        required = "" if kind["containsNull"] else " NOT NULL"
        return f"array<{describe_type(kind['elementType'])}{required}>"
    required = "" if kind["valueContainsNull"] else " NOT NULL"
    return f"map<{describe_type(kind['keyType'])}, {describe_type(kind['valueType'])}{required}>"


def describe_field(field: dict[str, Any]) -> str:
    text = f"{field['name']} {describe_type(field['type'])}"
    if not field["nullable"]:
        text += " NOT NULL"
    metadata = dict(field.get("metadata") or {})
    if "delta.identity.highWaterMark" in metadata:
        metadata["delta.identity.highWaterMark"] = "*"
    if metadata:
        text += " " + UUID_NAME.sub("col-*", json.dumps(metadata, sort_keys=True, ensure_ascii=False))
    return text


def log_state(root: Path) -> dict[str, Any]:
    """What the table's commit files say, read without the engine's help."""
    commits = sorted(root.glob("_delta_log/" + "[0-9]" * 20 + ".json"))
    if not commits:
        return {"exists": False}
    latest: dict[str, Any] = {}
    for commit in commits:
        for line in commit.read_text().splitlines():
            latest.update(json.loads(line) if line.strip() else {})
    metadata, protocol = latest["metaData"], latest["protocol"]
    properties = {
        key: "*" if RANDOM_PROPERTIES.search(key) else value for key, value in sorted(metadata["configuration"].items())
    }
    state = {
        "version": int(commits[-1].stem),
        "operation": latest.get("commitInfo", {}).get("operation"),
        "protocol": [protocol["minReaderVersion"], protocol["minWriterVersion"]],
        "features": sorted(protocol.get("writerFeatures") or []),
        "schema": [describe_field(field) for field in json.loads(metadata["schemaString"])["fields"]],
        "partitionColumns": metadata["partitionColumns"],
        "properties": properties,
        "description": metadata.get("description"),
    }
    return {key: value for key, value in state.items() if value or key == "version"}


def write_v1(session: Any, step: dict[str, Any]) -> None:
    writer = session.sql(step["query"]).write.format(step.get("format", "delta"))
    if "mode" in step:
        writer = writer.mode(step["mode"])
    if "partitionBy" in step:
        writer = writer.partitionBy(*step["partitionBy"])
    for key, value in step.get("options", {}).items():
        writer = writer.option(key, value)
    getattr(writer, step["call"])(step["to"])


def write_v2(engine: Engine, session: Any, step: dict[str, Any]) -> None:
    writer = session.sql(step["query"]).writeTo(step["to"])
    if step["call"] in ("create", "replace", "createOrReplace"):
        writer = writer.using("delta")
    if "partitionedBy" in step:
        writer = writer.partitionedBy(*step["partitionedBy"])
    for key, value in step.get("options", {}).items():
        writer = writer.option(key, value)
    for key, value in step.get("properties", {}).items():
        writer = writer.tableProperty(key, value)
    arguments = [engine.condition(step["condition"])] if "condition" in step else []
    getattr(writer, step["call"])(*arguments)


def read(session: Any, step: dict[str, Any]) -> dict[str, Any]:
    reader = session.read.format(step.get("format", "delta"))
    for key, value in step.get("options", {}).items():
        reader = reader.option(key, value)
    frame = reader.load(step["path"]) if "path" in step else reader.table(step["table"])
    if "select" in step:
        frame = frame.selectExpr(*step["select"])
    return {"columns": list(frame.columns), "rows": rows_of(frame)}


def inspect(engine: Engine, session: Any, name: str) -> dict[str, Any]:
    by_path = name.startswith("/")
    state = log_state(Path(name) if by_path else engine.location(name))
    if "version" in state:
        frame = session.read.format("delta").load(name) if by_path else session.table(name)
        state["rows"] = rows_of(frame)
    return state


def perform(engine: Engine, session: Any, step: dict[str, Any]) -> Any:
    """Do one step, and return what it observes, if anything."""
    kind, body = next(iter(step.items()))
    if kind == "query":
        return rows_of(session.sql(body))
    if kind == "ordered":
        return rows_in_order(session.sql(body))
    if kind == "read":
        return read(session, body)
    if kind == "table":
        return inspect(engine, session, body)
    if kind == "sql":
        session.sql(body).collect()
    elif kind == "set":
        for key, value in body.items():
            session.conf.set(key, value)
    elif kind == "build":
        engine.build(session, body)
    elif kind == "write":
        write_v1(session, body)
    elif kind == "writeTo":
        write_v2(engine, session, body)
    else:
        sys.exit(f"unknown step: {kind}")
    return None


def answer(engine: Engine, session: Any, step: dict[str, Any], scratch: Path) -> tuple[dict[str, Any], str]:
    """The step's answer in the form that a case records, and the error's text."""
    step = json.loads(json.dumps(step).replace("{dir}", str(scratch)))
    try:
        observed = perform(engine, session, step)
    except engine.refusals as error:
        condition = engine.error_class(error)
        named = condition and not condition.startswith("_LEGACY")
        return {"error": condition.split(".")[0] if named else ANY_ERROR}, str(error)
    return ({} if observed is None else {"expect": observed}), ""


def difference(step: dict[str, Any], got: dict[str, Any], strict: bool) -> str | None:
    want = {key: step[key] for key in ANSWER_KEYS if key in step}
    if got.get("error") == INTERNAL_ERROR:
        return f"want {want or 'success'}, got a fault of the engine"
    if "error" in want and "error" in got and (want["error"] == ANY_ERROR or not strict):
        return None
    wanted, seen = want.get("expect"), got.get("expect")
    if isinstance(wanted, dict) and isinstance(seen, dict):
        keys = wanted.keys() | seen.keys() if strict else {"exists", "columns", "partitionColumns", "rows"}
        keys -= set(step.get("ignore", []))
        differing = [key for key in sorted(keys) if not same(wanted.get(key), seen.get(key))]
        if not strict and column_names(wanted) != column_names(seen):
            differing.append("schema")
        return "; ".join(f"{key}: want {wanted.get(key)}, got {seen.get(key)}" for key in differing) or None
    return None if same(want, got) else f"want {want or 'success'}, got {got or 'success'}"


def same(left: Any, right: Any) -> bool:
    """Equality that tells 1 from 1.0 and from true."""
    return json.dumps(left) == json.dumps(right)


def column_names(state: dict[str, Any]) -> list[str]:
    return [field.split()[0] for field in state.get("schema", [])]


def run_case(engine: Engine, case: dict[str, Any], record: bool, strict: bool) -> str | None:
    """Run one case on a clean warehouse, and return its first difference."""
    scratch = Path(tempfile.mkdtemp(prefix="case-"))
    session = engine.open()
    try:
        for number, step in enumerate(case["steps"], 1):
            got, message = answer(engine, session, step, scratch)
            if record:
                for key in ANSWER_KEYS:
                    step.pop(key, None)
                step.update(got)
                if message:
                    print(f"  {case['name']} step {number}: {got['error']}: {' '.join(message.split())[:160]}")
            elif problem := difference(step, got, strict):
                return f"step {number}: {problem} {' '.join(message.split())[:200]}".rstrip()
        if record:
            case["recorded"] = True
        return None
    except Exception as error:  # a crash or a missing method fails the case; it is no refusal
        return f"crashed: {error!r}"[:300]
    finally:
        engine.close(session)
        shutil.rmtree(scratch, ignore_errors=True)


def save(path: Path, cases: list[dict[str, Any]]) -> None:
    dumped = (
        yaml.safe_dump([case], sort_keys=False, allow_unicode=True, width=400, default_flow_style=None)
        for case in cases
    )
    path.write_text("\n".join(dumped))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--engine", choices=ENGINES, default="siltstone")
    parser.add_argument("--record", action="store_true", help="record the cases that lack `recorded: true`")
    parser.add_argument("--only", default="", help="a regular expression over case names")
    arguments = parser.parse_args()
    if arguments.record and arguments.engine != "spark":
        parser.error("only Delta Spark's answers are recorded: add --engine spark")

    engine = ENGINES[arguments.engine]()
    passed = failed = 0
    for path in arguments.files:
        cases = yaml.safe_load(path.read_text())
        for case in cases:
            if not re.search(arguments.only, case["name"]) or arguments.record == case.get("recorded", False):
                continue
            problem = run_case(engine, case, arguments.record, strict=arguments.engine != "sail")
            if problem:
                failed += 1
                print(f"FAIL {path.stem}/{case['name']}: {problem}", flush=True)
            else:
                passed += 1
            if arguments.record:
                save(path, cases)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
