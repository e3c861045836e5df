"""The small changes that repair.py tries on a copy of a function. Each undoes a common slip."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import Any, NamedTuple

# What each kind of change says about the code that it mends. The likeliest come first.
ADVICE = {
    "* used for @": "* multiplies entry by entry. A matrix product is written with @.",
    "@ used for *": "A matrix product also adds up. Here, multiply entry by entry.",
    "integers where floats are needed": "Turn this into floats first.",
    "wrong axis": "axis=0 gives a result for each column, and axis=1 one for each row.",
    "rows and columns mixed up": "len and .shape[0] count rows, and .shape[1] counts columns.",
    "a line too many": "The function is right without it.",
    "a line is indented too far": "It belongs outside the loop or the `if` that it is in.",
    "a line is outside its loop": "It must run on every turn of the loop.",
    "= and += mixed up": "= replaces a value, and += adds to it.",
    "a result is thrown away": "This makes a new value. Store it, with `name =` in front.",
    "two names swapped": "Each stands where the other belongs.",
    "the wrong way round": "Two things here have changed places. Compare with the task.",
    "brackets in the wrong place": "The steps are right, but Python takes them in another order.",
    "wrong sign": "Compare each plus and minus with the formula.",
    "a range has the wrong ends": "range(a, b) begins at a and stops before b; a is 0 if left out.",
    "out by one": "Python counts from 0, and a range stops before its end.",
    "a step too many": "The task does not ask for this step.",
    "wrong operator": "Compare each of + - * / and ** with the formula.",
    "wrong comparison": "Read the condition aloud. Which way does it point, and is equal enough?",
    "wrong way to add up": "A sum, a mean and a median all differ. Which does the formula have?",
    "deviation and variance mixed up": "The standard deviation is the root of the variance.",
    "largest and smallest mixed up": "Compare with the task.",
    "square, root and abs mixed up": "Which of the three does the formula have here?",
    "arrays joined the wrong way": "np.column_stack sets them side by side; np.array makes rows.",
    "wrong starting array": "Should it hold zeros, ones, or ones along its diagonal?",
    "wrong function": "A related function belongs here. See which one the task names.",
    "wrong kind of deviation": "ddof=1 divides by m - 1, and ddof=0 by m. See the docstring.",
    "wrong variable": "Another of your function's variables belongs here.",
    "wrong entries picked": "Print what this picks out. Rows come first, and both count from 0.",
    "a number is typed in": "Take it from the arguments or their size, so that it fits any data.",
    "wrong number": "Another number belongs here. Compare with the task, and count from 0.",
    "a setting is wrong or missing": "Check the named arguments of this call against the task.",
    "lines in the wrong order": "This line must come after the next one.",
    "rows and columns swapped": "Print its .shape. A transpose, .T, is missing or is one too many.",
    "function not called": "It needs round brackets after its name to do its work.",
    "a whole array for one entry": "Inside the loop, pick out this turn's own entry.",
    "two names for one thing": "= makes no copy, so a change shows under both names. Use .copy().",
    "a square is missing": "This must be squared, with ** 2.",
    "a square root is missing": "Take the square root of this.",
    "not added up": "Add up, or average, the entries of this.",
    "not divided by the count": "This must be divided by the number of examples.",
    "out by a factor of 2": "Compare each 2 with the formula.",
    "one entry too many": "The first entry or column of this does not belong in the result.",
    "only the first entry is wanted": "This holds several things. Print it.",
    "an inverse is missing": "Multiplying by a matrix does not undo it.",
    "flat array and column mixed up": "Print its .shape: (m,) and (m, 1) do not behave alike.",
}
_DROPPING = {"a step too many", "wrong variable", "wrong entries picked", "not added up"}
_DROPPING |= {"one entry too many", "only the first entry is wanted"}

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.MatMult: "@", ast.Pow: "**"}
_SIGNS |= {ast.FloorDiv: "//", ast.BitXor: "^"}
_PAIRS = {"*@": "* used for @", "@*": "@ used for *", "+-": "wrong sign", "-+": "wrong sign"}
_ALIKE = {
    "sum mean median": "wrong way to add up",
    "std var": "deviation and variance mixed up",
    "max min": "largest and smallest mixed up",
    "square abs sqrt": "square, root and abs mixed up",
    "column_stack hstack vstack array concatenate": "arrays joined the wrong way",
    "zeros ones eye": "wrong starting array",
    **dict.fromkeys(["inv pinv", "dot multiply", "percentile quantile"], "wrong function"),
    **dict.fromkeys(["append extend", "range arange"], "wrong function"),
}
# A pattern that the whole of an expression matches, and what it becomes.
_REWRITES = [
    ("wrong axis", r"(.*\b(?:mean|std|var|max|min|ptp|sum)\(.*)\)", r"\1, axis=0)"),
    ("wrong axis", r"(.*\b(?:mean|sum|stack|concatenate|append|insert)\(.*)\)", r"\1, axis=1)"),
    ("wrong axis", r"(.*axis=)1(.*\))", r"\g<1>0\2"),
    ("wrong axis", r"(.*axis=)0(.*\))", r"\g<1>1\2"),
    ("rows and columns mixed up", r"len\((\w+)\)|(\w+)\.shape\[0]", r"\1\2.shape[1]"),
    ("rows and columns mixed up", r"(\w+)\.(shape\[1]|shape|size)", r"len(\1)"),
    ("wrong kind of deviation", r"(.*\b(?:std|var)\(.*)\)", r"\1, ddof=1)"),
    ("wrong kind of deviation", r"(.*ddof=)1(.*)", r"\g<1>0\2"),
    ("a setting is wrong or missing", r"(.*?)(, )?\b\w+=[^=,]+\)", r"\1)"),
    ("a setting is wrong or missing", r"(.*vander\(.*)\)", r"\1, increasing=True)"),
    ("wrong entries picked", r"(.*)\[([^][]+)]", r"\1[:, \2]"),
    ("wrong entries picked", r"(.*)\[:, ([^][]+)]", r"\1[\2]"),
    ("wrong entries picked", r"(.*[ \[])(-?\d|:-1|:\d)]", r"\g<1>1:]"),
    ("a range has the wrong ends", r"(.*range)\(([^,]*)\)", r"\1(1, \2)"),
    ("a range has the wrong ends", r"(.*range)\(\d, (.*)\)", r"\1(\2)"),
    ("a range has the wrong ends", r"(.*range\(.*)\)", r"\1 + 1)"),
    ("a range has the wrong ends", r"(.*range\(.*)\)", r"\1 - 1)"),
    ("wrong comparison", r"not (.*)|~(.*)", r"\1\2"),
    ("wrong comparison", r"(.*) or (.*)", r"\1 and \2"),
    ("wrong comparison", r"(.*) and (.*)", r"\1 or \2"),
    ("wrong sign", r"-(.*)", r"\1"),
    ("rows and columns swapped", r"(.*)\.T", r"\1"),
    ("function not called", r"(.*\.\w+)", r"\1()"),
]
_WRAPS = {
    "rows and columns swapped": ["np.transpose({})"],
    "one entry too many": ["({})[1:]", "({})[:, 1:]"],
    "only the first entry is wanted": ["({})[0]"],
    "two names for one thing": ["({}).copy()"],
    "a square is missing": ["({}) ** 2"],
    "a square root is missing": ["np.sqrt({})"],
    "not added up": ["np.sum({})", "np.mean({})"],
    "not divided by the count": ["({}) / len({first})"],
    "out by a factor of 2": ["({}) / 2", "({}) * 2"],
    "out by one": ["({}) + 1", "({}) - 1"],
    "an inverse is missing": ["np.linalg.inv({})"],
    "flat array and column mixed up": ["np.ravel({})", "np.reshape({}, (-1, 1))"],
    "integers where floats are needed": ["np.asarray({}, float)"],
}
_HOLDS_ITSELF = r"\b(\w+)\.append\(+\1\)"  # numpy would never finish reading such a list


class Edit(NamedTuple):
    name: str
    line: str
    piece: str  # the part of the line that changes
    source: str  # the whole function, after the change

    @property
    def is_harmless(self) -> bool:
        """To drop or move something can bring in a known slip that was never made."""
        if self.piece:
            return self.name not in _DROPPING
        frees = self.name in ("a line too many", "a line is indented too far")
        return frees and self.line.strip().startswith("return")


def edits(source: str) -> list[Edit]:
    """Every small change to a function that ast.unparse has laid out, the likeliest first."""
    function, lines = ast.parse(source).body[0], source.split("\n")
    found = [*_to_expressions(function, lines), *_to_lines(function, lines)]
    found = [edit for edit in found if not re.search(_HOLDS_ITSELF, edit.source)]
    return sorted(found, key=lambda edit: list(ADVICE).index(edit.name))


def _to_expressions(function: Any, lines: list[str]) -> Iterator[Edit]:
    nodes: list[Any] = [node for statement in function.body for node in ast.walk(statement)]
    stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    names = list(dict.fromkeys([argument.arg for argument in function.args.args] + stored))
    counters = [ast.unparse(n.target) for n in nodes if isinstance(n, ast.For | ast.comprehension)]
    called = {n.func for n in nodes if isinstance(n, ast.Call)}
    alike = defaultdict(list)  # a slip is often made in several places
    for node in nodes:
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if not isinstance(node, ast.expr) or not is_read:
            continue
        if re.fullmatch(r"np(\.\w+)*", old := ast.unparse(node)) and node not in called:
            continue
        changes = _other_functions(old) if node in called else _changes(node, names, counters)
        for name, new in changes:
            piece = _less(old, new[1:-1]) if name == "a step too many" else old
            yield Edit(name, lines[node.lineno - 1], piece, _replaced(lines, [(node, new)]))
            if name not in _WRAPS:
                words = [set(re.findall(r"\w+|[^\w ,()]", text)) for text in (old, new)]
                alike[name, frozenset(words[0] ^ words[1]) - {"np", "."}].append((node, new))
    for (name, _), places in alike.items():
        if len(places) > 1:
            first = places[0][0]
            yield Edit(name, lines[first.lineno - 1], ast.unparse(first), _replaced(lines, places))


def _other_functions(old: str) -> Iterator[tuple[str, str]]:
    owner, _, name = old.rpartition(".")
    for group, kind in _ALIKE.items():
        if name in group.split():
            yield from ((kind, f"{owner or 'np'}.{other}") for other in group.split())


def _changes(node: ast.expr, names: list[str], counters: list[str]) -> Iterator[tuple[str, str]]:
    """The name of each change to this expression, and the expression that it gives."""
    old = ast.unparse(node)
    for name, pattern, template in _REWRITES:
        if found := re.fullmatch(pattern, old):
            yield name, found.expand(template).replace("(, ", "(")
    match node:
        case ast.Constant(int() | float() as number):
            others = {0, 1, 2, number - 1, number + 1} - {number}
            yield from (("wrong number", str(other)) for other in sorted(others))
            for size in ("{}", "len({})", "{}.shape[1]") if number not in (0, 1) else ():
                yield from (("a number is typed in", size.format(name)) for name in names)
        case ast.Name():
            yield from (("wrong variable", name) for name in names if name != old)
            yield from (("a whole array for one entry", f"{old}[{i}]") for i in counters)
        case ast.Compare(left, [_], [right]):
            for sign in ("<", "<=", ">", ">=", "==", "!=", "is", "is not"):
                yield "wrong comparison", f"{_held(left)} {sign} {_held(right)}"
        case ast.Compare():
            for found in re.finditer("[<>]=?", old):
                sign = found[0][0] + "=" * (len(found[0]) == 1)
                yield "wrong comparison", old[: found.start()] + sign + old[found.end() :]
        case ast.BinOp(left, operator, right) if type(operator) in _SIGNS:
            yield from _to_arithmetic(left, _SIGNS[type(operator)], right)
        case ast.Subscript(inner) if not old.startswith("np."):
            yield "a step too many", _held(inner)
        case ast.Call(function, given):
            owner = [function.value] if isinstance(function, ast.Attribute) else []
            yield from (("a step too many", _held(inner)) for inner in [*given[:1], *owner])
            if given and isinstance(inner := given[0], ast.BinOp) and type(inner.op) in _SIGNS:
                moved = f"{_SIGNS[type(inner.op)]} {_held(inner.right)}"
                yield "brackets in the wrong place", f"{_held(function)}{_held(inner.left)} {moved}"
    for one, other in combinations(getattr(node, "args", None) or getattr(node, "elts", []), 2):
        yield "the wrong way round", _swapped(old, ast.unparse(one), ast.unparse(other))
    if not isinstance(node, ast.Constant | ast.Slice | ast.Tuple | ast.Compare | ast.BoolOp):
        for name, templates in _WRAPS.items():
            yield from ((name, each.format(old, first=names[0])) for each in templates)


def _to_arithmetic(left: ast.expr, sign: str, right: ast.expr) -> Iterator[tuple[str, str]]:
    a, b, brackets = _held(left), _held(right), "brackets in the wrong place"
    for other in ("+", "-", "*", "/", "**", "@"):
        yield _PAIRS.get(sign + other, "wrong operator"), f"{a} {other} {b}"
    yield "the wrong way round", f"{b} {sign} {a}"
    yield from [("a step too many", a), ("a step too many", b)]
    match left:
        case ast.BinOp(first, inner, second) if type(inner) in _SIGNS:
            yield brackets, f"{_held(first)} {_SIGNS[type(inner)]} ({_held(second)} {sign} {b})"
        case ast.Call(function, [first]):
            yield brackets, f"{_held(function)}({_held(first)} {sign} {b})"
    match right:
        case ast.BinOp(first, inner, second) if type(inner) in _SIGNS:
            yield brackets, f"({a} {sign} {_held(first)}) {_SIGNS[type(inner)]} {_held(second)}"


def _to_lines(function: Any, lines: list[str]) -> Iterator[Edit]:
    def edit(name: str, node: Any, new: list[str], after: int = 0, piece: str = "") -> Edit:
        """The statement's lines give way to `new`: where they were, or `after` another line."""
        kept = [[line] for line in lines]
        kept[node.lineno - 1 : node.end_lineno] = [[] for _ in text(node)]
        kept[(after or node.lineno) - 1] += new
        return Edit(name, lines[node.lineno - 1], piece, "\n".join(sum(kept, [])))

    def text(node: Any, beside: Any = None) -> list[str]:
        own = lines[node.lineno - 1 : node.end_lineno]
        return [" " * (beside or node).col_offset + line[node.col_offset :] for line in own]

    nodes: list[Any] = list(ast.walk(function))
    for block in (node for node in nodes if isinstance(getattr(node, "body", None), list)):
        statements = [*block.body, *getattr(block, "orelse", [])]
        for node in statements:
            line, *rest = text(node)
            yield edit("a line too many", node, [" " * node.col_offset + "pass"])
            for name, pattern, template in _LINE_REWRITES:
                if (new := re.sub(pattern, template, line, count=1)) != line:
                    yield edit(name, node, [new, *rest])
            read = sorted({n.id for n in ast.walk(node) if isinstance(n, ast.Name)} - {"np"})
            for one, other in combinations([] if rest else read, 2):
                start, equals, value = line.rpartition(" = ")
                for new in (
                    _swapped(line, one, other),
                    start + equals + _swapped(value, one, other),
                ):
                    yield edit("two names swapped", node, [new], piece=f"{one}` and `{other}")
            for place in (block.lineno - 1, block.end_lineno) if block is not function else ():
                yield edit("a line is indented too far", node, text(node, block), place)
            for loop in (each for each in statements if isinstance(each, ast.For | ast.While)):
                for place in (loop.lineno, loop.end_lineno or 0) if loop is not node else ():
                    yield edit("a line is outside its loop", node, text(node, loop.body[0]), place)
        for node, following in pairwise(statements):
            yield edit("lines in the wrong order", node, text(node), following.end_lineno)


_LINE_REWRITES = [
    ("= and += mixed up", " = ", " += "),
    ("= and += mixed up", " = ", " -= "),
    ("= and += mixed up", " [-+]= ", " = "),
    ("wrong sign", r" \+= ", " -= "),
    ("wrong sign", " -= ", " += "),
    ("a result is thrown away", r"^( *)((?:np\.\w+\()?(\w+)\b[^=]*)$", r"\1\3 = \2"),
]


def _held(node: ast.expr) -> str:
    return f"({ast.unparse(node)})"


def _less(text: str, kept: str) -> str:
    """The text, with dots in the place of what is kept."""
    whole = re.subn(rf"(?<![\w.]){re.escape(kept)}(?=$|[ ,)])", "…", text, count=1)
    return whole[0] if whole[1] else text.replace(kept, "…", 1)


def _swapped(text: str, one: str, other: str) -> str:
    either = rf"(?<![\w.])({re.escape(one)}|{re.escape(other)})(?!\w)"
    return re.sub(either, lambda found: other if found[0] == one else one, text)


def _replaced(lines: list[str], places: list[tuple[Any, str]]) -> str:
    """The source, with new text for these expressions. Their columns count bytes."""
    changed, limit = [line.encode() for line in lines], (len(lines) + 1, 0)
    for node, new in sorted(places, key=lambda p: (-p[0].lineno, -p[0].col_offset)):
        if (node.lineno, node.end_col_offset) <= limit:  # and not round one that was replaced
            line, limit = changed[node.lineno - 1], (node.lineno, node.col_offset)
            parts = line[: node.col_offset], new.encode(), line[node.end_col_offset :]
            changed[node.lineno - 1] = b"%b(%b)%b" % parts
    return b"\n".join(changed).decode()
