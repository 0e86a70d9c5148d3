"""CSV files with named columns, as spreadsheets in any country save them."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from dronespot.core.errors import InputError
from dronespot.core.text import read_text

_TITLE_ROWS = 20


def read_table(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty: its line number, and its cells by their lower-case headings."""
    lines = read_text(path).split("\n")
    above, delimiter, header = _header(path, lines, columns)
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if not "".join(row).strip():
                continue
            if len(row) < len(header) or "".join(row[len(header) :]).strip():
                raise csv.Error(f"expected {len(header)} cells, found {len(row)}")
            yield above + reader.line_num, dict(zip(header, map(str.strip, row), strict=False))
    except csv.Error as error:
        raise InputError(f"{path}: line {above + reader.line_num}: {error}") from error


def _header(path: Path, lines: list[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """The line number, delimiter and names of the first row that names all the columns."""
    stated = re.match(r'"?sep=([^" ])', lines[0], re.IGNORECASE)
    for number, line in enumerate(lines[: _TITLE_ROWS + 1], 1):
        for delimiter in stated[1] if stated else ",;\t|":
            short = line.rstrip(f"{delimiter} ")[: csv.field_size_limit()]
            cells = next(csv.reader([short], delimiter=delimiter, skipinitialspace=True))
            names = [cell.strip().lower() for cell in cells]
            if set(columns) <= set(names):
                if twice := [name for name in columns if names.count(name) > 1]:
                    raise InputError(f"{path}: line {number}: two columns are called {twice[0]}")
                return number, delimiter, names
    raise InputError(f"{path}: a line at the top must name the columns {', '.join(columns)}")
