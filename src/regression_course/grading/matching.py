"""Work out which of the instructor's cells each of the student's cells came from."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial

from rapidfuzz import fuzz

from regression_course.grading import code
from regression_course.grading.model import Master, MasterCell, Role
from regression_course.grading.notebook import Cell

Matches = dict[Cell, MasterCell]
_ALIKE = 80  # percent


def squeezed(text: str) -> str:
    """Text as it stays when editors trim lines and rewrap."""
    return "".join(text.split())


def is_written(slot: MasterCell) -> bool:
    return slot.role is Role.ANSWER and slot.kind != "code"


@cache
def signatures(master: Master) -> dict[MasterCell, set[str]]:
    """For each code answer, the names that mark a cell as that answer.

    They are the functions that it defines or else the variables that later cells ask for,
    not ones like `i` and `ax`, which any cell may use.
    """
    found, asked = {}, set[str]()
    for slot in reversed(master.cells):
        if slot.role is Role.ANSWER and slot.kind == "code":
            bound = code.binds(n for n in code.statements(slot.source) if not code.is_import(n))
            found[slot] = code.defined(slot.source) or bound & asked or bound
            asked -= bound
        elif slot.kind == "code":
            asked |= set(re.findall(r"\w+", slot.released))
    return dict(reversed(found.items()))


def match(cells: list[Cell], master: Master) -> Matches:
    """By grade id, then cell id, then text. Several cells may come from one."""
    by_grade_id = {slot.grade_id: slot for slot in master.cells if slot.grade_id}
    by_id = {slot.id: slot for slot in master.cells if slot.id}
    by_text = defaultdict(list)
    for slot in master.cells:
        by_text[squeezed(slot.released)].append(slot)
    matches: Matches = {}
    for cell in cells:
        found = by_grade_id.get(cell.grade_id) or by_id.get(cell.id)
        same = by_text.get(text := squeezed(cell.source), [])
        if found or (text and len(same) == 1):
            matches[cell] = found or same[0]
    same_names = partial(_same_names, signatures(master))
    for likeness in (_same_text, same_names, _similar_text, _same_settings):
        _match_in_gaps(cells, master, matches, likeness)
    return matches


def gaps(
    cells: list[Cell], master: Master, matches: Matches
) -> Iterator[tuple[list[Cell], list[MasterCell]]]:
    """Each run of unmatched cells, with the instructor's cells between its neighbours."""
    position = {slot: index for index, slot in enumerate(master.cells)}
    run: list[Cell] = []
    start = 0
    for cell in [*cells, None]:
        if cell is not None and cell not in matches:
            run.append(cell)
            continue
        end = position[matches[cell]] if cell else len(master.cells)
        if run:
            yield run, master.cells[start:end]
        run, start = [], end + 1


def _match_in_gaps(
    cells: list[Cell], master: Master, matches: Matches, likeness: Callable[..., float]
) -> None:
    taken = set(matches.values())
    for run, slots in list(gaps(cells, master, matches)):
        for slot in slots:
            if slot in taken or not run:
                continue
            best = max(run, key=lambda cell: likeness(cell, slot))
            if likeness(best, slot):
                matches[best] = slot
                taken.add(slot)
                run = run[run.index(best) + 1 :]


def _same_text(cell: Cell, slot: MasterCell) -> float:
    # Untouched answers all look alike, so they are left to be matched by position.
    return slot.role is not Role.ANSWER and squeezed(cell.source) == squeezed(slot.released)


def _same_names(names: dict[MasterCell, set[str]], cell: Cell, slot: MasterCell) -> float:
    return slot in names and len(names[slot] & code.bound(cell.source))


def _same_settings(cell: Cell, slot: MasterCell) -> float:
    """An open cell such as `rate = None` keeps its names, however much is typed into it."""
    names = code.bound(slot.released) if slot.role is Role.GIVEN and slot.kind == "code" else None
    return bool(names and cell.kind == "code" and names <= code.bound(cell.source))


def is_alike(cell: Cell, slot: MasterCell) -> bool:
    return bool(_same_text(cell, slot) or _similar_text(cell, slot))


def _similar_text(cell: Cell, slot: MasterCell) -> float:
    if slot.role is Role.ANSWER or cell.kind != slot.kind:
        return 0
    if slot.released.strip() and slot.released.strip() in cell.source:
        return 100
    return fuzz.ratio(cell.source[:5000], slot.released[:5000], score_cutoff=_ALIKE)
