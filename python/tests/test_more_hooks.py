"""Unit checks, the bench's own instructions, other masters and replays."""

import struct

import numpy as np
import pytest

from tilecosim import Cosim, MismatchError, UsageError, Value, question

INCREMENT = 0x0011_0115  # addi a0, 1, ->a0
LOAD = 0x0001_8119  # lbi [a1, 0], ->a0
A0 = 2


def passes(bench, **options):
    try:
        with Cosim(out=None, **options) as cosim:
            bench(cosim)
    except MismatchError:
        return False
    return True


@pytest.mark.parametrize(("least", "is_right"), [(0, True), (2.0**-14, False)])
def test_the_vectors_catch_a_unit_that_flushes(least, is_right):
    def bench(cosim):
        for asked in cosim.vectors(ops="cvt:FP32:FP16", roundings="RNE", sat=False, count=300):
            value = np.uint32(int(asked.split()[-1], 16)).view(np.float32)
            if not np.isnan(value):
                with np.errstate(all="ignore"):
                    result = np.float16(value if abs(value) >= least else 0 * value)
                cosim.check_lane(asked, result.view(np.uint16))

    assert passes(bench) == is_right


@pytest.mark.parametrize(
    ("answer", "is_right"),
    [((0x4200, 0), True), ((0x4200, 0x10), False), ((Value(0x4200, 1), 0), False)],
)
def test_a_pipelined_unit_answers_each_lane_of_a_tag(answer, is_right):
    def bench(cosim):
        cosim.issue_lane(4, question("add", "FP16", 0x3C00, 0x3C00))
        cosim.issue_lane(4, question("add", "FP16", 0x3C00, "0100000000000000"))
        cosim.answer_lane(4, *answer, lane=1)
        cosim.answer_lane(4, 0x4000, 0)
        cosim.complete(4)

    assert passes(bench) == is_right


def test_x_in_an_operand_is_refused():
    with pytest.raises(UsageError, match="X or Z"):
        question("cvt", "FP16", "x0", to="FP32")


@pytest.mark.parametrize(("error", "is_right"), [(0, True), (1, False)])
def test_a_whole_product(error, is_right):
    a, b = np.arange(6, dtype=np.float16).reshape(2, 3), np.arange(12).reshape(3, 4)

    def bench(cosim):
        cosim.issue_tile(1, "TMATMUL", a, (b, "FP16"))
        cosim.compare_data(1, "tile", 0, (a @ b + error).astype(np.float32))
        cosim.complete(1)

    assert passes(bench) == is_right


@pytest.mark.parametrize(("result", "is_right"), [(21, True), (8, False)])
def test_the_bench_replaces_the_reference_of_an_instruction(result, is_right):
    def bench(cosim):
        cosim.declare_word(INCREMENT, 0xFFFF_FFFF, "TRIPLE", 4)
        cosim.write_reg("a0", 7)
        cosim.step(1, 0, INCREMENT)
        assert cosim.unanswered(1) == (1, "TRIPLE", INCREMENT)
        cosim.expect_reg(1, A0, 3 * cosim.read_reg("a0"))
        cosim.compare_reg(1, A0, result)
        cosim.complete(1)

    assert passes(bench) == is_right


def test_an_adopted_result_is_no_comparison():
    def bench(cosim):
        cosim.declare_word(INCREMENT, 0xFFFF_FFFF, "RANDOM", 4)
        cosim.step(1, 0, INCREMENT)
        cosim.adopt(1)
        cosim.compare_reg(1, A0, 99)
        cosim.complete(1)
        assert cosim.read_reg("a0") == 99

    assert not passes(bench)


@pytest.mark.parametrize(("seen", "is_right"), [(5, True), (6, True), (7, False)])
def test_a_replayed_load_sees_what_memory_held_in_its_flight(seen, is_right):
    def bench(cosim):
        cosim.write_memory(0, struct.pack("B", 5))
        cosim.compare_reg(1, A0, 99)
        cosim.replay(1)
        cosim.issue(1)
        cosim.outside_write(0, struct.pack("B", 6))
        cosim.step(1, 0x100, LOAD)
        cosim.compare_reg(1, A0, seen)
        cosim.complete(1)

    assert passes(bench, other_masters=True) == is_right
