"""Works out what each of a problem's assert tests needs: the program's names, libraries, and its process."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reward_service.rewards.code.formats.assert_lists import count_checks_in
from reward_service.rewards.code.harness.rewriting import (
    called_name,
    compared_in,
    mark_checking_blocks,
    mark_paired_results,
    names_in,
    protect_arguments,
    vet_results,
)
from reward_service.rewards.code.harness.sharing import (
    patched_names,
    process_started_by,
    shorten_patch_targets,
    why_shared,
)
from reward_service.rewards.code.problem import AssertTest, BadTestsError, Preamble, Problem

# A test may use these without an import. It gets its own, never the program's idea of them.
_MODULE_ALIASES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "pytest": "pytest"}
_MODULE_OF = {
    **dict.fromkeys(("Counter", "OrderedDict", "defaultdict", "deque", "namedtuple"), "collections"),
    **dict.fromkeys(("isclose", "fabs", "pi", "inf", "nan"), "math"),
    "Decimal": "decimal",
}
_TAKEN_FOR_GRANTED = frozenset({*_MODULE_OF, *vars(builtins)})
# Loaded before the test, so that the harness can wrap their functions. Each with a name that gives it away.
_WRAPPED_MODULES = {"numpy": "numpy", "numpy.random": "seed", "numpy.testing": "testing"}
# These only switch on work that most tests do not need, so a false hit costs a little time and nothing else.
_ABOUT_FILES = re.compile(r"\bos\b|open|te?mp|path|file|dir|shutil|csv|sqlite|save|load|read|write", re.I)
_ABOUT_OUTPUT = re.compile(r"stdout|stderr|capsys|capfd")
_RUN_FOR_EVERY_TEST = re.compile(r"setup|teardown|pytest", re.IGNORECASE)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Found(NamedTuple):
    """One test's own code."""

    code: list[ast.stmt]
    needs_pytest: bool = False


class _Scope:
    """The names in some code."""

    def __init__(self, code: Sequence[ast.stmt]) -> None:
        self.nodes = list(_nodes(code))
        self.used: set[str] = set()
        self.bound: set[str] = set()
        self.functions: set[str] = set()
        # Those followed by a dot.
        self.owners: set[str] = set()
        # Every name, attribute, module and patched name.
        self.words: set[str] = set()
        self.imports: dict[str, str] = {}
        for node in self.nodes:
            self._note(node)
        self.words.update(self.used, self.bound, *(path.split(".") for path in self.imports.values()))
        self.modules = _required_modules(code, self.nodes)

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Name(name, ast.Load()):
                if not name.startswith("__"):
                    self.used.add(name)
            case ast.Name(name) | ast.arg(name) | ast.ClassDef(name) | ast.ExceptHandler(name=str(name)):
                self.bound.add(name)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                self.bound.add(name)
                self.functions.add(name)
            case ast.Attribute(owner, name):
                self.words.add(name)
                if isinstance(owner, ast.Name):
                    self.owners.add(owner.id)
            case ast.Call(args=[ast.Constant("sys.stdout" | "sys.stderr" as target), *_]):
                self.words.add(str(target))
            case ast.Import(aliases):
                for alias in aliases:
                    top = alias.name.partition(".")[0]
                    self.imports[alias.asname or top] = alias.name if alias.asname else top
                    self.words.update(alias.name.split("."))
                self.bound.update(self.imports)
            case ast.ImportFrom(module, aliases):
                self.imports |= {alias.asname or alias.name: f"{module}.{alias.name}" for alias in aliases}
                self.bound.update(self.imports)


def _nodes(code: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """Yield the nodes in the order of the source, but for constants, of which a table has thousands."""
    waiting: list[ast.AST] = list(code[::-1])
    while waiting:
        yield (node := waiting.pop())
        children = node.elts if type(node) is ast.List else ast.iter_child_nodes(node)
        waiting += [child for child in children if type(child) not in (ast.Constant, ast.Load)][::-1]


def _required_modules(code: Sequence[ast.stmt], nodes: list[ast.AST]) -> set[str]:
    """Return the imported packages, but for those under `try` or `if`: the code may do without them."""
    modules: set[str] = set()
    inner = (node for statement in code if isinstance(statement, ast.FunctionDef) for node in statement.body)
    for node in (*code, *inner, *(node for node in nodes if type(node) is ast.Call)):
        match node:
            case ast.Import(aliases):
                modules.update(alias.name for alias in aliases)
            case ast.ImportFrom(str(module), level=0):
                modules.add(module)
            case ast.Call(ast.Attribute(attr="importorskip"), [ast.Constant(str(module)), *_]):
                modules.add(module)
    return {module.partition(".")[0] for module in modules} - {"solution"}


def assemble_tests(
    column: str,
    preamble: list[ast.stmt],
    found: Sequence[Found],
    *,
    prompt: tuple[str, list[ast.stmt]],
    entry_names: frozenset[str] = frozenset(),
    shares_setup: bool = False,
) -> Problem:
    """Return the problem whose tests each run after the prompt, as source and as parsed, and the preamble."""
    prompt_source, prompt_code = prompt
    futures = [statement for statement in (*prompt_code, *preamble) if _is_future(statement)]
    helpers, preamble = ([s for s in code if s not in futures] for code in (prompt_code, preamble))
    common = _Common(helpers, preamble, entry_names)
    scopes = [_Scope(code) for code, _ in found]
    assumed = _assumed_imports([common.scope, *scopes], common.bound | entry_names)
    given = _given(common.scope, scopes) if shares_setup and preamble else ()
    tests = [common.test(one, scope, assumed) for one, scope in zip(found, scopes, strict=True)]
    protect_arguments(common.scope.nodes, common.functions)
    mark_checking_blocks(common.scope.nodes)

    modules = common.scope.modules.union(*(scope.modules for scope in scopes))
    modules |= {path.partition(".")[0] for path in assumed.values()}
    modules |= {"pytest"} if any(test.needs_pytest for test in tests) else set()
    modules |= {name.partition(".")[0] for test in tests for name in test.patched} - {"builtins"}
    words = common.scope.words.union(*(scope.words for scope in scopes), modules)
    # The sandbox seeds it for a program that it knows to need it.
    modules |= words & {"random"}
    imports = [f"import {path} as {name}" for name, path in sorted(assumed.items())]
    used = common.scope.used.union(*(scope.used for scope in scopes))
    imports += [f"from {_MODULE_OF[name]} import {name}" for name in sorted(used & _MODULE_OF.keys())]
    classes = (s.name for s in helpers if isinstance(s, ast.ClassDef) and s.name not in entry_names)
    wrapped = (name for name, sign in _WRAPPED_MODULES.items() if {"numpy", sign} <= words)
    for_all = Preamble(
        source=_source(preamble),
        helpers="\n".join([_source(futures), *imports, _source(helpers)]),
        prompt=prompt_source,
        modules=frozenset(modules),
        wrapped_modules=(*wrapped, *(["random"] if "seed" in words else [])),
        shared_classes=tuple(classes),
        given=given,
    )
    return Problem(column, tests, "python", for_all)


def _given(setup: _Scope, tests: list[_Scope]) -> tuple[str, ...]:
    """Return the set-up's names that the program may use too: not those that may hold an expected value."""
    expected: list[ast.expr] = []
    for node in (node for scope in (setup, *tests) for node in scope.nodes):
        if isinstance(node, ast.For | ast.comprehension):
            expected.append(node.iter)
        sides = compared_in(node)
        expected += [
            side for side in sides if any(_has_result(one, setup) for one in sides if one is not side)
        ]
    classes = {node.name for node in setup.nodes if isinstance(node, ast.ClassDef)}
    return tuple(sorted(setup.bound - (names_in(expected) - classes - setup.imports.keys())))


def _has_result(side: ast.expr, setup: _Scope) -> bool:
    """Return whether the expression may hold a result of the program's."""
    if isinstance(side, ast.Name):
        return side.id not in setup.bound
    calls = filter(None, map(called_name, _nodes([side])))
    return any(name not in setup.bound and name not in _TAKEN_FOR_GRANTED for name in calls)


def _source(code: list[ast.stmt]) -> str:
    return ast.unparse(ast.Module(code, []))


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _assumed_imports(scopes: list[_Scope], bound: set[str]) -> dict[str, str]:
    names = {name for scope in scopes for name in scope.owners - scope.bound - bound}
    modules = names & (sys.stdlib_module_names | _MODULE_ALIASES.keys())
    return {name: _MODULE_ALIASES.get(name, name) for name in modules}


class _Common:
    """What comes before each test of a problem."""

    def __init__(
        self, helpers: list[ast.stmt], preamble: list[ast.stmt], entry_names: frozenset[str]
    ) -> None:
        self.scope, of_prompt = _Scope(preamble), _Scope(helpers)
        self.bound = self.scope.bound | of_prompt.bound
        self.functions = (self.scope.functions | of_prompt.functions) - entry_names
        self._imports = of_prompt.imports | self.scope.imports
        self._entry_names = entry_names
        self._always = _Scope([statement for statement in preamble if not _runs_only_if_named(statement)])
        self._by_name = {s.name: _Scope([s]) for s in preamble if isinstance(s, _DEFINITIONS)}

    def test(self, found: Found, own: _Scope, assumed: dict[str, str]) -> AssertTest:
        reached = self._reached(own)
        used = {name for scope in reached for name in scope.used}
        free = used - self.bound - own.bound - assumed.keys()
        imports = assumed | self._imports | own.imports
        subjects = self._entry_names or _subjects(own, free, imports)
        of_program = (free - _TAKEN_FOR_GRANTED) | subjects
        nodes = [node for scope in reached for node in scope.nodes]
        words = " ".join({word for scope in reached for word in scope.words})
        checks = count_checks_in(nodes, has_table="parametrize" in words)
        shorten_patch_targets(nodes, imports)
        if call := process_started_by(nodes, imports):
            raise BadTestsError(f"a test starts a process with {call}, which the sandbox does not allow")
        if reason := why_shared(nodes, imports, of_program):
            vet_results(own.nodes if "ANY" not in words else [])
        mark_paired_results(own.nodes, of_program, imports)
        protect_arguments(own.nodes, (self.functions | own.functions) - subjects)
        mark_checking_blocks(own.nodes)
        return AssertTest(
            source=_source(found.code),
            # With names that it binds, since it may do so only in one of its functions.
            names=tuple(sorted((used - _TAKEN_FOR_GRANTED - imports.keys()) | subjects)),
            subjects=tuple(sorted(subjects)),
            needs_pytest=found.needs_pytest,
            shared_process=reason,
            patched=patched_names(nodes, imports),
            checks=checks,
            uses_files=bool(_ABOUT_FILES.search(words)),
            reads_output=bool(_ABOUT_OUTPUT.search(words)),
            expected_errors=tuple(name for name in ("RecursionError", "StopIteration") if name in used),
        )

    def _reached(self, own: _Scope) -> list[_Scope]:
        """Return the test's code, and that of the preamble which it runs."""
        reached, unreached = [own, self._always], dict(self._by_name)
        for scope in reached:
            # A parameter may name a fixture.
            reached += [unreached.pop(name) for name in sorted(unreached.keys() & (scope.used | scope.bound))]
        return reached


def _runs_only_if_named(statement: ast.stmt) -> bool:
    if not isinstance(statement, _DEFINITIONS):
        return False
    is_fixture = any("fixture" in ast.unparse(mark) for mark in statement.decorator_list)
    is_automatic = is_fixture and any(isinstance(mark, ast.Call) for mark in statement.decorator_list)
    return not (is_automatic or _RUN_FOR_EVERY_TEST.match(statement.name))


def _subjects(own: _Scope, free: set[str], imports: dict[str, str]) -> frozenset[str]:
    """Return the name that is tested, where the row does not say: the first innermost call of an unknown.

    It is the program's even if the test has one too. A builtin's name is so only if no other can be meant.
    """
    candidates = free - _TAKEN_FOR_GRANTED
    if not candidates and all(path.partition(".")[0] != "solution" for path in imports.values()):
        candidates = free
    checks = [node for node in own.nodes if isinstance(node, ast.Assert | ast.Expr)]
    assignments = [node for node in own.nodes if isinstance(node, ast.Assign)]
    in_helpers = {node for helper in own.nodes if _is_helper(helper) for node in _nodes([helper])}
    for check in sorted([*checks, *assignments], key=in_helpers.__contains__):
        for call in _calls_of(candidates, [check]):
            if not any(_calls_of(candidates, [*call.args, *call.keywords])):
                return frozenset({ast.unparse(call.func)})
    return frozenset()


def _is_helper(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef) and not node.name.startswith(("test", "check"))


def _calls_of(names: set[str], code: Sequence[ast.AST]) -> Iterator[ast.Call]:
    for node in _nodes(code):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names:
            yield node
