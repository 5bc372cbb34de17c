"""Reads and writes Parquet, through pyarrow, which is optional and slow to import."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

from reward_service.datasets.records import FileError, Record, Records, as_text, format_of, open_data

_READ_ROWS = 128
_READ_BUFFER_BYTES = 1 << 20
_GROUP_ROWS = 1024


def import_parquet() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise FileError("Parquet needs pyarrow. Install it: pip install pyarrow") from None
    return pyarrow.parquet


def read_parquet(path: Path) -> Iterator[Record]:
    parquet = import_parquet()
    from pyarrow import ArrowException

    with open_data(path, "rb") as stream:
        try:
            file = parquet.ParquetFile(stream, buffer_size=_READ_BUFFER_BYTES, pre_buffer=False)
            batches = file.iter_batches(_READ_ROWS, use_threads=False)
            schema = _with_text_for_nanoseconds(file.schema_arrow)
            rows = (row for batch in batches for row in batch.cast(schema).to_pylist(maps_as_pydicts="lossy"))
            yield from (Record(number, row) for number, row in enumerate(rows, 1))
        except (ArrowException, ValueError) as error:
            raise FileError(f"cannot be read as Parquet: {error}") from None


def write_parquet(stream: IO[bytes], records: Records, columns: list[str], sources: Sequence[Path]) -> None:
    import pyarrow as pa

    known = _shared_types(sources)
    types = _infer_types(records, [name for name in columns if name not in known]) | known
    schema = pa.schema([(name, types[name] or pa.string()) for name in columns])
    with import_parquet().ParquetWriter(stream, schema) as writer:
        for chunk in _chunks(records):
            table = {name: [record.get(name) for record in chunk] for name in columns}
            for name in (name for name in columns if types[name] is None):
                table[name] = [
                    value if value is None else as_text(value).encode("utf-8", "backslashreplace")
                    for value in table[name]
                ]
            try:
                writer.write_table(pa.table(table, _with_text_for_nanoseconds(schema)).cast(schema))
            except pa.ArrowException as error:
                raise FileError(f"The rows do not fit Parquet's types: {error}. Write .jsonl.") from None


def _shared_types(sources: Sequence[Path]) -> dict[str, Any]:
    """Return the Arrow type of each column on which all the files agree."""
    if any(format_of(source) != "parquet" for source in sources):
        return {}
    types: dict[str, set[Any]] = {}
    for source in sources:
        for field in _schema_of(source):
            types.setdefault(field.name, set()).add(field.type)
    return {name: found.pop() for name, found in types.items() if len(found) == 1}


def _infer_types(records: Records, columns: list[str]) -> dict[str, Any]:
    """Return each column's Arrow type, or None where no one type holds its values and they become text."""
    import pyarrow as pa

    types: dict[str, Any] = dict.fromkeys(columns, pa.null())
    for chunk in _chunks(records):
        for name in (name for name in columns if types[name] is not None):
            try:
                both = types[name], pa.array([record.get(name) for record in chunk]).type
                schemas = [pa.schema([(name, type_)]) for type_ in both]
                types[name] = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
            except (pa.ArrowException, OverflowError, UnicodeEncodeError):
                types[name] = None
    # Parquet has no way to write an object without keys.
    return {name: None if "struct<>" in str(type_) else type_ for name, type_ in types.items()}


def _chunks(records: Records) -> Iterator[list[dict[str, Any]]]:
    remaining = iter(records())
    while chunk := list(islice(remaining, _GROUP_ROWS)):
        yield chunk


def _schema_of(path: Path) -> Any:
    with open_data(path, "rb") as stream:
        return import_parquet().read_schema(stream)


def _with_text_for_nanoseconds(schema: Any) -> Any:
    """Return the schema with text for its times in nanoseconds, since Python's end at microseconds."""
    import pyarrow as pa

    for index, field in enumerate(schema):
        if pa.types.is_timestamp(field.type) and field.type.unit == "ns":
            schema = schema.set(index, field.with_type(pa.string()))
    return schema
