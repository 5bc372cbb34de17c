"""The changes that are made to a test's code before it runs."""

import ast
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, permutations

# What a test may work out an expected value with, beside its own functions.
_REFERENCE_BUILTINS = frozenset({"sorted", "sum", "min", "max", "any", "all", "set", "reversed"})


def called_name(node: ast.AST) -> str | None:
    """Return the last name of what is called: "isclose" for `math.isclose(a, b)`."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return None


def names_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {inner.id for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def holders_of_results(
    nodes: Iterable[ast.AST], of_program: Iterable[str], imports: dict[str, str]
) -> set[str]:
    """Return the program's names, with `check`'s parameter and the variables that are set from them."""
    imported = (name for name in imports if imports[name].startswith("solution"))
    holders = {*of_program, *imported, "candidate"}
    for node in nodes:
        if isinstance(node, ast.Assign) and not holders.isdisjoint(names_in([node.value])):
            holders |= names_in(node.targets)
    return holders


def compared_in(node: ast.AST) -> list[ast.expr]:
    """Return what the node may compare: the sides of a comparison, or a call's first arguments."""
    match node:
        case ast.Compare(left, _, others):
            return [left, *others]
        case ast.Call(_, arguments):
            return arguments[:3]
    return []


def protect_arguments(nodes: Sequence[ast.AST], own_functions: Collection[str]) -> None:
    """In `f(xs) == reference(xs)`, give f a copy: it could empty the list and return the answer for that."""
    references = _REFERENCE_BUILTINS.union(own_functions)
    assigned: dict[str, ast.expr] = {}
    # Where a side is a variable that an earlier statement set to the call.
    apart: list[tuple[ast.Call, ast.Call]] = []
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            assigned[node.targets[0].id] = node.value
        # With the call itself, for `residual(xs, f(xs))`.
        operands = [node, *compared_in(node)]
        sides = [assigned.get(one.id) if isinstance(one, ast.Name) else one for one in operands]
        for tested, reference in permutations([call for call in sides if isinstance(call, ast.Call)], 2):
            is_pair = called_name(reference) in references and called_name(tested) not in references
            if not (is_pair and tested is not node and _same_variables(tested.args, reference.args)):
                continue
            if tested in operands and reference in operands:
                tested.args = [_copied(argument) for argument in tested.args]
            elif reference is not node:
                apart.append((tested, reference))
    if apart:
        _copy_unless_read_elsewhere(apart, nodes)


def _copy_unless_read_elsewhere(pairs: list[tuple[ast.Call, ast.Call]], nodes: Sequence[ast.AST]) -> None:
    """A test that also reads the variable elsewhere may expect a change in place."""
    reads = Counter(
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    )
    reads.subtract(_variable(one) or "" for call in {*chain(*pairs)} for one in call.args)
    # `len(result) == len(xs)` only works out another expected value.
    for calls in map(compared_in, nodes):
        if len(calls) == 2 and called_name(calls[0]) and called_name(calls[0]) == called_name(calls[1]):
            reads.subtract(_variable(one) or "" for call in calls for one in compared_in(call))
    for tested in {tested for tested, _ in pairs}:
        tested.args = [one if reads[_variable(one) or ""] > 0 else _copied(one) for one in tested.args]


def mark_paired_results(nodes: Sequence[ast.AST], of_program: Iterable[str], imports: dict[str, str]) -> None:
    """A loop over `zip(f(), expected)` checks nothing if f returns an empty list."""
    loops = (node.iter for node in nodes if isinstance(node, ast.For | ast.comprehension))
    zips = [call for call in loops if isinstance(call, ast.Call) and ast.unparse(call.func) == "zip"]
    holders = holders_of_results(nodes, of_program, imports) if zips else set()
    # Where the test asserts the result's length, that may rightly be 0.
    fixed = {
        ast.unparse(side)
        for sides in map(_asserted_equal, nodes if zips else ())
        for side, other in permutations(sides, 2)
        if holders.isdisjoint(names_in([other]))
    }
    for call in zips:
        results = [side for side in call.args if not holders.isdisjoint(names_in([side]))]
        is_paired = len(call.args) == 2 and len(results) == 1 and not call.keywords
        if is_paired and f"len({ast.unparse(results[0])})" not in fixed:
            call.func = ast.Name("__paired__", ast.Load())


def _asserted_equal(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Assert(ast.Compare(left, [ast.Eq()], [right])):
            return [left, right]
        case ast.Call(ast.Attribute(attr="assertEqual"), arguments):
            return arguments[:2]
    return []


def mark_checking_blocks(nodes: Iterable[ast.AST]) -> None:
    """In `with f() as x: assert x.n == 1`, f could cause an error before the check, and swallow it."""
    for node in nodes:
        if isinstance(node, ast.With) and any(map(_is_check, ast.walk(node.body[-1]))):
            node.items.append(ast.withitem(ast.Call(ast.Name("__checking__", ast.Load()), [], [])))


def _is_check(node: ast.AST) -> bool:
    """Return whether the node asserts something. `assert False` only says that a line is not reached."""
    if isinstance(node, ast.Assert):
        return not isinstance(node.test, ast.Constant)
    return (called_name(node) or "").startswith("assert")


def _same_variables(arguments: list[ast.expr], others: list[ast.expr]) -> bool:
    names = [_variable(argument) for argument in arguments]
    return any(names) and names == [_variable(other) for other in others[: len(names)]]


def _variable(argument: ast.expr) -> str | None:
    match argument:
        case ast.Name(name) | ast.Starred(ast.Name(name)):
            return name
    return None


def _copied(argument: ast.expr) -> ast.expr:
    if isinstance(argument, ast.Starred):
        return ast.Starred(_copied(argument.value), ast.Load())
    return _through("__copied__", argument) if isinstance(argument, ast.Name) else argument


def vet_results(nodes: Iterable[ast.AST]) -> None:
    """For a test that shares the program's process: refuse a result that equals just anything."""
    for node in nodes:
        if isinstance(node, ast.Compare):
            node.left, *node.comparators = map(_vetted, (node.left, *node.comparators))
        elif isinstance(node, ast.Call) and (called_name(node) or "").startswith("assert"):
            node.args = [_vetted(argument) for argument in node.args]


def _vetted(operand: ast.expr) -> ast.expr:
    is_plain = isinstance(operand, ast.Constant | ast.Starred) or called_name(operand) == "__vetted__"
    return operand if is_plain else _through("__vetted__", operand)


def _through(helper: str, node: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(helper, ast.Load()), [node], [])
