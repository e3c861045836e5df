"""The five assignments, through the real grader. `make prove` adds 200 seeds and all mutants."""

from contextlib import closing

import pytest
from support import ROOT, assignment_of

from regression_course.authoring import thorough
from regression_course.authoring.bank import read_bank
from regression_course.authoring.check import check
from regression_course.grading import code
from regression_course.grading.pool import Pool
from regression_course.nbgrader_ext.course import Course

COURSE = Course.find(ROOT)
pytestmark = pytest.mark.parametrize("name", COURSE.assignments())


def test_fit_to_hand_out(name):
    assert [finding for finding in check(COURSE, name) if finding.faults] == []


def test_the_bank_is_graded_and_named_rightly(name):
    with closing(Pool(assignment_of(COURSE, name))) as pool:
        exercises = read_bank(ROOT, pool.assignment)
        findings = list(thorough.bank_trials(pool, exercises))
        if "lab" in name:
            findings += [
                thorough.mutant_trial(pool, exercises),
                thorough.seed_trial(pool, exercises, 3),
            ]
    assert len(findings) >= 5 and [finding for finding in findings if finding.faults] == []
    for exercise in exercises:
        least = (4, 8) if code.defined(exercise.cell.source) else (2, 4)
        assert len(exercise.right) >= least[0] and len(exercise.wrong) >= least[1], exercise.test
