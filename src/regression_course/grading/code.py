"""What a piece of notebook code defines and uses, found without running it."""

import ast
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (*DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_MAX_CHARACTERS = 200_000  # longer cells still run; they are just not looked into


@lru_cache(maxsize=4096)
def parse(source: str) -> list[ast.stmt] | None:
    """A cell's statements, magics included, or None if it does not parse."""
    if len(source) > _MAX_CHARACTERS:
        return None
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
