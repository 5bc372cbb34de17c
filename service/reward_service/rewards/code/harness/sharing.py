"""Tells from a test's code which processes it needs: its own, or the program's. The program has no say."""

import ast
import re
from collections.abc import Iterator, Sequence, Set

from reward_service.rewards.code.harness.inside.patches import ENVIRONMENT
from reward_service.rewards.code.harness.rewriting import holders_of_results, names_in

_PATCHERS = re.compile(r"(?:(?:unittest\.)?mock\.)?patch(?:\.\w+)?|monkeypatch\.\w+|setattr|delattr")
# These take the object itself, where the others take its name.
_PATCHES_AN_OBJECT = ("object", "dict", "attr", "item")
# Printed output crosses to the test's process, so these can be replaced there.
_CROSSING = frozenset({"sys.stdout", "sys.stderr"})
# A patch of these is repeated in the program's process. The harness and the import system do not call them.
_REPEATED = re.compile(
    r"builtins\.(?:input|print|open)|sys\.(?:stdin|argv|exit)|uuid\.uuid\d"
    r"|os\.(?:environ|getenv|getcwd|listdir|walk|remove|rename|mkdir|makedirs|system)"
    r"|os\.path\.(?:exists|isfile|isdir|getsize|getmtime)"
    r"|(?:random|secrets|time|getpass|platform|glob|shutil|subprocess|socket|smtplib|ftplib|requests)\.\w+"
    r"|urllib\.request\.\w+"
)
_NAME_OF_PROGRAM = re.compile(r"solution\.\w+")
# The program's threads reach a mock only while the test waits for a call, and its coroutines never.
_WAITS = re.compile(r"time\.sleep|(?:threading|asyncio)\.\w+")
# These change or watch a state that each process has for itself.
_PROCESS_STATE = re.compile(
    r"os\.(?:chdir|putenv|environ\.(?:update|pop|setdefault|clear))|contextlib\.chdir|locale\.setlocale"
    r"|importlib\.\w+|runpy\.\w+|inspect\.(?:getsource\w*|signature|getfullargspec)|tracemalloc\.start|pickle\.\w+"
    r"|(?:inspect|asyncio)\.is\w+function"
    r"|decimal\.(?:get|set|local)context|logging\.(?:getLogger|basicConfig)|warnings\.\w+"
    r"|matplotlib\.pyplot\.(?:gca|gcf|get_fignums|fignum_exists)|(?:freezegun|responses|requests_mock)\.\w+"
    r"|pytest\.(?:warns|deprecated_call|MonkeyPatch(?:\.context)?)|self\.assert(?:Logs|NoLogs|Warns\w*)"
)
_STARTS_A_PROCESS = re.compile(
    r"subprocess\.(?:run|call|check_\w+|Popen|getoutput)|os\.(?:system|popen|fork)|multiprocessing\.(?:Process|Pool)"
)
_WATCHING_FIXTURES = frozenset({"caplog", "recwarn"})


def why_shared(nodes: Sequence[ast.AST], imports: dict[str, str], of_program: Set[str]) -> str | None:
    """Return what the code does that a program in another process would not see, if anything.

    `imports` gives the dotted name of each imported name, and `of_program` has the names that the test takes.
    """
    reasons = (why for node in nodes for why in _reasons(node, imports, of_program))
    return (
        next(reasons, None)
        or _why_patches_fail(nodes, imports)
        or _why_output_runs(nodes, imports, of_program)
    )


def process_started_by(nodes: Sequence[ast.AST], imports: dict[str, str]) -> str | None:
    """Return the call by which the code starts a further process, if it has one. No box allows that."""
    harmless = {inner for node in nodes if _cannot_fail(node, imports) for inner in ast.walk(node)}
    calls = (node for node in nodes if isinstance(node, ast.Call) and node not in harmless)
    called = [_dotted(call.func, imports) for call in calls]
    starts = filter(_STARTS_A_PROCESS.fullmatch, called)
    return next((name for name in starts if name not in patched_names(nodes, imports)), None)


def _cannot_fail(node: ast.AST, imports: dict[str, str]) -> bool:
    """Return whether it never runs, or is an `os.system` whose status, its only complaint, goes unread."""
    match node:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()]), orelse=[]):
            return True
        case ast.Expr(ast.Call(function)):
            return _dotted(function, imports) == "os.system"
    return False


def shorten_patch_targets(nodes: Sequence[ast.AST], imports: dict[str, str]) -> None:
    """Make "solution.os.listdir" into "os.listdir": the same function, under a name that both sides have."""
    for node in nodes:
        match node:
            case ast.Call(args=[ast.Constant(str(target)) as first, *_]) if _patched(node, imports) == target:
                if _REPEATED.fullmatch(short := target.removeprefix("solution.")):
                    first.value = short


def patched_names(nodes: Sequence[ast.AST], imports: dict[str, str]) -> tuple[str, ...]:
    """Return the libraries' names that the code patches, and that can be patched in the program to match."""
    return tuple(sorted(filter(_REPEATED.fullmatch, {_patched(node, imports) for node in nodes})))


def _patched(node: ast.AST, imports: dict[str, str]) -> str:
    """Return the dotted name of what the node replaces, or changes in place, if anything."""
    match node:
        case ast.Call(function, [first, *others]) if _PATCHERS.fullmatch(
            patcher := _dotted(function, imports)
        ):
            if patcher.endswith("env"):
                return ENVIRONMENT
            target = _dotted(first, imports)
            if patcher.endswith(("dict", "item")):
                return target if target == ENVIRONMENT else ""
            if isinstance(first, ast.Constant):
                return target if patcher.endswith(("patch", "setattr")) else ""
            is_named = others and isinstance(others[0], ast.Constant) and _root(first) in imports
            if is_named and patcher.endswith(("object", "setattr")):
                return f"{target}.{_dotted(others[0], imports)}"
        case ast.Attribute(ctx=ast.Store()) if _root(node) in imports:
            return _dotted(node, imports)
        case ast.Subscript(ctx=ast.Store() | ast.Del()) if _dotted(node.value, imports) == ENVIRONMENT:
            return ENVIRONMENT
    return ""


def _why_patches_fail(nodes: Sequence[ast.AST], imports: dict[str, str]) -> str | None:
    """Return what the code does that needs more than its patches to be repeated."""
    patches = [name for node in nodes if (name := _patched(node, imports)) and name not in _CROSSING]
    if not patches:
        return None
    for node in nodes:
        if isinstance(node, ast.Call) and _WAITS.fullmatch(name := _dotted(node.func, imports)):
            return f"patches {patches[0]} and uses {name}"
        # A handle does not list its attributes.
        is_spec = isinstance(node, ast.Call) and any("spec" in (word.arg or "") for word in node.keywords)
        if is_spec and _NAME_OF_PROGRAM.fullmatch(name := _patched(node, imports)):
            return f"patches {name} with a spec"
        # Each process has streams of its own, so a mock's record of one would never match.
        if isinstance(node, ast.keyword) and (name := _dotted(node.value, imports)) in _CROSSING:
            return f"patches {patches[0]} and passes {name}"
    if ENVIRONMENT not in patches:
        return None
    # What the program sets there does not come back.
    written = {child for node in nodes if _patched(node, imports) for child in ast.iter_child_nodes(node)}
    reads = (_dotted(node, imports) for node in nodes if not (node in written or _patched(node, imports)))
    return None if {ENVIRONMENT, "os.getenv"}.isdisjoint(reads) else "patches and reads os.environ"


def _why_output_runs(nodes: Sequence[ast.AST], imports: dict[str, str], of_program: Set[str]) -> str | None:
    """Return how the test evaluates the program's output, if it does: that text would run as the test."""
    calls = [node for node in nodes if isinstance(node, ast.Call) and _root(node.func) in ("eval", "exec")]
    if not calls:
        return None
    tainted = holders_of_results(nodes, of_program, imports)
    runs = (_root(call.func) for call in calls if not tainted.isdisjoint(names_in(call.args[:1])))
    return next((f"runs the program's output with {name}" for name in runs), None)


def _reasons(node: ast.AST, imports: dict[str, str], of_program: Set[str]) -> Iterator[str]:
    if (patched := _patched(node, imports)) and (
        _REPEATED.fullmatch(patched) or _NAME_OF_PROGRAM.fullmatch(patched)
    ):
        return
    match node:
        case ast.Call(function, arguments):
            name = _dotted(function, imports)
            if _PROCESS_STATE.fullmatch(name):
                yield f"uses {name}"
            elif _PATCHERS.fullmatch(name) and not _stays_apart(name, arguments, imports, of_program):
                yield f"calls {name}({', '.join(ast.unparse(argument)[:60] for argument in arguments[:2])})"
        case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
            name = _dotted(node if isinstance(node, ast.Attribute) else node.value, imports)
            # A field of one of the program's classes or objects is set through its handle.
            is_inner = name.count(".") > 1 or isinstance(node, ast.Subscript)
            is_field = is_inner and name.startswith("solution.")
            if _root(node) in imports and name not in _CROSSING and not is_field:
                yield f"sets {name}"
        case ast.arg(name) if name in _WATCHING_FIXTURES:
            yield f"uses {name}"
        case ast.AsyncFunctionDef(name):
            # One event loop has to run the coroutines of both.
            yield f"defines async {name}"
        case ast.ClassDef(name, bases):
            for base in bases:
                if _root(base) in of_program or _dotted(base, imports).startswith("solution."):
                    yield f"derives {name} from {ast.unparse(base)}"


def _stays_apart(
    patcher: str, arguments: list[ast.expr], imports: dict[str, str], of_program: Set[str]
) -> bool:
    """Return whether a patch is of printed output, or of an object that the test holds in a variable."""
    names = [_dotted(argument, imports) for argument in arguments[:2]]
    if not _CROSSING.isdisjoint({*names[:1], ".".join(names)}):
        return True
    root = _root(arguments[0]) if arguments and patcher.endswith(_PATCHES_AN_OBJECT) else None
    return root is not None and root not in imports and root not in of_program


def _dotted(node: ast.AST, imports: dict[str, str]) -> str:
    match node:
        case ast.Name(name):
            return imports.get(name, name)
        case ast.Attribute(owner, name):
            return f"{_dotted(owner, imports)}.{name}"
        case ast.Constant(str(text)):
            return text
    return ""


def _root(node: ast.AST) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None
