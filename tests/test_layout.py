import pytest

from support import ROOT

CRATES = sorted((ROOT / "crates").iterdir())


@pytest.mark.parametrize("crate", CRATES, ids=lambda crate: crate.name)
def test_cargo_runs_the_unit_tests_of_a_crate_that_has_some(crate):
    # `test = false` saves linking an empty test program, and would skip real tests without a word.
    has_unit_tests = any("#[cfg(test)]" in file.read_text() for file in (crate / "src").rglob("*.rs"))
    library = (crate / "Cargo.toml").read_text().partition("[lib]")[2].partition("\n[")[0]
    assert not (has_unit_tests and "test = false" in library.splitlines())
