"""The README's examples run, and print what it shows."""

import re
import subprocess
import sys

from support import ROOT, rows


def blocks(language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert found
    return found


def test_the_job_is_the_example():
    assert (ROOT / "examples/job.py").read_text().endswith(blocks("py")[0])


def test_the_console_examples(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for block in blocks("console"):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            assert subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout == shown


def test_the_python_example(session):
    for block in blocks("python"):
        subprocess.run([sys.executable, "-c", block], check=True)
    assert rows(session.read.load("lake/orders")) == [(1, 12.0), (2, 3.0)]


def test_every_link_leads_to_a_file():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
