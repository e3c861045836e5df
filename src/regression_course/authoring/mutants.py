"""Small mistakes made on purpose in a solution: operators, constants, indices and axes."""

import ast
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass

from regression_course.grading.model import MasterCell

FREE_CHOICE = "# free choice"  # on a line whose constants are a matter of taste
_SWAPS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div, ast.Add),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Div,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
}


@dataclass
class Mutant:
    change: str
    code: str


def mutants(cell: MasterCell) -> Iterator[Mutant]:
    """The solution with one change in a line that the student has to write."""
    lines, public = cell.source.split("\n"), set(cell.released.split("\n"))
    try:
        tree = ast.parse(cell.source)
    except SyntaxError:  # magics
        return
    seen = {ast.unparse(tree)}
    for node in list(ast.walk(tree)):
        if not isinstance(node, ast.expr | ast.stmt):
            continue
        line = lines[node.lineno - 1]
        for variant in () if line in public or FREE_CHOICE in line else _variants(node):
            change = f"line {node.lineno}: {ast.unparse(node)} -> {ast.unparse(variant)}"
            code = _unparse_with(tree, node, variant)
            if code not in seen:
                seen.add(code)
                yield Mutant(change, code)


def _unparse_with(tree: ast.AST, node: ast.AST, variant: ast.AST) -> str:
    class Swap(ast.NodeTransformer):
        def visit(self, each: ast.AST) -> ast.AST:
            if each is node:
                return variant
            twin = copy(each)
            vars(twin).update({k: list(v) for k, v in vars(twin).items() if isinstance(v, list)})
            return self.generic_visit(twin)

    return ast.unparse(Swap().visit(tree))


def _with(node: ast.AST, **fields: object) -> ast.AST:
    twin = copy(node)
    vars(twin).update(fields)
    return twin


def _variants(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator):
            yield from (_with(node, op=other()) for other in _SWAPS.get(type(operator), ()))
        case ast.Compare(ops=[comparison]):
            yield from (_with(node, ops=[other()]) for other in _SWAPS.get(type(comparison), ()))
        case ast.UnaryOp(op=ast.USub(), operand=inner) | ast.Attribute(attr="T", value=inner):
            yield inner
        case ast.Constant(value=bool(truth)):
            yield ast.Constant(not truth)
        case ast.Constant(value=int(number) | float(number)):
            yield ast.Constant(number + 1)
            if number == 1:
                yield ast.Constant(0)
        case ast.Subscript(slice=ast.Name() as index):
            yield _with(node, slice=ast.Constant(0))
            yield _with(node, slice=ast.BinOp(index, ast.Sub(), ast.Constant(1)))
        case ast.Call(func=ast.Name(id="range"), args=[end]):
            yield _with(node, args=[ast.Constant(1), end])
        case ast.Call(keywords=keywords) if any(keyword.arg == "axis" for keyword in keywords):
            yield _with(node, keywords=[keyword for keyword in keywords if keyword.arg != "axis"])
