"""From a student's cells and the instructor's notebook to a notebook fit to run. Pure.

The result has every one of the instructor's cells, once and in order. The student's own
cells stay behind the cell that they followed, unless an earlier answer needs them.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from regression_course.grading import code, matching, mending
from regression_course.grading.matching import is_written, squeezed
from regression_course.grading.model import Master, MasterCell, Role
from regression_course.grading.notebook import Cell, Unusable

_RECOGNISED = 0.25  # the share of the released text below which a notebook is in doubt


@dataclass(eq=False)
class Step:
    cell: Cell
    slot: MasterCell | None = None  # None for a cell that the student added

    @property
    def unanswered(self) -> bool:
        slot = self.slot
        return slot is not None and slot.role is Role.ANSWER and _untouched(self.cell, slot)


@dataclass
class Repaired:
    steps: list[Step]
    notes: list[str] = field(default_factory=list)
    doubt: str = ""  # why a person should look at it all the same

    @property
    def answers(self) -> list[str]:
        steps = [s for s in self.steps if s.slot and s.slot.role is Role.ANSWER]
        return [squeezed(step.cell.source) for step in steps if not step.unanswered]


def as_released(slot: MasterCell) -> Cell:
    return Cell(slot.kind, slot.released, slot.id, slot.grade_id, slot.attachments)


def repair(cells: list[Cell], master: Master) -> Repaired:
    """Raises Unusable if the cells belong to another assignment."""
    return _Repair(cells, master).result()


def _untouched(cell: Cell, slot: MasterCell) -> bool:
    return squeezed(cell.source) in ("", squeezed(slot.released)) and (
        cell.attachments.keys() <= slot.attachments.keys()
    )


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
        steps = self._lay_out()
        self._bring_helpers_forward(steps)
        return Repaired(steps, list(dict.fromkeys(self.notes)), doubt)

    def _mended(self, cell: Cell) -> Cell:
        if cell.kind != "code" or (source := mending.mend_code(cell.source)) == cell.source:
            return cell
        self.notes.append("Curly quotes, odd spaces or tabs in pasted code were replaced.")
        return replace(cell, source=source)

    def _from(self, slot: MasterCell) -> list[Cell]:
        return [cell for cell in self.cells if self.matches.get(cell) is slot]

    def _check_identity(self) -> str:
        """Assignments share function names and ids such as "setup", so their text decides."""
        slots = [s for s in self.master.cells if s.role is not Role.ANSWER and s.released.strip()]
        alike = {s for cell, s in self.matches.items() if matching.is_alike(cell, s)}
        if sum(slot in alike for slot in slots) >= _RECOGNISED * len(slots):
            return ""
        ours = {slot.grade_id for slot in self.master.cells}
        ids = {cell.grade_id for cell in self.cells if cell.grade_id}
        bound = set().union(*map(_binds, self.cells))
        answers = list(filter(None, self.names.values()))
        answered = sum(bool(names & bound) for names in answers)
        if len(ids - ours) > len(ids & ours) or (not ids and 2 * answered <= len(answers)):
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
            before = slot.role is Role.TEST or code.declarations(added) == added
            self.cells.insert(self.cells.index(cell) + (not before), Cell("code", added))
            note += " What was added to it was kept in a cell of its own."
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
        edited = [cell for cell in own if not _untouched(cell, slot)]
        fitting = [
            cell for cell in edited if names & _binds(cell) or code.parse(cell.source) is None
        ]
        if not fitting:
            fitting = [cell for cell in self._loose(slot) if names & _binds(cell)]
            if fitting:
                self.notes.append(f"The answer {_name(slot)} was found in another cell.")
        candidates = fitting or edited or ([] if own else self._in_its_place(slot, "code"))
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
        """Cells that could hold this answer: the student's own, and edited explanations."""
        loose = []
        for cell in self.cells:
            home = self.matches.get(cell)
            if home is None and (cell.kind == "code" or code.defined(cell.source)):
                loose.append(cell)
            elif home and home.role is Role.ANSWER and home is not slot:
                # Two answers merged into one cell, which has to run before either's tests.
                later = self.master.cells.index(home) > self.master.cells.index(slot)
                if later and code.defined(cell.source) & self.names[slot]:
                    loose.append(copy := replace(cell))
                    self.cells = [*self.cells, copy]
                elif code.defined(cell.source) & self.names[slot]:
                    loose.append(copy := Cell("code", code.declarations(cell.source)))
                    self.cells = [*self.cells, copy]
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

    def _lay_out(self) -> list[Step]:
        """An added cell goes before the next cell that is still in order, or after the last."""
        position = {slot: index for index, slot in enumerate(self.master.cells)}
        before: dict[int, list[Cell]] = defaultdict(list)
        reached, waiting = -1, list[Cell]()
        for cell in self.cells:
            if (slot := self.matches.get(cell)) is None:
                waiting += [cell] if cell.source.strip() else []
                continue
            index = position[slot]
            if slot.role is Role.ANSWER and cell is self.chosen[slot]:
                # What led up to an answer, such as the first half of it, stays in front of it.
                drafts = [c for c in waiting if c.grade_id == slot.grade_id or index > reached]
                before[index] += drafts
                waiting = [c for c in waiting if c not in drafts]
            before[reached + 1] += waiting
            reached, waiting = index, []
        before[reached + 1] += waiting
        steps = []
        for index, slot in enumerate(self.master.cells):
            steps += [*map(Step, before[index]), Step(self.chosen[slot], slot)]
        return steps + [*map(Step, before[len(self.master.cells)])]

    def _bring_helpers_forward(self, steps: list[Step]) -> None:
        """Students run cells in any order. What an answer uses must come before its tests."""
        known: set[str] = set()
        index = 0
        while index < len(steps):
            step = steps[index]
            if step.cell.kind == "code" and step.slot and step.slot.role is Role.ANSWER:
                for helper in self._helpers(steps, index, known):
                    steps.remove(helper)
                    steps.insert(index, helper)
                    known |= _binds(helper.cell)
                    index += 1
                    self.notes.append(f"A cell that {_name(step.slot)} needs was moved above it.")
            if step.cell.kind == "code":
                known |= _binds(step.cell)
            index += 1

    def _helpers(self, steps: list[Step], index: int, known: set[str]) -> list[Step]:
        later = [s for s in steps[index + 1 :] if s.cell.kind == "code"]
        in_time = set(known) | _binds(steps[index].cell)
        for step in later:
            if step.slot and step.slot.role is Role.TEST:
                break
            in_time |= _binds(step.cell)
        wanted = code.used(steps[index].cell.source) - in_time
        found: list[Step] = []
        while helper := next((s for s in later if not s.slot and _binds(s.cell) & wanted), None):
            found.append(helper)
            in_time |= _binds(helper.cell)
            wanted = (wanted | code.used(helper.cell.source)) - in_time
        return sorted(found, key=steps.index)


def _name(slot: MasterCell) -> str:
    return f'"{slot.grade_id or slot.released.strip().partition(chr(10))[0][:40]}"'
