"""The convergence test of 05-normal-equation."""

import numpy as np

from checks.compare import close
from checks.diagnoses import when
from checks.exercise import Exercise
from checks.trial import Case, Trial

FALLING = [9.0, 5.0, 3.0, 2.5, 2.25, 2.2495, 2.2492, 2.2491, 2.24905]
NEVER = "If no step passes the test, return None, after the loop has ended."


def _finds(costs: list[float], *tolerance: float, step: int | None) -> Case:
    return Case(dict(zip(["costs", "tolerance"], [costs, *tolerance], strict=False)), step)


def _passes(trial: Trial, before: float, after: float) -> bool:
    """Does the function let this one step pass, at the usual tolerance?"""
    return close(trial.again(costs=[before, after], tolerance=0.001).got, 1)


def _late_by(trial: Trial, steps: int) -> bool:
    """Is the answer off by `steps`, and still so when the costs level out one step sooner?"""
    sooner = trial.again(costs=trial.inputs["costs"][1:])
    return close(trial.got, trial.expected + steps) and close(sooner.got, trial.got - 1)


STEP_ZERO = when(
    lambda t: close(t.got, 0),
    "step 0 is tested",
    "There is no step 0, and costs[-1] is the last cost. Start your loop at 1.",
)

CONVERGENCE = Exercise(
    "steps_to_converge",
    examples=[
        _finds(FALLING, step=5),
        _finds(FALLING, 0.6, step=3),
        _finds([9.0, 5.0, 3.0, 2.0], step=None),
        _finds([4.0, 3.0, 5.0, 9.0, 20.0], step=None),
        _finds([2.0, 2.0001, 1.0, 0.9999], step=3),
        _finds([7.0, 6.9999, 6.9998], step=1),
        _finds([1.0, 0.0005, 0.0004], step=2),
        _finds([8.0, 6.0, 6.0], step=2),
        _finds([900.0, 899.5, 899.25, 899.2499], step=3),
        _finds([8.0, 7.5, 7.25], 0.5, step=2),
        _finds([5.0], step=None),
    ],
    diagnoses=[
        when(
            lambda t: isinstance(t.got, bool | np.bool_) and t.expected is not None,
            "returns True or False",
            "Return the number of the step that passes the test.",
        ),
        when(
            lambda t: (
                t.expected and any(close(t.got, cost) for cost in t.inputs["costs"]) and t.got % 1
            ),
            "returns a cost",
            "Return the number of the step, not the cost after it.",
        ),
        when(
            lambda t: _late_by(t, -1),
            "one step too early",
            "costs[0] comes before any step. Step k leads from costs[k - 1] to costs[k].",
        ),
        when(
            lambda t: _late_by(t, 1),
            "one step too late",
            "costs[0] comes before any step. Step k leads from costs[k - 1] to costs[k].",
        ),
        when(
            lambda t: (
                t.expected is None
                and t.got is not None
                and t.again(costs=[9.0, 5.0]).got is not None
            ),
            "no None when it never converges",
            NEVER,
        ),
        STEP_ZERO,
        when(
            lambda t: (
                _passes(t, 1.0, 1.0001)
                and not _passes(t, 5.0, 9.0)
                and _passes(t, 9.0, 5.0) == _passes(t, 1.0, 0.9999)
            ),
            "fall has the wrong sign",
            "The fall is the earlier cost minus the later one.",
        ),
        when(
            lambda t: t.inputs["costs"] is FALLING and close(t.got, len(FALLING) - 1),
            "last step, not the first",
            "Return as soon as one step passes the test.",
        ),
        when(
            lambda t: "tolerance" in t.inputs and close(t.got, t.again(tolerance=0.001).got),
            "tolerance is not used",
            "Compare with the argument tolerance, not with a fixed number.",
        ),
        when(
            lambda t: t.got is None and close(t.again(costs=[5.0, 3.0, 0.0001]).got, 2),
            "tests the cost, not its fall",
            "The lowest cost is seldom near 0. Look at the difference between two costs.",
        ),
        when(
            lambda t: (
                t.got is None
                and _passes(t, 1.0, 0.9999)
                and t.again(costs=[2.0, 1.0, 0.9999, 0.9998]).got is None
            ),
            "gives up too soon",
            NEVER,
        ),
        when(
            lambda t: _passes(t, 1.0, 1.0001),
            "a rise counts as converged",
            "A step that raises the cost does not pass. The fall must be 0 or more.",
        ),
        when(
            lambda t: _passes(t, 900.0, 899.5) and not _passes(t, 1.0, 0.5),
            "fall measured as a fraction",
            "Compare the fall itself with the tolerance. Do not divide it by the cost.",
        ),
        when(
            lambda t: t.expected == 1 and close(t.got, 2),
            "first step skipped",
            "Step 1 can pass the test too. It leads from costs[0] to costs[1].",
        ),
        when(
            lambda t: t.got is None and t.again(costs=[*t.inputs["costs"], 0.0]).right,
            "last step skipped",
            "The last step can pass the test too. Let your loop reach the last cost.",
        ),
        when(
            lambda t: t.got is None and t.again(costs=[8.0, 6.0, 5.9999]).right,
            "a fall of 0 does not count",
            "A cost that stays exactly the same has converged. Use >= or <= against 0.",
        ),
        when(
            lambda t: t.again(costs=[8.0, 7.5], tolerance=0.5).got == 1,
            "a fall equal to the tolerance counts",
            "The fall must be less than the tolerance: use <, not <=.",
        ),
    ],
    praise="Descent can now tell when to stop.",
    constant_diagnoses=[STEP_ZERO],
)
