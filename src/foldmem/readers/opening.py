"""The start of a file, in the forms that readers look at to decide whether the file is theirs."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice, takewhile

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields
from foldmem.core.limits import MB
from foldmem.formats.text_files import is_json_lines, numbered_lines, object_or_empty, open_text, whole_text
from foldmem.readers import databases
from foldmem.readers.lenient import parse_object

_START_BYTES = 4096
# An agent's first rows can be bookkeeping that does not show whose it is, and one row can hold an image.
_MAX_ROWS = 20
_MAX_ROWS_BYTES = 16 * MB
_BOM_AND_SPACE = b"\xef\xbb\xbf \t\r\n"


class Opening:
    """Each form is worked out when a reader first asks for it, and is empty if the file does not have that form.

    Nothing here raises for a damaged or missing file. Reading the file says what is wrong with it.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self._parsed_lines: dict[int, Fields | None] = {}

    @cached_property
    def start(self) -> bytes:
        """Return the first few thousand bytes."""
        try:
            with open(self.path, "rb") as file:
                return file.read(_START_BYTES)
        except OSError:
            return b""

    @property
    def is_database(self) -> bool:
        """Return whether the file is a SQLite database."""
        return self.start.startswith(databases.MAGIC)

    @property
    def is_zip(self) -> bool:
        """Return whether the file starts as a zip file does."""
        return self.start.startswith(b"PK\x03\x04")

    @property
    def is_array(self) -> bool:
        """Return whether the file starts as a JSON array does."""
        return self.start.lstrip(_BOM_AND_SPACE).startswith(b"[")

    @cached_property
    def tables(self) -> dict[str, list[str]]:
        """Return the columns of each table of a SQLite database, in lower case."""
        if not self.is_database:
            return {}
        try:
            with databases.opened(self.path, self.path) as tables:
                return tables.columns
        except BadInput:
            return {}

    def has_columns(self, column_by_table: dict[str, str]) -> bool:
        """Return whether the file is a SQLite database in which each of these tables has that column."""
        return all(column in self.tables.get(table, ()) for table, column in column_by_table.items())

    @property
    def rows(self) -> Iterator[Fields]:
        """Yield those of the first lines that are JSON objects. An array has no rows, however it is laid out."""
        # The first row is usually enough, so a line is parsed only when it is reached, and then only once.
        for index, line in enumerate(self._raw_lines):
            if index not in self._parsed_lines:
                self._parsed_lines[index] = parse_object(line.decode("utf-8", "replace"))
            row = self._parsed_lines[index]
            if row:
                yield row

    @property
    def agent_rows(self) -> Iterator[Fields]:
        """Yield the rows before the first that has a "role". That one is a plain turn, whatever else it has."""
        return takewhile(lambda row: "role" not in row, self.rows)

    @property
    def has_plain_turn(self) -> bool:
        """Return whether one of the first rows has a "role"."""
        return any("role" in row for row in self.rows)

    @property
    def first_line(self) -> str:
        """Return the first line of UTF-8 text that is not blank, without the spaces around it. An array has none."""
        if not self._first_two_lines:
            return ""
        return self._first_two_lines[0].strip()

    @cached_property
    def first_object(self) -> Fields:
        """Return the JSON object that is the first line, with its keys in lower case."""
        return object_or_empty(self.first_line)

    @cached_property
    def document(self) -> Fields:
        """Return the JSON object that is the whole file, with its keys in lower case. This reads all of the file."""
        if not self.first_line.startswith("{") or is_json_lines(self._first_two_lines):
            return {}
        if len(self._first_two_lines) == 1:
            return self.first_object
        try:
            with open_text(self.path) as file:
                return object_or_empty(whole_text(file, self.path).rstrip())
        except BadInput:
            return {}

    @cached_property
    def _raw_lines(self) -> list[bytes]:
        if not self.start or self.is_database or self.is_array:
            return []
        with open(self.path, "rb") as file:
            return [file.readline(max(_MAX_ROWS_BYTES - file.tell(), 0)) for _ in range(_MAX_ROWS)]

    @cached_property
    def _first_two_lines(self) -> list[str]:
        if not self.start or self.is_database or self.is_array:  # An export's array can be one huge line.
            return []
        try:
            with open_text(self.path) as file:
                return [line for _, line in islice(numbered_lines(file, self.path), 2)]
        except BadInput:
            return []
