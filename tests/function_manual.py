"""The tables of docs/functions.md, from what the registry says of its functions. Run it to write them."""

import re
import tempfile

import siltstone
from support import ROOT

MANUAL = ROOT / "docs/functions.md"
MARK = "<!-- scripts/list-functions writes the rest from crates/spark/src/functions/manual.txt -->\n"


def names(session):
    return [name for (name,) in session.sql("SHOW FUNCTIONS").collect()]


def current(session):
    """The manual as it should be. Functions that one sentence describes share a row."""
    topics = {}
    for name in names(session):
        described = "\n".join(line for (line,) in session.sql(f"DESCRIBE FUNCTION EXTENDED `{name}`").collect())
        usage = re.search(r"^Usage: [^(]+\((.*?)\) - (.*)$", described, re.MULTILINE).groups()
        topics.setdefault(re.search(r"Topic: (.*)", described)[1], {}).setdefault(usage, []).append(name)
    text = MANUAL.read_text(encoding="utf-8").split(MARK)[0] + MARK
    for topic, rows in sorted(topics.items(), key=lambda item: item[0].lower()):
        text += f"\n## {topic}\n\n| Function | Takes | Gives |\n| --- | --- | --- |\n"
        for (parameters, sentence), shared in rows.items():
            cells = [", ".join(f"`{name}`" for name in shared), parameters, sentence]
            text += "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"
    return text


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as warehouse:
        MANUAL.write_text(current(siltstone.Session(warehouse=warehouse)), encoding="utf-8")
