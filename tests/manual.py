"""Runs the code blocks of a page of the manual, as a reader would. CONTRIBUTING.md says what each fence means.

Each page gets a process of its own, because its examples change the environment and PySpark's builder.
"""

import contextlib
import io
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
RUNNABLE = ("console", "python", "sql")
# A host with a port, or a URL's scheme and bucket. The two kinds of URL that are left out hold such a host.
ADDRESS = re.compile(r"(?:localhost|\d+\.\d+\.\d+\.\d+):\d+|\b(?!sc:|http://127\.0\.0\.1:)[a-z0-9]+://[\w.@-]+")


@dataclass
class Block:
    place: str
    language: str
    file: str | None
    text: str
    output: str | None = None


def blocks(page):
    """An `output` block becomes a part of the block before it."""
    found, text = [], page.read_text(encoding="utf-8")
    for fence in re.finditer(r"^( *)```(\w*)(?: file=(\S+))?(.*)\n((?:.*\n)*?)\1```$", text, re.MULTILINE):
        indent, language, file, rest, body = fence.groups()
        place = "{}:{}".format(page.relative_to(ROOT), text.count("\n", 0, fence.start()) + 1)
        body = re.sub(f"(?m)^{indent}", "", body)
        if language == "output" and found and found[-1].language in ("python", "sql") and not found[-1].file:
            found[-1].output = body
        else:
            found.append(Block(place, language + rest, file, body))
    return found


def follow(page, stand_ins=None):
    """Runs a page in the working folder. `stand_ins` replace the addresses that it shows with the test's own."""
    command = [sys.executable, __file__, page, json.dumps(stand_ins or {})]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        try:
            printed, _ = process.communicate(timeout=300)
        except BaseException:
            # The page's servers are in its process group.
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == 0, printed


def matches(shown, printed):
    """`...` stands for any text. Spaces at the end of a line, and empty lines at the end, do not count."""
    shown, printed = (re.sub(r"(?m) +$", "", text).rstrip("\n") for text in (shown, printed))
    return re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL) is not None


def compare(place, shown, printed):
    assert "INTERNAL_ERROR" not in printed, printed
    assert shown is None or matches(shown, printed), f"{place} shows\n{shown}\nbut it prints\n{printed}"


class Reader(contextlib.ExitStack):
    """Keeps Python's variables, the shell's exports and the background processes from one block to the next."""

    def __init__(self, stand_ins):
        super().__init__()
        self.stand_ins, self.variables = stand_ins, {"__name__": "__main__"}

    def run(self, block):
        # An address that the test has not set up could be anybody's.
        unknown = [found for found in ADDRESS.findall(block.text) if found not in self.stand_ins]
        assert not unknown, f"{block.place}: the test has no server for {unknown}"
        text = ADDRESS.sub(lambda found: self.stand_ins[found[0]], block.text)
        text = re.sub(r"(?<=port )\d+", lambda found: self.stand_ins[found[0]], text)
        if block.file:
            Path(block.file).parent.mkdir(parents=True, exist_ok=True)
            is_excerpt = (ROOT / block.file).exists()
            Path(block.file).write_text((ROOT / block.file).read_text() if is_excerpt else text)
        elif block.language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(text, block.place, "exec"), self.variables)
            compare(block.place, block.output, printed.getvalue())
        elif block.language == "sql":
            done = subprocess.run(["siltstone", "sql", "--", text], capture_output=True, text=True)
            assert done.returncode == 0, f"{block.place}\n{done.stderr}"
            compare(block.place, block.output, done.stdout)
        else:
            assert text.startswith("$ "), f"{block.place} does not start with a command"
            for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                printed = self.start(command[:-1], shown) if command.endswith("&") else self.shell(command, shown)
                compare(f"{block.place} ({command})", shown, printed)

    def shell(self, command, shown):
        """A command must fail if the page shows an error, and else succeed."""
        with tempfile.NamedTemporaryFile() as exported:
            script = f"set -o pipefail; trap 'env -0 > {exported.name}' EXIT; exec 2>&1\n{command}"
            done = subprocess.run(["bash", "-c", script], stdout=subprocess.PIPE, text=True)
            os.environ.update(pair.split("=", 1) for pair in exported.read().decode().split("\0") if pair)
        assert (done.returncode != 0) == shown.startswith("error"), f"{command}: {done.returncode}\n{done.stdout}"
        return done.stdout

    def start(self, command, shown):
        """A server is ready when it has printed as many lines as the page shows."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = self.enter_context(subprocess.Popen(["bash", "-c", f"exec {command}"], text=True, **pipes))
        self.callback(process.send_signal, signal.SIGTERM)
        return "".join(process.stdout.readline() for _ in shown.splitlines())


def main(page, stand_ins):
    with Reader(json.loads(stand_ins)) as reader:
        for block in blocks(Path(page)):
            if block.language in RUNNABLE or (block.file and block.language != "rust"):
                reader.run(block)
        if "spark" in reader.variables:
            reader.variables["spark"].stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
