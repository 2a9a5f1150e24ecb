"""The manual's examples run and print what it shows, its links lead somewhere, and its generated pages are current."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

import python_reference
import siltstone
from manual import PAGES, RUNNABLE, Block, Reader, blocks, follow, matches
from store_servers import free_port
from support import ROOT, read_with_deltalake

# These pages need what only their own suite installs.
IN_OTHER_SUITES = {"dbt.md": "tests/dbt/test_dbt.py", "cluster.md": "tests/cluster/test_manual_on_cluster.py"}
NO_EXAMPLES = ("text", "mermaid")
EXAMPLES = [page for page in PAGES if any(block.language in RUNNABLE for block in blocks(page))]


def named(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in EXAMPLES if page.name not in IN_OTHER_SUITES], ids=named)
def test_the_examples(page, request, monkeypatch):
    text, port = page.read_text(), str(free_port())
    stand_ins = {"15002": port, "localhost:15002": f"localhost:{port}"}
    if "127.0.0.1:8080" in text:
        stand_ins["127.0.0.1:8080"] = request.getfixturevalue("unity").uri.removeprefix("http://")
    if "127.0.0.1:9000" in text:
        bucket = request.getfixturevalue("s3")
        stand_ins |= {"127.0.0.1:9000": f"127.0.0.1:{bucket.port}", "s3://lake": bucket.ROOT}
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", bucket.KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", bucket.SECRET)
    shutil.copytree(ROOT / "examples", "examples")
    follow(page, stand_ins)


def ensure_only_installs(block):
    """Such commands compile for many minutes, so only what they name is checked."""
    for line in block.text.replace("\\\n", "").splitlines():
        words = [word for word in shlex.split(line, comments=True) if not re.match(r"\w+=", word)]
        is_script = words and words[0].startswith(("scripts/", ".ci/"))
        assert not words or is_script or words[0] in ("pip", "cargo", "git"), f"{block.place}: use a console block"
        for path in (word for word in words if word.startswith(("scripts/", ".ci/", "crates/", "tests/"))):
            assert (ROOT / path).exists(), f"{block.place}: there is no {path}"


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_no_block_is_left_out(page):
    found = blocks(page)
    assert 2 * sum(1 + (block.output is not None) for block in found) == len(re.findall("(?m)^ *```", page.read_text()))
    if page.name in IN_OTHER_SUITES:
        assert f'ROOT / "{named(page)}"' in (ROOT / IN_OTHER_SUITES[page.name]).read_text()
    for number, block in enumerate(found):
        if block.file and (ROOT / block.file).exists():
            assert block.text.split() and " ".join(block.text.split()) in " ".join(
                (ROOT / block.file).read_text().split()
            )
        elif block.file:
            is_used = page.name == "dbt.md" or any(block.file in later.text for later in found[number + 1 :])
            assert is_used, f"{block.place}: no command uses {block.file}"
        elif block.language == "sh":
            ensure_only_installs(block)
        else:
            assert block.language in RUNNABLE + NO_EXAMPLES, f"{block.place}: nothing runs this block"


@pytest.mark.parametrize(
    ("language", "text", "output", "complaint"),
    [
        ("console", "$ echo one\ntwo\n", None, "but it prints"),
        ("console", "$ false\n", None, "false: 1"),
        ("console", "$ echo error\nerror\n", None, "echo error: 0"),
        ("console", "$ echo localhost:1\nlocalhost:1\n", None, "has no server"),
        ("python", "print(1)", "2\n", "but it prints"),
        ("sql", "SELECT nothing", None, "UNRESOLVED_COLUMN"),
    ],
)
def test_a_wrong_example_is_noticed(language, text, output, complaint, monkeypatch):
    monkeypatch.setattr("os.environ", dict(os.environ))
    with Reader({}) as reader, pytest.raises(AssertionError, match=complaint):
        reader.run(Block("page:1", language, None, text, output))
    assert matches("a...d\n", "ab\ncd") and not matches("a...d", "abc")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [
        page for page in ROOT.glob("docs/*.md") if f"]({named(page)}) |" not in (ROOT / "README.md").read_text()
    ] == []


def test_nothing_is_installed_by_a_name_that_is_not_ours_on_pypi():
    for page in PAGES:
        assert not re.search(r"(pip|cargo) install '?siltstone(\[\w+\])?(?![\w\[-]| @)", page.read_text()), page


def test_the_chart_shows_the_figures():
    drawn = subprocess.check_output([sys.executable, ROOT / "benches/chart.py", ROOT / "docs/performance.md"])
    assert drawn == (ROOT / "docs/speed.svg").read_bytes()


def test_the_python_reference_is_current():
    assert python_reference.PAGE.read_text() == python_reference.current(), "run scripts/list-python"


def test_a_public_name_needs_a_docstring(monkeypatch):
    def bare(self) -> None: ...

    monkeypatch.setattr(siltstone.Session, "bare", bare, raising=False)
    with pytest.raises(AssertionError, match="has no docstring"):
        python_reference.current()


@pytest.mark.filterwarnings("ignore:The pyarrow engine")
def test_each_call_of_deltalake_leaves_the_same_rows_as_ours(session):
    import deltalake

    section = (ROOT / "docs/moving.md").read_text().partition("## From deltalake")[2]
    pairs = re.findall(r"(?m)^\| `(.*)` \| `+(.*?)`+ \|$", section)
    assert len(pairs) == section.count("\n| `") > 0
    for day, ids in [("mon", [1, 2]), ("tue", [4])]:
        deltalake.write_deltalake("start", pa.table({"id": ids, "day": [day] * len(ids)}), mode="append")
    data = pa.table({"id": [2, 3], "day": ["wed", "wed"]})
    for number, calls in enumerate(pairs):
        theirs, ours = (str(shutil.copytree("start", Path(f"{side}{number}").resolve())) for side in "ab")
        names = {"data": data, "session": session, "df": session.createDataFrame(data)}
        names |= {"dt": deltalake.DeltaTable(theirs), "table": siltstone.DeltaTable.forPath(session, ours)}
        results = [eval(call, vars(deltalake) | names | {"path": path}) for call, path in zip(calls, (theirs, ours))]
        if isinstance(results[0], pa.Table):
            assert results[0].sort_by("id").to_pylist() == results[1].sort_by("id").to_pylist(), calls
        left = [sorted(map(str, read_with_deltalake(path).to_pylist())) for path in (theirs, ours)]
        assert left[0] == left[1], calls
