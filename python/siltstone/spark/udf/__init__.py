"""How a worker runs each kind of Python UDF over Arrow batches."""
