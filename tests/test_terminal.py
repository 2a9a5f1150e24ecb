"""The prompt and the progress display, on a real terminal."""

import os
import pty
import select
import subprocess
import termios
from contextlib import contextmanager

from support import PROGRAM, rows


class Terminal:
    def __init__(self, descriptor):
        self.descriptor, self.unread = descriptor, b""

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def expect(self, text):
        """Reads up to the end of the text."""
        while text.encode() not in self.unread:
            assert select.select([self.descriptor], [], [], 30)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.descriptor, 1 << 16)
        self.unread = self.unread.split(text.encode(), 1)[1]


@contextmanager
def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    if hasattr(termios, "tcsetwinsize"):
        termios.tcsetwinsize(theirs, (24, 120))
    environment = os.environ | {"TERM": "xterm", "XDG_STATE_HOME": os.getcwd()}
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen([*PROGRAM, *arguments], env=environment, start_new_session=True, **streams) as process:
        try:
            yield Terminal(ours)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_prompt_completes_names_survives_errors_and_remembers(session):
    session.sql("CREATE TABLE visitors (id INT)")
    for keys in ["INSERT INTO visi\t\rVALUES (7);\r", "\x1b[A\r"]:
        with on_a_terminal("sql") as terminal:
            terminal.expect("> ")
            terminal.type(keys)
            terminal.expect("WRITE on visitors")
    with on_a_terminal("sql") as terminal:
        terminal.expect("> ")
        terminal.type("oops;\r")
        terminal.expect("PARSE_SYNTAX_ERROR")
        terminal.expect("> ")
        terminal.type("SELECT sum(id) * 1001 FROM visitors;\r")
        terminal.expect("14014")
    assert rows(session.table("visitors")) == [(7,), (7,)]


def test_progress_counts_rows():
    with on_a_terminal("sql", "CREATE TABLE t AS SELECT id FROM range(1000000000000)") as terminal:
        terminal.expect(" rows, ")
        terminal.expect("in finished files")


def test_an_empty_line_parts_the_results_of_a_script(cli):
    printed = cli("sql", "SELECT 1 AS a; CREATE TABLE t (x INT); SELECT 2 AS b").stdout
    assert [part.split()[::2] for part in printed.split("\n\n")] == [["a", "1"], ["b", "2"]]


def test_a_table_too_wide_for_the_window_is_printed_vertically(session):
    columns = ", ".join(f"'value number {number}' AS column_{number:02}" for number in range(20))
    session.sql(f"CREATE TABLE wide AS SELECT {columns}")
    with on_a_terminal("show", "wide") as terminal:
        terminal.expect("column_19 value number 19")
    with on_a_terminal("sql", "SELECT column_00, column_01 FROM wide") as terminal:
        terminal.expect("value number 0 value number 1")


def test_a_change_that_locks_out_readers_says_so(session):
    session.sql("CREATE TABLE t (id INT, v INT)")
    with on_a_terminal("sql", "ALTER TABLE t DROP COLUMN v") as terminal:
        terminal.expect("that locks out readers that lack columnMapping")
    with on_a_terminal("sql", "ALTER TABLE t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')") as terminal:
        terminal.expect("this locks out readers that lack columnMapping")
