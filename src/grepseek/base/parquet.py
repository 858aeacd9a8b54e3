"""Rows in Parquet files. arro3 does this in a fifth of the space that pyarrow takes."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import arro3.io
from arro3.core import DataType, Field, Schema

from grepseek.base.errors import GrepSeekError
from grepseek.base.files import replacing

_ROWS_IN_A_GROUP = 1000


def read_parquet(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        # At a file that does not end as Parquet does, arro3 would panic and print Rust's message.
        file.seek(max(path.stat().st_size - 8, 0))
        if file.read()[4:] != b"PAR1":
            raise GrepSeekError(f"cannot read {path} as Parquet: it is cut short, or in another format")
        try:
            for batch in arro3.io.read_parquet(file):
                lines = io.BytesIO()
                arro3.io.write_ndjson(batch, lines)
                yield from map(json.loads, lines.getvalue().splitlines())
        except (GeneratorExit, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic of the library's is not even an Exception.
            raise GrepSeekError(f"cannot read {path} as Parquet: {error}") from error


def write_parquet(path: Path, rows: Iterable[Mapping[str, Any]], columns: Mapping[str, Any]) -> None:
    """`columns` has the shape of a row, with `str` or `int` for each value, as in {"tags": [str]}."""
    with TemporaryFile(dir=path.parent) as lines, replacing(path) as file:
        lines.writelines(json.dumps({name: row[name] for name in columns}).encode() + b"\n" for row in rows)
        lines.seek(0)
        batches = arro3.io.read_json(lines, Schema(_fields(columns)), batch_size=_ROWS_IN_A_GROUP)
        arro3.io.write_parquet(batches, file, compression="snappy", max_row_group_size=_ROWS_IN_A_GROUP)


def _fields(shape: Mapping[str, Any]) -> list[Field]:
    return [Field(name, _type(inner)) for name, inner in shape.items()]


def _type(shape: Any) -> DataType:
    if isinstance(shape, dict):
        return DataType.struct(_fields(shape))
    if isinstance(shape, list):
        return DataType.list(Field("element", _type(shape[0])))
    return DataType.string() if shape is str else DataType.int64()
