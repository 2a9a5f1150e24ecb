"""Tries the packages in a folder as a user would: outside the checkout, in a new environment, and without Java."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import venv
from collections.abc import Mapping
from pathlib import Path

README = Path(__file__).resolve().parent.parent / "README.md"
WHEEL_LIMIT_MB = 50


def run(*command: str | Path, environment: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, encoding="utf-8")
    if done.returncode != 0:
        sys.exit(f"error: {' '.join(map(str, command))} exited with {done.returncode}\n{done.stdout}")
    return done.stdout


def expect(found: str, wanted: str, what: str) -> None:
    if found.strip() != wanted.strip():
        sys.exit(f"error: {what} printed\n{found}\nand should print\n{wanted}")


def program(name: str, folder: Path) -> str:
    return shutil.which(name, path=folder) or sys.exit(f"error: {folder} has no program {name}")


def bare_environment(programs: Path) -> dict[str, str]:
    """Only these programs are on the path, so no Java is, and nothing leads back to the checkout."""
    needed_on_windows = {name: os.environ[name] for name in ("SYSTEMROOT", "TEMP", "USERPROFILE") if name in os.environ}
    return needed_on_windows | {"PATH": str(programs), "HOME": str(Path.cwd())}


def readme_job() -> tuple[str, str]:
    """The job's code, and what the README shows it to print."""
    text = README.read_text(encoding="utf-8")
    code = re.search(r"```python file=examples/job.py\n(.*?)```", text, re.DOTALL)
    printed = re.search(r"^\$ siltstone submit examples/job\.py orders\n(.*?)```", text, re.DOTALL | re.MULTILINE)
    if not (code and printed):
        sys.exit("error: README.md no longer shows the job and its output")
    return code[1], printed[1]


def try_wheel(wheel: Path) -> None:
    if (size := wheel.stat().st_size / 1e6) > WHEEL_LIMIT_MB:
        sys.exit(f"error: {wheel.name} has {size:.1f} MB, and the limit is {WHEEL_LIMIT_MB}")
    venv.create("venv", with_pip=True)
    programs = Path("venv", "Scripts" if os.name == "nt" else "bin").resolve()
    started = time.monotonic()
    run(program("python", programs), "-I", "-m", "pip", "install", "--quiet", f"{wheel}[spark]")
    seconds = time.monotonic() - started
    code, printed = readme_job()
    Path("job.py").write_text(code, encoding="utf-8")
    found = run(program("siltstone", programs), "submit", "job.py", "orders", environment=bare_environment(programs))
    expect(found, printed, "the README's job")
    print(f"{wheel.name}: {size:.1f} MB, installs with its spark extra in {seconds:.0f} s, and runs the README's job")


def try_command(command: Path) -> None:
    """It reads the table that the wheel wrote."""
    query, nothing_else = "SELECT count(*) AS orders FROM delta.`orders`", bare_environment(Path.cwd())
    expect(run(command, "sql", "--output", "csv", query, environment=nothing_else), "orders\n4", command.name)
    print(f"{command.name}: {command.stat().st_size / 1e6:.1f} MB, and reads that job's table")


def try_source(source: Path) -> None:
    """A build would take as long again, so this shows only that Cargo finds each crate and accepts the lock file."""
    with tarfile.open(source) as archive:
        archive.extractall("source", filter="data")
    (manifest,) = Path("source").glob("*/crates/python/Cargo.toml")
    run("cargo", "tree", "--locked", "--manifest-path", manifest)
    print(f"{source.name}: {source.stat().st_size / 1e6:.1f} MB, and Cargo resolves it")


def main() -> None:
    packages, origin = Path(sys.argv[1]).resolve(), Path.cwd()
    (wheel,), (source,) = packages.glob("*.whl"), packages.glob("*.tar.gz")
    with tempfile.TemporaryDirectory(prefix="siltstone-package-") as folder:
        os.chdir(folder)
        try:
            try_wheel(wheel)
            try_command(Path(program("siltstone", packages)))
            try_source(source)
        finally:
            os.chdir(origin)


if __name__ == "__main__":
    main()
