"""CSV files with named columns, as spreadsheets in any country save them."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from dronespot.core.errors import InputError
from dronespot.core.text import read_text


def read_table(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty: its line number, and its cells in the order of `columns`."""
    lines = read_text(path).split("\n")
    reader = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count))
    try:
        header = [name.strip().lower() for name in next(reader)]
        if not set(columns) <= set(header):
            raise InputError(f"{path}: the first line must name the columns {', '.join(columns)}")
        for row in reader:
            if not "".join(row).strip():
                continue
            if len(row) != len(header):
                raise csv.Error(f"expected {len(header)} cells, found {len(row)}")
            yield reader.line_num, [row[header.index(name)].strip() for name in columns]
    except csv.Error as error:
        raise InputError(f"{path}: line {reader.line_num}: {error}") from error
