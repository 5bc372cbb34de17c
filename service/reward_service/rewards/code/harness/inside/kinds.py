"""The types that cross between a test and a program as data. An object of any other type gets a handle.

Each is taken apart into a flat sequence, and built again by the receiver's own class of the same name.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from reward_service.rewards.code.harness.inside.handles import may_be_field

ATOMS = frozenset({type(None), bool, int, float, str, bytes})

Parts = Callable[[Any], Iterable[Any]]


def _construct(cls: Any, *parts: Any) -> Any:
    return cls(*parts)


def _collect(cls: Any, *items: Any) -> Any:
    return cls(items)


def _nothing(value: Any) -> tuple[()]:
    return ()


def _fields(names: str) -> Parts:
    return lambda value: [getattr(value, name) for name in names.split()]


def _flattened(mapping: Any) -> list[Any]:
    return [*mapping, *mapping.values()]


def _paired(items: Any) -> Iterable[tuple[Any, Any]]:
    half = len(items) // 2
    return zip(items[:half], items[half:], strict=True)


def _clock(names: str) -> Parts:
    def parts(value: Any) -> list[Any]:
        zone = value.tzinfo
        if zone is not None and kind_of(type(zone)) not in VALUES:
            zone = __import__("datetime").timezone(value.utcoffset())
        return [*_fields(names)(value), zone]

    return parts


def _cells(column: Any) -> list[Any]:
    """Return what pandas needs to build a Series or an Index again."""
    return [tuple(column.tolist()), str(column.dtype)]


def _spelled(dtype: Any) -> Any:
    return tuple(dtype.descr) if dtype.names else dtype.str


def _dtype(spelled: Any) -> Any:
    return __import__("numpy").dtype(spelled if type(spelled) is str else list(spelled))


def _scalar(cls: Any, dtype: Any, content: bytes) -> Any:
    return __import__("numpy").frombuffer(content, dtype)[0] if content else dtype.type()


_TIME = "hour minute second microsecond"
_TEXTUAL = (
    *("decimal.Decimal", "uuid.UUID", "pathlib.PosixPath", "pathlib.PurePosixPath", "zoneinfo.ZoneInfo"),
    *(f"ipaddress.IPv{version}{name}" for version in "46" for name in ("Address", "Network")),
)
# Those that never change: how to take one apart, and how to build it from its class and those parts.
VALUES: dict[str, tuple[Parts, Callable[..., Any]]] = {
    "builtins.tuple": (tuple, lambda _, *items: items),
    "builtins.frozenset": (list, _collect),
    "builtins.complex": (_fields("real imag"), _construct),
    "builtins.range": (_fields("start stop step"), _construct),
    "builtins.slice": (_fields("start stop step"), _construct),
    "builtins.ellipsis": (_nothing, lambda _: ...),
    "builtins.NotImplementedType": (_nothing, lambda _: NotImplemented),
    "builtins.dict_keys": (list, lambda _, *keys: dict.fromkeys(keys).keys()),
    "builtins.dict_values": (list, lambda _, *values: dict(enumerate(values)).values()),
    "builtins.dict_items": (list, lambda _, *items: dict(items).items()),
    "builtins.mappingproxy": (_flattened, lambda _, *items: type(vars(type))(dict(_paired(items)))),
    # These lead to the sender's variables, so they arrive as None.
    **dict.fromkeys(("builtins.traceback", "builtins.frame", "builtins.code"), (_nothing, lambda _: None)),
    **dict.fromkeys(_TEXTUAL, (lambda value: [str(value)], _construct)),
    "fractions.Fraction": (_fields("numerator denominator"), _construct),
    "datetime.date": (_fields("year month day"), _construct),
    "datetime.time": (_clock(_TIME), _construct),
    "datetime.datetime": (_clock(f"year month day {_TIME}"), _construct),
    "datetime.timedelta": (_fields("days seconds microseconds"), _construct),
    "datetime.timezone": (lambda zone: [zone.utcoffset(None)], _construct),
    "re.Pattern": (_fields("pattern flags"), lambda _, *parts: __import__("re").compile(*parts)),
    "numpy.dtype": (lambda dtype: [_spelled(dtype)], lambda _, spelled: _dtype(spelled)),
    "numpy.generic": (lambda scalar: [scalar.dtype, scalar.tobytes()], _scalar),
    "pandas.NAType": (_nothing, lambda _: __import__("pandas").NA),
    "pandas.NaTType": (_nothing, lambda _: __import__("pandas").NaT),
    "pandas.Timedelta": (lambda span: [span.to_timedelta64()], _construct),
    "pandas.Timestamp": (
        lambda time: [time.to_datetime64(), time.tz and str(time.tz)],
        lambda cls, time, zone: cls(time, tz="UTC").tz_convert(zone),
    ),
    "pandas.Period": (lambda period: [str(period), period.freqstr], _construct),
    "pandas.Interval": (_fields("left right closed"), _construct),
    "pandas.RangeIndex": (
        _fields("start stop step name"),
        lambda cls, *parts: cls(*parts[:3], name=parts[3]),
    ),
    "pandas.MultiIndex": (
        lambda index: [tuple(index), *index.names],
        lambda cls, rows, *names: cls.from_tuples(list(rows), names=names),
    ),
    "pandas.DatetimeIndex": (
        lambda index: [*_cells(index), index.name, index.freqstr],
        lambda cls, cells, dtype, name, step: cls(list(cells), dtype=dtype, name=name, freq=step),
    ),
    "pandas.Index": (
        lambda index: [*_cells(index), index.name],
        lambda cls, cells, dtype, name: cls(list(cells), dtype=dtype, name=name, tupleize_cols=False),
    ),
}


def _fill_list(sequence: Any, items: list[Any]) -> None:
    sequence[:] = items


def _fill_sequence(sequence: Any, items: list[Any]) -> None:
    while sequence:
        sequence.pop()
    sequence.extend(items)


def _fill_set(members: Any, items: list[Any]) -> None:
    members ^= members.symmetric_difference(items)


def _fill_mapping(mapping: Any, items: list[Any]) -> None:
    mapping.clear()
    for key, value in _paired(items):
        mapping[key] = value


def _fill_attributes(record: Any, items: list[Any]) -> None:
    if not all(may_be_field(type(record), name) for name, _ in _paired(items)):
        raise ValueError("a field has the name of a method")
    _fill_mapping(vars(record), items)


def _fill_array(array: Any, items: list[Any]) -> None:
    if array.dtype.hasobject:
        for place, item in zip(range(array.size), items, strict=True):
            array.flat[place] = item
    else:
        array[...] = __import__("numpy").frombuffer(*items, array.dtype).reshape(array.shape)


def _fill_series(series: Any, items: list[Any]) -> None:
    cells, dtype, index, name = items
    series.__init__(list(cells), index, dtype, name)


def _table_parts(table: Any) -> list[Any]:
    return [table.index, table.columns, *(tuple(_cells(column)) for _, column in table.items())]


def _fill_table(table: Any, items: list[Any]) -> None:
    index, names, *columns = items
    series = __import__("pandas").Series
    numbered = dict(enumerate(series(list(cells), dtype=dtype) for cells, dtype in columns))
    table.__init__(numbered, range(len(index)))
    table.index, table.columns = index, names


RECORD = "record"
# Those that change in place: what an empty one is made from and how, and its items and how to put them in.
CONTAINERS: dict[str, tuple[Parts, Callable[..., Any], Parts, Callable[[Any, list[Any]], None]]] = {
    # An instance of a class that both sides have, such as a tree's node.
    RECORD: (
        lambda record: [type(record).__name__],
        lambda cls: object.__new__(cls),
        lambda record: _flattened(vars(record)),
        _fill_attributes,
    ),
    "types.SimpleNamespace": (_nothing, _construct, lambda space: _flattened(vars(space)), _fill_attributes),
    "builtins.list": (_nothing, _construct, list, _fill_list),
    "builtins.bytearray": (_nothing, _construct, list, _fill_list),
    "builtins.set": (_nothing, _construct, list, _fill_set),
    "builtins.dict": (_nothing, _construct, _flattened, _fill_mapping),
    "collections.OrderedDict": (_nothing, _construct, _flattened, _fill_mapping),
    "collections.Counter": (_nothing, _construct, _flattened, _fill_mapping),
    "collections.defaultdict": (_fields("default_factory"), _construct, _flattened, _fill_mapping),
    "collections.deque": (_fields("maxlen"), lambda cls, most: cls((), most), list, _fill_sequence),
    "array.array": (_fields("typecode"), _construct, list, _fill_sequence),
    "numpy.ndarray": (
        _fields("shape dtype"),
        lambda _, shape, dtype: __import__("numpy").zeros(shape, dtype),
        lambda array: list(array.flat) if array.dtype.hasobject else [array.tobytes()],
        _fill_array,
    ),
    "pandas.Series": (
        _nothing,
        lambda cls: cls(dtype=object),
        lambda series: [*_cells(series), series.index, series.name],
        _fill_series,
    ),
    "pandas.DataFrame": (_nothing, _construct, _table_parts, _fill_table),
}

# Their many subclasses are all built the same way.
_FAMILIES = ("numpy.dtype", "numpy.generic", "pandas.Index")


def full_name(cls: type) -> str:
    """Return `package.Name`, without the modules in between, which differ from version to version."""
    return f"{str(cls.__module__).partition('.')[0]}.{cls.__name__}"


def kind_of(cls: type) -> str | None:
    """Return the class's key in VALUES or CONTAINERS, if it has one."""
    name = full_name(cls)
    if name in VALUES or name in CONTAINERS:
        return name
    return next((family for family in map(full_name, cls.__mro__) if family in _FAMILIES), None)


@cache
def class_of(kind: str) -> Any:
    """Return this side's class for a key of VALUES or CONTAINERS. None if its module does not name it."""
    package, _, name = kind.partition(".")
    return getattr(__import__(package), name, None)
