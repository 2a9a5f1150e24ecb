"""docs/python.md, from the signatures and docstrings of the package. Run it to write the page."""

import inspect
import re

import siltstone
import siltstone.spark
from siltstone.session import RuntimeConfig
from siltstone.tables import DeltaMergeBuilder, DeltaOptimizeBuilder
from support import ROOT

PAGE = ROOT / "docs/python.md"
MARK = "<!-- scripts/list-python writes the rest from the docstrings in python/siltstone -->\n"
# In the order in which a reader meets them. Some are not exported, because only a call makes them.
CLASSES = [
    siltstone.Session,
    RuntimeConfig,
    siltstone.DataFrame,
    siltstone.DataFrameReader,
    siltstone.DataFrameWriter,
    siltstone.DataFrameWriterV2,
    siltstone.DeltaTable,
    DeltaMergeBuilder,
    DeltaOptimizeBuilder,
    siltstone.DataStreamReader,
    siltstone.Batch,
    siltstone.Report,
    siltstone.Row,
]


def exported_classes(module):
    return [found for name in module.__all__ if inspect.isclass(found := getattr(module, name))]


def docstring(item):
    """A class must have its own. A method may inherit that of the one which it overrides."""
    text = item.__doc__ if inspect.isclass(item) else inspect.getdoc(item)
    assert text, f"{getattr(item, 'fget', item).__qualname__} is public, and has no docstring"
    return inspect.cleandoc(text)


def signature(name, item):
    """The call with its defaults and its result. The parameters' types would double its length."""
    if isinstance(item, property):
        return f"{name}: {result_of(item.fget)}"
    found = inspect.signature(item)
    bare = [one.replace(annotation=one.empty) for one in found.parameters.values() if one.name not in ("self", "cls")]
    call = re.sub(r"<object object at \w+>", "...", f"{name}{inspect.Signature(bare)}")
    return call if result_of(item) == "None" else f"{call} -> {result_of(item)}"


def result_of(function):
    # A writer's type parameter is what its last call returns.
    result = re.sub(r"(DataFrameWriter\w*)\[\w+\]", r"\1", str(function.__annotations__["return"]))
    return "Report | None" if result == "Outcome" else result


def constructor(kind):
    return signature(kind.__name__, kind.__init__) if "__init__" in vars(kind) else kind.__name__


def members(kind, prefix=""):
    """A row for each public method and property that the class adds to its bases."""
    for name, item in vars(kind).items():
        is_public = not name.startswith("_") or name == "__arrow_c_stream__"
        if is_public and not any(hasattr(base, name) for base in kind.__bases__):
            is_on_class = isinstance(item, classmethod | staticmethod)
            shown = signature((f"{kind.__name__}." if is_on_class else prefix) + name, getattr(kind, name))
            is_alias = getattr(item, "__name__", name) != name
            yield shown, f"The same as `{item.__name__}`." if is_alias else docstring(getattr(kind, name))


def table(heading, rows):
    cells = ((f"`{shown}`", " ".join(text.split())) for shown, text in rows)
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |\n" for row in cells]
    return f"\n| {heading} | Description |\n| --- | --- |\n{''.join(lines)}" if lines else ""


def class_section(kind):
    made = f"`{constructor(kind)}`\n\n" if kind is siltstone.Session else ""
    base = kind.__bases__[0]
    inherited = f" It has the methods of `{base.__name__}`." if base in CLASSES else ""
    return f"\n## {kind.__name__}\n\n{made}{docstring(kind)}{inherited}\n" + table("Member", members(kind))


def family_section(title, kinds, name_of):
    """Many small classes share two tables."""
    methods = [row for kind in kinds for row in members(kind, f"{kind.__name__}.")]
    classes = [(name_of(kind), docstring(kind)) for kind in kinds]
    return f"\n## {title}\n" + table("Class", classes) + table("Member", methods)


def current():
    """The page as it should be."""
    exported = exported_classes(siltstone)
    errors = sorted((kind for kind in exported if issubclass(kind, Exception)), key=lambda kind: len(kind.__mro__))
    types = [kind for kind in exported_classes(siltstone.types) if kind not in CLASSES]
    text = PAGE.read_text(encoding="utf-8").split(MARK)[0] + MARK
    for name in siltstone.spark.__all__:
        function = getattr(siltstone.spark, name)
        text += f"\n## siltstone.spark.{name}\n\n`{signature(name, function)}`\n\n{docstring(function)}\n"
    text += "".join(map(class_section, CLASSES + [kind for kind in exported if kind not in CLASSES + errors]))
    text += family_section("Exceptions", errors, lambda kind: f"{kind.__name__}({kind.__bases__[0].__name__})")
    return text + family_section("siltstone.types", types, constructor)


if __name__ == "__main__":
    PAGE.write_text(current(), encoding="utf-8")
