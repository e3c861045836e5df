"""From a student's cells and the instructor's notebook to a notebook fit to run. Pure.

The result has every one of the instructor's cells, once and in order, and the student's own.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

from regression_course.grading import code, matching, mending
from regression_course.grading.matching import is_written, squeezed
from regression_course.grading.model import Master, MasterCell, Role
from regression_course.grading.notebook import Cell, Unusable
from regression_course.grading.steps import Step, bring_forward, lay_out

_RECOGNISED = 0.25  # the share of the released text below which a notebook is in doubt
_PROSE = re.compile(
    r"[^\W\d]{2,}(,? [^\W\d]+){3}|^\s*answer\b", re.IGNORECASE
)  # four words in a row


@dataclass
class Repaired:
    steps: list[Step]
    notes: list[str] = field(default_factory=list)
    doubt: str = ""  # why a person should look at it all the same

    @cached_property
    def answers(self) -> list[str]:
        answers = [(s.cell, s.slot) for s in self.steps if s.slot and s.role is Role.ANSWER]
        return [squeezed(cell.source) for cell, slot in answers if not _hollow(cell, slot)]


def as_released(slot: MasterCell) -> Cell:
    return Cell(slot.kind, slot.released, slot.id, slot.grade_id, slot.attachments)


def repair(cells: list[Cell], master: Master) -> Repaired:
    """Raises Unusable if the cells belong to another assignment."""
    return _Repair(cells, master).result()


def _untouched(cell: Cell, slot: MasterCell) -> bool:
    return squeezed(cell.source) in ("", squeezed(slot.released)) and (
        cell.attachments.keys() <= slot.attachments.keys()
    )


def _hollow(cell: Cell, slot: MasterCell) -> bool:
    """Still the stub, perhaps with a comment added, or from an earlier release."""
    if _untouched(cell, slot):
        return True
    substance = code.substance(cell.source) if slot.kind == "code" else None
    return substance is not None and substance == code.substance(slot.released)


def _adds(cell: Cell, slot: MasterCell) -> str:
    """The lines of text that the instructor's cell does not have."""
    given = set(map(squeezed, slot.released.splitlines()))
    return "\n".join(
        line for line in cell.source.splitlines() if squeezed(line) not in given
    ).strip()


def _binds(cell: Cell) -> frozenset[str]:
    return code.bound(cell.source)


class _Repair:
    def __init__(self, cells: list[Cell], master: Master) -> None:
        self.master, self.notes = master, list[str]()
        self.cells = mending.join_split_cells(cells)
        if len(self.cells) < len(cells):
            self.notes.append("A function that was split over two cells was joined.")
        self.cells = [self._mended(cell) for cell in self.cells]
        self.matches = matching.match(self.cells, master)
        self.names = matching.signatures(master)
        self.chosen: dict[MasterCell, Cell] = {}

    def result(self) -> Repaired:
        doubt = self._check_identity()
        if any(slot.grade_id and not cell.grade_id for cell, slot in self.matches.items()):
            self.notes.append("Cells had lost their grading marks, and were recognised again.")
        self._restore_given_cells()
        self._choose_code_answers()
        self._choose_written_answers()
        steps = lay_out(self.cells, self.master, self.matches, self.chosen)
        elsewhere = self._has_stray_prose(steps)
        for step in steps:
            if step.slot and step.role is Role.ANSWER and _untouched(step.cell, step.slot):
                # A 0 for a written answer is given unseen, so there must be no doubt about it.
                step.unanswered = not (elsewhere and is_written(step.slot))
        for slot in bring_forward(steps, self.master):
            self.notes.append(f"Code that {_name(slot)} needs was moved above its tests.")
        return Repaired(steps, list(dict.fromkeys(self.notes)), doubt)

    def _mended(self, cell: Cell) -> Cell:
        if cell.kind != "code" or (source := mending.mend_code(cell.source)) == cell.source:
            return cell
        self.notes.append("Pasted code was cleaned of curly quotes, odd spaces or the like.")
        return replace(cell, source=source)

    def _from(self, slot: MasterCell) -> list[Cell]:
        return [cell for cell in self.cells if self.matches.get(cell) is slot]

    def _check_identity(self) -> str:
        """Assignments share headers, function names and ids such as "setup"."""
        cells = self.master.cells
        first = next((i for i, slot in enumerate(cells) if slot.role is Role.ANSWER), 0)
        body = cells[max(first - 1, 0) :]
        slots = [slot for slot in body if slot.role is not Role.ANSWER and slot.released.strip()]
        alike = {s for cell, s in self.matches.items() if matching.is_alike(cell, s)}
        familiar = sum(slot in alike for slot in slots) >= _RECOGNISED * len(slots)
        ours = {slot.grade_id for slot in cells}
        ids = {cell.grade_id for cell in self.cells if cell.grade_id}
        bound = set().union(*map(_binds, self.cells))
        answers = list(filter(None, self.names.values()))
        answered = 2 * sum(bool(names & bound) for names in answers) > len(answers)
        foreign = len(ids - ours) > len(ids & ours)
        if familiar and (answered or not foreign):
            return ""
        if foreign or not (ids or answered):
            raise Unusable("is not this assignment's notebook")
        return "little of the released notebook is left in it, so check that it is the right one"

    def _restore_given_cells(self) -> None:
        given = {
            name
            for slot in self.master.cells
            if slot.role is Role.LOCKED and slot.kind == "code"
            for name in code.bound(slot.released)
        }
        for slot in self.master.cells:
            if slot.role is Role.ANSWER:
                continue
            copies = self._from(slot)
            self.chosen[slot] = as_released(slot)
            if not copies and slot.kind == "code" and slot.released.strip():
                self.notes.append(f"The missing cell {_name(slot)} was put back.")
            if len(copies) > 1 and slot.kind == "code":
                self.notes.append(f"The cell {_name(slot)} was there more than once.")
            if slot.role is Role.GIVEN:
                for copy in copies:  # a hint's cell, taken over for code
                    if copy.kind == "code" != slot.kind and _adds(copy, slot) and _binds(copy):
                        del self.matches[copy]
                copies = self._from(slot)
                if copies and copies[0].source.strip():
                    self.chosen[slot] = replace(copies[0], kind=slot.kind)
                for copy in copies[1:]:
                    if not _untouched(copy, slot):
                        del self.matches[copy]
                continue
            for copy in copies:
                if squeezed(copy.source) != squeezed(slot.released):
                    self._rescue(copy, slot, given)

    def _rescue(self, cell: Cell, slot: MasterCell, given: set[str]) -> None:
        """Keep what a student needs from a read-only cell that they changed."""
        note = f"The read-only cell {_name(slot)} differed from the instructor's, which was used."
        if slot.kind == "code" and (added := mending.additions(cell, slot, given)):
            before = slot.role is Role.TEST or code.only_declares(added)
            self.cells.insert(self.cells.index(cell) + (not before), Cell("code", added))
            note += " What was added to it was kept in a cell of its own."
        elif slot.kind != "code" and (added := _adds(cell, slot)):
            self.cells.insert(self.cells.index(cell) + 1, Cell("markdown", added))
        self.notes.append(note)

    def _choose_code_answers(self) -> None:
        slots = list(self.names)
        for slot in slots:
            for cell in self._from(slot):
                if cell.kind != "code" and not _untouched(cell, slot):
                    cell.kind, cell.source = "code", mending.mend_code(cell.source)
                    self.notes.append(f"The answer {_name(slot)} was switched back to code.")
                # A copy of one answer's cell may have been used for another answer.
                homes = [s for s in slots if self.names[s] & code.defined(cell.source)]
                if homes and not self.names[slot] & _binds(cell):
                    self.matches[cell] = homes[0]
                    self.notes.append(f"The answer {_name(homes[0])} was found in another cell.")
        for slot in slots:
            self._choose_code(slot)

    def _choose_code(self, slot: MasterCell) -> None:
        own, names = self._from(slot), self.names[slot]
        edited = [cell for cell in own if not _hollow(cell, slot)]
        fitting = [
            cell for cell in edited if names & _binds(cell) or code.parse(cell.source) is None
        ]
        if not fitting:
            share = {cell: len(names & _binds(cell)) for cell in self._loose(slot)}
            most = max(share.values(), default=0)
            fitting = [cell for cell, count in share.items() if count == most > 0]
            if fitting:
                self.notes.append(f"The answer {_name(slot)} was found in another cell.")
        touched = edited or [cell for cell in own if not _untouched(cell, slot)]
        candidates = fitting or touched or ([] if own else self._in_its_place(slot, "code"))
        if len(own) > 1:
            self.notes.append(f"The answer cell {_name(slot)} was there more than once.")
        if not own and not candidates:
            self.notes.append(f"The answer cell {_name(slot)} is missing.")
        self.chosen[slot] = as_released(slot)
        if candidates:
            # In a kernel, the last definition before the tests is the one that they see.
            in_time = [cell for cell in candidates if not self._follows_tests(cell, slot)]
            self.chosen[slot] = chosen = (in_time or candidates)[-1]
            chosen.kind = "code"
            self.matches[chosen] = slot
            if not in_time:
                self.notes.append(f"The answer {_name(slot)} was moved above its tests.")
            for cell in edited:
                if cell is not chosen and squeezed(cell.source) != squeezed(chosen.source):
                    del self.matches[cell]

    def _loose(self, slot: MasterCell) -> list[Cell]:
        """Cells that could hold this answer: the student's own, and other answers' cells."""
        loose = []
        for cell in self.cells:
            home, merged = self.matches.get(cell), code.defined(cell.source) & self.names[slot]
            if home is None and (cell.kind == "code" or code.defined(cell.source)):
                loose.append(cell)
            elif home in self.names and home is not slot and merged:
                # Two answers merged into one cell. The stub must not overwrite the function.
                loose.append(Cell("code", code.producing(cell.source, merged)))
                self.cells = [*self.cells, loose[-1]]
        return loose

    def _follows_tests(self, cell: Cell, slot: MasterCell) -> bool:
        after = self.master.cells[self.master.cells.index(slot) :]
        test = next((s for s in after if s.role is Role.TEST and s.points), None)
        return test is not None and any(
            self.matches.get(earlier) is test for earlier in self.cells[: self.cells.index(cell)]
        )

    def _in_its_place(self, slot: MasterCell, kind: str | None) -> list[Cell]:
        """Unmatched cells where this one should be, or right beside its untouched original."""
        others = {c: s for c, s in self.matches.items() if s is not slot}
        return [
            cell
            for run, slots in matching.gaps(self.cells, self.master, others)
            if slot in slots
            for cell in self._share(run, slots, slot)
            if cell not in self.matches and cell.source.strip() and kind in (None, cell.kind)
        ]

    def _share(self, run: list[Cell], slots: list[MasterCell], slot: MasterCell) -> list[Cell]:
        """Where several answers were lost side by side, each takes one cell, in order."""
        rivals = [s for s in slots if s.role is Role.ANSWER and s.kind == slot.kind]
        return run if rivals[-1] is slot else [c for c in run if c.kind == slot.kind][:1]

    def _choose_written_answers(self) -> None:
        for slot in filter(is_written, self.master.cells):
            own = self._from(slot)
            parts = [cell for cell in own if not _untouched(cell, slot)]
            if not parts:
                near = self._in_its_place(slot, None)
                prose = [c for c in near if c.kind != "code" or not code.statements(c.source)]
                parts = [cell for cell in prose if not _untouched(cell, slot)]
                self.matches |= dict.fromkeys(prose, slot)
                if parts:
                    self.notes.append(f"The answer {_name(slot)} was found in another cell.")
            texts = list(dict.fromkeys(cell.source for cell in parts))
            if len(texts) > 1:
                self.notes.append(f"The answer {_name(slot)} was in several cells, now joined.")
            pictures = {name: data for cell in parts for name, data in cell.attachments.items()}
            written = Cell(slot.kind, "\n\n".join(texts), attachments=pictures)
            self.chosen[slot] = written if parts else as_released(slot)

    def _has_stray_prose(self, steps: list[Step]) -> bool:
        """Whether the student wrote text outside the cells for it, which may be an answer."""
        doubled = any(len(self._from(slot)) > 1 for slot in filter(is_written, self.master.cells))
        return doubled or any(
            _PROSE.search(step.cell.source) if step.cell.kind == "code" else True
            for step in steps
            if step.slot is None
            or (
                step.role is Role.GIVEN and step.slot.kind != "code" and _adds(step.cell, step.slot)
            )
        )


def _name(slot: MasterCell) -> str:
    return f'"{slot.grade_id or slot.released.strip().partition(chr(10))[0][:40]}"'
