"""Finds the tests of a pytest or unittest file by reading it, so that the completion has no say."""

import ast
import copy
import re
from collections.abc import Iterator

from reward_service.rewards.code.harness.assembling import Found
from reward_service.rewards.code.harness.rewriting import called_name, names_in
from reward_service.rewards.code.problem import BadTestsError

# Each row of a table gets a copy of the function, so a bound on that keeps the growth linear.
_MAX_COPIED_NODES = 400
_NOT_COUNTED = ("skip", "xfail", "expectedFailure")
# Each with the truth of the condition under which it skips.
_SKIPS_IF = {"skipif": True, "skipIf": True, "skipUnless": False}
_PLATFORM = {"sys.platform": "linux", "os.name": "posix", "platform.system()": "Linux"}
_PLUGIN_FIXTURES = frozenset({"mocker", "benchmark", "requests_mock"})
_RUNNER_HOOK = re.compile(r"setup|teardown|pytest", re.IGNORECASE)


def collect(body: list[ast.stmt]) -> tuple[list[ast.stmt], list[Found]]:
    """What every test needs, and each test alone."""
    if missed := next(_out_of_reach(body), None):
        raise BadTestsError(
            f"{missed} cannot be run: it is async, in a nested class or defined on a condition"
        )
    if fixtures := _plugin_fixtures(body):
        raise BadTestsError(f"the fixture {min(fixtures)} needs a plug-in of pytest, and none is loaded")
    test_names = {s.name for s in body if _is_test(s) and isinstance(s, ast.FunctionDef)}
    has_hooks = any(map(_is_for_the_runner, body))
    lineages = _lineages_of_test_classes(body)
    holders = {cls for lineage in lineages.values() for cls in lineage}
    preamble: list[ast.stmt] = []
    # By name, since a later definition replaces an earlier one.
    found: dict[str, list[Found]] = {}
    for statement in body:
        if isinstance(statement, ast.FunctionDef) and _is_test(statement):
            found[statement.name] = [_function_test(case, has_hooks) for case in _cases(statement)]
        elif isinstance(statement, ast.ClassDef) and statement in holders:
            base = copy.copy(statement)
            base.body = [member for member in statement.body if not _is_test(member)] or [ast.Pass()]
            base.decorator_list = []
            preamble.append(base)
            found[statement.name] = list(_method_tests(statement, lineages.get(statement, [])))
        elif not (isinstance(statement, ast.Expr) and _starts_tests(statement.value, test_names)):
            preamble.append(statement)
    return preamble, [test for tests in found.values() for test in tests]


def _assignment(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value, lineno=0)


def _out_of_reach(body: list[ast.stmt], *, nested: bool = False, in_class: bool = False) -> Iterator[str]:
    """Tests that pytest would collect and `collect` would not. Without them, a wrong program could pass."""
    for statement in body:
        match statement:
            case ast.FunctionDef(name) if nested and _is_test(statement):
                yield name
            case ast.AsyncFunctionDef(name) if name.startswith("test"):
                yield name
            case ast.ClassDef():
                yield from _out_of_reach(statement.body, nested=nested or in_class, in_class=True)
            case ast.If(ast.Compare(ast.Name("__name__"))):
                pass
            case ast.If() | ast.For() | ast.Try() | ast.With():
                yield from _out_of_reach([*statement.body, *getattr(statement, "orelse", [])], nested=True)


def _plugin_fixtures(body: list[ast.stmt]) -> set[str]:
    members = (member for s in body for member in (s.body if isinstance(s, ast.ClassDef) else [s]))
    functions = [member for member in members if isinstance(member, ast.FunctionDef)]
    asked = {each.arg for f in functions if _is_test(f) or _is_fixture(f) for each in f.args.args}
    return (asked & _PLUGIN_FIXTURES) - {function.name for function in functions}


def _last_name(node: ast.expr) -> str | None:
    return called_name(node if isinstance(node, ast.Call) else ast.Call(node, [], []))


def _is_fixture(function: ast.FunctionDef) -> bool:
    return "fixture" in map(_last_name, function.decorator_list)


def _is_skipped(definition: ast.FunctionDef | ast.ClassDef) -> bool:
    for mark in definition.decorator_list:
        name = _last_name(mark)
        if name in _NOT_COUNTED or (
            name in _SKIPS_IF and _condition(mark, definition.name) == _SKIPS_IF[name]
        ):
            return True
    return False


def _condition(mark: ast.expr, test: str) -> bool:
    """Return a skip mark's condition, since which tests count is settled before any program runs."""
    match mark.args if isinstance(mark, ast.Call) else []:
        case [ast.Constant(int(value)), *_]:
            return bool(value)
        case [ast.Compare(fact, [ast.Eq() | ast.NotEq() as relation], [ast.Constant(value)]), *_]:
            if known := _PLATFORM.get(ast.unparse(fact)):
                return (known == value) is isinstance(relation, ast.Eq)
    raise BadTestsError(f"whether {test} is skipped cannot be told without running it")


def _is_test(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, ast.FunctionDef)
        and statement.name.startswith("test")
        and not _is_fixture(statement)
    )


def _lineages_of_test_classes(body: list[ast.stmt]) -> dict[ast.ClassDef, list[ast.ClassDef]]:
    """Each with the classes of this file that it inherits from, and itself. The nearest comes last."""
    by_name: dict[str | None, list[ast.ClassDef]] = {}
    lineages = {}
    for cls in body:
        if isinstance(cls, ast.ClassDef):
            inherited = (parent for base in cls.bases[::-1] for parent in by_name.get(_last_name(base), []))
            by_name[cls.name] = lineage = [*dict.fromkeys(inherited), cls]
            bases = {_last_name(base) for member in lineage for base in member.bases}
            has_init = any(isinstance(s, ast.FunctionDef) and s.name == "__init__" for s in cls.body)
            if (cls.name.startswith("Test") and not has_init) or "TestCase" in bases:
                lineages[cls] = lineage
    return lineages


def _is_for_the_runner(statement: ast.stmt) -> bool:
    match statement:
        case ast.FunctionDef(name):
            return _is_fixture(statement) or bool(_RUNNER_HOOK.match(name))
        case ast.Assign([ast.Name("pytestmark")]):
            return True
    return False


def _starts_tests(call: ast.expr, test_names: set[str]) -> bool:
    match call:
        case ast.Call(ast.Attribute(ast.Name("pytest" | "unittest"), "main")):
            return True
    return called_name(call) in test_names


def _function_test(function: ast.FunctionDef, has_hooks: bool) -> Found:
    if has_hooks or function.decorator_list or function.args.args:
        return Found([_counted(function)], needs_pytest=True)
    # pytest takes a hundred times longer to start than such a test takes to run.
    return Found([function, ast.Expr(ast.Call(ast.Name(function.name, ast.Load()), [], []))])


def _method_tests(cls: ast.ClassDef, lineage: list[ast.ClassDef]) -> Iterator[Found]:
    """Yield a class's tests, each in a subclass of what the preamble keeps of the class."""
    if any(map(_is_skipped, lineage)):
        return
    members = (member for holder in lineage for member in holder.body)
    methods = {s.name: s for s in members if isinstance(s, ast.FunctionDef) and _is_test(s)}
    for method in methods.values():
        for function in _cases(method):
            subclass = copy.copy(cls)
            # The name stays the base's, for `super(Name, self)`. Private names mangle alike under this one.
            subclass.name, subclass.bases = f"_{cls.name}", [ast.Name(cls.name, ast.Load())]
            subclass.body = [_assignment("__test__", ast.Constant(True)), _counted(function)]
            yield Found([subclass], needs_pytest=True)


def _counted(function: ast.FunctionDef) -> ast.FunctionDef:
    """Return the test with the decorator by which the harness sees it run to its end.

    The program can reach pytest's own reports.
    """
    function.decorator_list = [*function.decorator_list, ast.Name("__counted__", ast.Load())]
    return function


def _cases(function: ast.FunctionDef) -> Iterator[ast.FunctionDef]:
    """Yield one function for each row of a `parametrize` table."""
    if _is_skipped(function):
        return
    names, rows = _table(function)
    for row in rows:
        case = copy.copy(function)
        if names:
            case.decorator_list, case.args = [], copy.copy(function.args)
            case.args.args = [parameter for parameter in function.args.args if parameter.arg not in names]
        case.body = [*map(_assignment, names, row), *function.body]
        yield case


def _table(function: ast.FunctionDef) -> tuple[list[str], list[list[ast.expr]]]:
    """A table that is written out in place. Any other is left to pytest, and its rows count as one test."""
    match function.decorator_list:
        case [ast.Call(args=[ast.Constant(str(header)), ast.List(items) | ast.Tuple(items)]) as mark] if (
            called_name(mark) == "parametrize"
            and all(keyword.arg == "ids" for keyword in mark.keywords)
            and len([*ast.walk(ast.Module(function.body, []))]) <= _MAX_COPIED_NODES
        ):
            names = header.replace(",", " ").split()
            rows = [_row(item, len(names)) for item in items if not _is_skipped_row(item)]
            is_regular = all(row and len(row) == len(names) for row in rows)
            if is_regular and all(map(str.isidentifier, names)) and names_in(items).isdisjoint(names):
                return names, rows
    return [], [[]]


def _is_skipped_row(item: ast.expr) -> bool:
    keywords = item.keywords if isinstance(item, ast.Call) and called_name(item) == "param" else []
    return any(keyword.arg == "marks" and _last_name(keyword.value) in _NOT_COUNTED for keyword in keywords)


def _row(item: ast.expr, width: int) -> list[ast.expr]:
    if isinstance(item, ast.Call) and called_name(item) == "param":
        cells = item.args if all(keyword.arg == "id" for keyword in item.keywords) else []
    elif width == 1:
        cells = [item]
    else:
        cells = item.elts if isinstance(item, ast.List | ast.Tuple) else []
    return [] if any(isinstance(cell, ast.Starred) for cell in cells) else cells
