"""The errors for the parts of PySpark that need RDDs or a JVM."""

from pyspark.errors import PySparkAttributeError, PySparkNotImplementedError

JVM_ATTRIBUTES = ("_gateway", "_jconf", "_jsc", "_jsparkSession", "_jvm")


def unsupported(message: str, advice: str) -> Exception:
    error: Exception = PySparkNotImplementedError(f"{message}\nhelp: {advice}", "SILTSTONE_UNSUPPORTED", {})
    return error


def no_rdds(call: str, advice: str) -> Exception:
    return unsupported(f"{call} is not supported: Siltstone runs DataFrames, not RDDs", advice)


def no_jvm(attribute: str) -> Exception:
    """An AttributeError, so that `hasattr` still answers."""
    error: Exception = PySparkAttributeError(
        f"there is no {attribute}, because Siltstone has no JVM\n"
        "help: use Python for files and logging, and give a store's credentials in the environment",
        "JVM_ATTRIBUTE_NOT_SUPPORTED",
        {},
    )
    return error
