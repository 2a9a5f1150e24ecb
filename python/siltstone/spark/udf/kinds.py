"""How each kind of UDF is called: for a row, a batch, an iterator of batches, or a group."""

import inspect
import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from siltstone.spark.udf import objects
from siltstone.spark.udf.containers import Arrow, Containers, Pandas
from siltstone.spark.udf.task import Task

Batches = Iterator[pa.RecordBatch]


def evaluate(task: Task, batches: Batches) -> Batches:
    if task.eval_type in _FOR_ROWS:
        return _for_each_row(task, _FOR_ROWS[task.eval_type], batches)
    if task.eval_type not in _VECTORISED:
        raise NotImplementedError(f"[SILTSTONE_UNSUPPORTED] {task.name} is a kind of UDF that Siltstone cannot run")
    run, containers = _VECTORISED[task.eval_type]
    return run(task, containers(task), batches)


def _for_each_row(task: Task, to_arrow: Callable[[Task, list[Any]], pa.Array], batches: Batches) -> Batches:
    function = task.by_position()
    for batch in batches:
        columns = [objects.from_arrow(task, *column) for column in zip(batch.columns, task.input_types)]
        rows = zip(*columns) if columns else itertools.repeat((), batch.num_rows)
        yield _one_column(to_arrow(task, [function(*row) for row in rows]))


def _for_each_batch(task: Task, containers: Containers, batches: Batches) -> Batches:
    function = task.by_position()
    for batch in batches:
        result = containers.from_column(function(*map(containers.column, batch.columns, task.input_types)))
        _ensure_as_many_rows(task, len(result), batch.num_rows)
        yield _one_column(result)


def _over_batches(task: Task, containers: Containers, batches: Batches) -> Batches:
    rows_in = rows_out = 0

    def arguments() -> Iterator[Any]:
        nonlocal rows_in
        for batch in batches:
            rows_in += batch.num_rows
            yield _one_or_tuple(map(containers.column, batch.columns, task.input_types))

    for part in _iterate(task, task.function(arguments())):
        result = containers.from_column(part)
        rows_out += len(result)
        if rows_out > rows_in:
            break
        yield _one_column(result)
    else:
        rows_in += sum(batch.num_rows for batch in batches)
    _ensure_as_many_rows(task, rows_out, rows_in)


def _aggregate(task: Task, containers: Containers, batches: Batches, *, iterates: bool = False) -> Batches:
    """The one input column has a list for each group, with a struct of the arguments for each of its rows."""
    function, struct = task.by_position(), task.input_types[0].elementType
    types = [field.dataType for field in struct]
    for batch in batches:
        lists, results = batch.column(0), []
        for group in lists:
            rows = group.values if group.is_valid else lists.values[:0]
            arguments = map(containers.column, rows.flatten(), types)
            result = task.function(iter([_one_or_tuple(arguments)])) if iterates else function(*arguments)
            results.append(containers.from_value(result))
        if results:
            yield _one_column(pa.concat_arrays(results))


def _map(task: Task, containers: Containers, batches: Batches) -> Batches:
    tables = (containers.table(batch.to_struct_array(), task.input_schema, False) for batch in batches)
    for result in _iterate(task, task.function(tables)):
        yield from _columns(containers.from_table(result, is_group=False))


def _apply(task: Task, containers: Containers, batches: Batches, *, iterates: bool = False) -> Batches:
    """The input has a group's number, its key, and a struct for each side, which is NULL in the other side's rows."""
    _, key_type, *side_types = task.input_types
    takes_key = len(inspect.getfullargspec(task.function).args) > len(side_types)
    for _, pieces in itertools.groupby(_split_by_group(batches), lambda piece: piece.column(0)[0].as_py()):
        first = next(pieces)
        key = [containers.key(first.column(1)[:1], key_type)] if takes_key else []
        group = itertools.chain([first], pieces)  # noqa: B031
        if iterates:
            tables = (containers.table(piece.column(2), side_types[0], False) for piece in group)
            results = _iterate(task, task.function(*key, tables))
        else:
            sides = zip(*(piece.columns[2:] for piece in group))
            rows = (pa.concat_arrays(side).drop_null() for side in sides)
            results = iter([task.function(*key, *map(partial(containers.table, is_whole=True), rows, side_types))])
        for result in results:
            yield from _columns(containers.from_table(result, is_group=True))


def _split_by_group(batches: Batches) -> Batches:
    for batch in batches:
        start = 0
        for _, run in itertools.groupby(batch.column(0).to_pylist()):
            length = len(list(run))
            yield batch.slice(start, length)
            start += length


def _one_or_tuple(arguments: Iterable[Any]) -> Any:
    values = tuple(arguments)
    return values[0] if len(values) == 1 else values


def _iterate(task: Task, result: Any) -> Iterator[Any]:
    if not isinstance(result, Iterable):
        raise task.wrong_container(result, "generator or an iterator")
    return iter(result)


def _ensure_as_many_rows(task: Task, returned: int, given: int) -> None:
    if returned != given:
        raise task.refusal("RESULT_ROWS_MISMATCH", f"returned {returned} rows for {given}")


def _one_column(values: pa.Array) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([values], ["result"])


def _columns(rows: pa.Array) -> Batches:
    if len(rows):
        yield pa.RecordBatch.from_struct_array(rows)


# By the numbers of PySpark's PythonEvalType, not all of whose names are in every version.
_FOR_ROWS = {100: objects.plain_to_arrow, 101: objects.coerced_to_arrow}
_VECTORISED: dict[int, tuple[Callable[[Task, Containers, Batches], Batches], Callable[[Task], Containers]]] = {
    200: (_for_each_batch, Pandas),
    201: (_apply, Pandas),
    202: (_aggregate, Pandas),
    204: (_over_batches, Pandas),
    205: (_map, Pandas),
    206: (_apply, Pandas),
    207: (_map, Arrow),
    209: (_apply, Arrow),
    210: (_apply, Arrow),
    215: (partial(_apply, iterates=True), Arrow),
    216: (partial(_apply, iterates=True), Pandas),
    217: (partial(_aggregate, iterates=True), Pandas),
    250: (_for_each_batch, Arrow),
    251: (_over_batches, Arrow),
    252: (_aggregate, Arrow),
    254: (partial(_aggregate, iterates=True), Arrow),
}
