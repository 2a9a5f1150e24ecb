import re

import pytest

from support import ROOT

CRATES = sorted((ROOT / "crates").iterdir())
MOST_MODULES_IN_A_CIRCLE = 3


@pytest.mark.parametrize("crate", CRATES, ids=lambda crate: crate.name)
def test_cargo_runs_the_unit_tests_of_a_crate_that_has_some(crate):
    # `test = false` saves linking an empty test program, and would skip real tests without a word.
    has_unit_tests = any("#[cfg(test)]" in file.read_text() for file in (crate / "src").rglob("*.rs"))
    library = (crate / "Cargo.toml").read_text().partition("[lib]")[2].partition("\n[")[0]
    assert not (has_unit_tests and "test = false" in library.splitlines())


def first_names(path):
    """`a` for `a::b`, and `a` and `c` for `{a::{b}, c}`."""
    if not path.startswith("{"):
        return re.findall(r"^\w+", path)
    items = path[1:]
    while (flat := re.sub(r"\{[^{}]*\}", "", items)) != items:
        items = flat
    return re.findall(r"(?:^|,)\s*(\w+)", items.partition("}")[0])


def code_of(file):
    return re.sub(r"//.*", "", file.read_text()).partition("#[cfg(test)]\nmod tests {")[0]


def uses(source):
    """The other top-level modules that each one names, directly or by what the crate's root exports from them."""
    root = code_of(source / "lib.rs")
    modules = set(re.findall(r"\bmod (\w+);", root)) - set(re.findall(r"#\[cfg\(test\)\]\nmod (\w+);", root))
    exports = re.findall(r"\buse (?:crate::|self::)?(\w+)::([^;]*);", root)
    homes = {name: home for home, names in exports if home in modules for name in re.findall(r"\w+", names)}
    homes |= {module: module for module in modules}
    used = {module: set() for module in modules}
    for file in source.rglob("*.rs"):
        parts = file.relative_to(source).with_suffix("").parts
        to_root = "super::" * (len(parts) - (parts[-1] == "mod"))
        paths = re.findall(rf"(?<![\w:])(?:crate::|{to_root})(?=([^;]*))", code_of(file))
        if parts[0] in modules and parts[-1] != "tests":
            used[parts[0]] |= {homes[name] for path in paths for name in first_names(path) if name in homes}
    return used


def largest_circle(source):
    reached = uses(source)
    for between in reached:
        for others in reached.values():
            if between in others:
                others |= reached[between]
    circles = [{module} | {other for other in reached[module] if module in reached[other]} for module in reached]
    return sorted(max(circles, key=len, default=()))


@pytest.mark.parametrize("crate", CRATES, ids=lambda crate: crate.name)
def test_few_modules_of_a_crate_use_each_other(crate):
    circle = largest_circle(crate / "src")
    assert len(circle) <= MOST_MODULES_IN_A_CIRCLE, f"these modules use each other: {', '.join(circle)}"


def test_a_circle_is_found_however_its_modules_are_named(tmp_path):
    files = {
        "lib.rs": "mod a; mod b; mod c; pub mod d; mod e;\npub use c::{Exported, Other};",
        "a.rs": "use crate::{e::{x, y}, b::Thing};",
        "b/inner.rs": "fn f(_: super::super::Exported) {}",
        "c/mod.rs": "use super::d;",
        "d.rs": "fn f() { crate::e::g(crate::a::h()) }",
        "e.rs": "// As in crate::a.\n#[cfg(test)]\nmod tests {\n    use crate::b;\n}",
    }
    for name, code in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(code)
    assert largest_circle(tmp_path) == ["a", "b", "c", "d"]
