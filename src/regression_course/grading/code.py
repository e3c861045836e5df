"""What a piece of notebook code defines and uses, found without running it."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (*DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SHOWING = ("print", "display", "plt", "ax", "sns")  # calls that leave their arguments alone
_WRAPPER = re.compile(r"\A(\s*)%%(time|capture)\b.*")  # cell magics that run the cell as it is
_MAX_CHARACTERS = 200_000  # longer cells still run; they are just not looked into


@lru_cache(maxsize=4096)
def parse(source: str) -> list[ast.stmt] | None:
    """A cell's statements, magics included, or None if it does not parse."""
    if len(source) > _MAX_CHARACTERS:
        return None
    source = _WRAPPER.sub(r"\1", source)
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            pass
        try:
            return ast.parse(TransformerManager().transform_cell(source)).body
        except Exception:  # IPython's transformer fails in many ways on text that is not code
            return None


def statements(source: str) -> list[ast.stmt]:
    return parse(source) or []


def walk(source: str) -> Iterator[ast.AST]:
    return (node for statement in statements(source) for node in ast.walk(statement))


def own_scope(node: ast.AST) -> Iterator[ast.AST]:
    """The node and all below it, without entering functions, classes or comprehensions."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        if not isinstance(current, _SCOPES):
            pending.extend(ast.iter_child_nodes(current))


def binds(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that these statements assign, define or import."""
    names = set()
    for node in (inner for outer in nodes for inner in own_scope(outer)):
        if isinstance(node, DEFINITIONS):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
    return names


def uses(nodes: Iterable[ast.AST]) -> set[str]:
    """The global names that these statements read, now or when their functions are called."""
    names = set()
    for node in (inner for outer in nodes for inner in own_scope(outer)):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            names.add(node.target.id)
        elif isinstance(node, _SCOPES):
            inside = list(ast.iter_child_nodes(node))
            defaults = [part for part in inside if isinstance(part, ast.arguments)]
            names |= (uses(inside) - local_names(node)) | uses(defaults)
    return names


@lru_cache(maxsize=4096)
def bound(source: str) -> frozenset[str]:
    return frozenset(binds(statements(source)))


@lru_cache(maxsize=4096)
def used(source: str) -> frozenset[str]:
    return frozenset(uses(statements(source)))


@lru_cache(maxsize=4096)
def quoted(source: str) -> frozenset[str]:
    """The names that a cell's strings may mean, as in `check("f")` or `patch("__main__.f")`."""
    texts = (node.value for node in walk(source) if isinstance(node, ast.Constant))
    return frozenset(text.removeprefix("__main__.") for text in texts if isinstance(text, str))


def local_names(scope: ast.AST) -> set[str]:
    parts = list(ast.iter_child_nodes(scope))
    inside = [inner for part in parts for inner in own_scope(part)]
    shared = {name for node in inside if isinstance(node, ast.Global) for name in node.names}
    return (binds(parts) | {node.arg for node in inside if isinstance(node, ast.arg)}) - shared


def is_import(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Try):
        return all(map(is_import, statement.body))
    return isinstance(statement, ast.Import | ast.ImportFrom)


def is_declaration(statement: ast.stmt) -> bool:
    """An import, a function or a class: cheap, and safe to run out of turn."""
    return is_import(statement) or isinstance(statement, DEFINITIONS)


def defined(source: str) -> set[str]:
    """The functions and classes that a cell defines."""
    return {node.name for node in statements(source) if isinstance(node, DEFINITIONS)}


def declarations(source: str) -> str:
    """The cell without anything that computes."""
    return "\n".join(ast.unparse(node) for node in statements(source) if is_declaration(node))


@lru_cache(maxsize=4096)
def imports(source: str) -> str:
    return "\n".join(ast.unparse(node) for node in statements(source) if is_import(node))


def only_declares(source: str) -> bool:
    return all(map(is_declaration, statements(source)))


def producing(source: str, names: Iterable[str]) -> str:
    """The statements of a cell that give these names their values, and those that they need."""
    wanted, kept = set(names), list[ast.stmt]()
    for node in reversed(statements(source)):
        if affects([node]) & wanted:
            kept.insert(0, node)
            wanted |= uses([node])
    return "\n".join(map(ast.unparse, kept))


def behind(names: Iterable[str], pieces: Iterable[list[ast.stmt]]) -> set[str]:
    """These names, and all that their values may depend on through these pieces of code."""
    needed, waiting = set(names), [(affects(piece), piece) for piece in pieces]
    while feeding := [piece for gives, piece in waiting if gives & needed]:
        waiting = [(gives, piece) for gives, piece in waiting if not gives & needed]
        needed = needed.union(*map(uses, feeding))
    return needed


@lru_cache(maxsize=4096)
def substance(source: str) -> str | None:
    """What a cell does, without comments, docstrings and the fillers of an unwritten body."""

    def lines(body: list[ast.stmt]) -> Iterator[str]:
        for node in body:
            if isinstance(node, DEFINITIONS):
                yield from (node.name, *lines(node.body))
            elif not _is_filler(node):
                yield ast.dump(node)

    return None if (body := parse(source)) is None else "\n".join(lines(body))


def _is_filler(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
    return isinstance(node, ast.Raise) and "NotImplementedError" in uses([node])


def root(node: ast.AST) -> set[str]:
    """The name that `name.a[0].b` starts from, if there is one."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


def affects(nodes: list[ast.stmt]) -> set[str]:
    """The names that these statements bind, or whose values they may change."""
    return set().union(*map(_affected, nodes))


@lru_cache(maxsize=4096)
def _affected(statement: ast.stmt) -> frozenset[str]:
    return frozenset(binds([statement]) | changes(statement))


def changes(statement: ast.AST, by_passing: bool = True) -> set[str]:
    """The names whose values a statement may change in place, or by passing them to a function."""
    names: set[str] = set()
    for node in own_scope(statement):
        match node:
            case (
                ast.Attribute(ctx=ast.Store() | ast.Del())
                | ast.Subscript(ctx=ast.Store() | ast.Del())
            ):
                names |= root(node)
            case ast.Expr(ast.Call(function, arguments)) if root(function).isdisjoint(_SHOWING):
                names |= set().union(*map(root, arguments)) if by_passing else set()
                names |= root(function) if isinstance(function, ast.Attribute) else set()
            case ast.Call(ast.Attribute(owner, method)) if method.startswith(("fit", "pop")):
                names |= root(owner)
    return names
