import unittest

from . import expression_kernels as kernels
from .expressions import ROWS, Expression, evaluate, inputs
from .gpu import Refused
from .ir_types import I32
from .memory import to_bits

SEEDS = range(40)


class Oracle:
    """Writes what the evaluator expects, but for one bit of the seed `spoilt`."""

    def __init__(self, spoilt=None, refused=None):
        self.spoilt, self.refused = spoilt, refused

    def run_module(self, body, launches, level):
        first, last = (int(word) for word in launches[0].origin.split() if word.isdigit())
        if self.refused in range(first, last + 1):
            raise Refused("no")
        return [b"".join(self.column(seed) for seed in range(first, last + 1))]

    def column(self, seed):
        trial = kernels.trial_of(seed)
        type = trial.expression.type
        values = [to_bits(type, data) or 0 for data in evaluate(trial.expression, {})] * 2
        slots = [
            sum(values[row + lane] << (lane * type.bits) for lane in range(trial.lanes))
            for row in range(ROWS)
        ]
        if seed == self.spoilt:
            slots[-1] ^= 1 << (trial.lanes * type.bits - 1)
        return b"".join(slot.to_bytes(8, "little") for slot in slots)


class Expressions(unittest.TestCase):
    def test_the_least_integer_is_its_own_absolute_value(self):
        size = Expression("llvm.abs", I32, (Expression("x", I32),))
        self.assertEqual(evaluate(size, {})[inputs(I32)["x"].index(1 << 31)], 1 << 31)

    def test_one_wrong_bit_in_the_last_lane_is_found(self):
        self.assertEqual(kernels.test_expressions(Oracle(), SEEDS).failures, [])
        trials = {seed: kernels.trial_of(seed) for seed in SEEDS}
        seed = next(s for s, t in trials.items() if t.lanes > 1 and t.expression.type == I32)
        (failure,) = kernels.test_expressions(Oracle(spoilt=seed), SEEDS).failures
        self.assertEqual(failure.seed, seed)
        self.assertIn(f"row {ROWS - 1}, lane 1", failure.message)

    def test_a_refused_kernel_is_bisected(self):
        (failure,) = kernels.test_expressions(Oracle(refused=17), SEEDS).failures
        self.assertEqual((failure.seed, failure.is_refusal), (17, True))
