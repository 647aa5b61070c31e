"""Arrays, against ml_dtypes, NumPy and exact arithmetic."""

from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import tilecosim
from tilecosim import Flags, UsageError

NARROW = [
    np.float16,
    ml_dtypes.bfloat16,
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e5m2,
    ml_dtypes.float6_e3m2fn,
    ml_dtypes.float6_e2m3fn,
    ml_dtypes.float4_e2m1fn,
]
RANDOM = np.random.default_rng(1)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def every_value(dtype):
    codes = np.arange(1 << ml_dtypes.finfo(dtype).bits)
    return codes.astype(f"u{np.dtype(dtype).itemsize}").view(dtype)


def assert_same_bits(actual, expected):
    """A NaN matches any NaN."""
    assert actual.dtype == expected.dtype and actual.shape == expected.shape
    nan = np.isnan(expected.astype(float))
    assert np.array_equal(np.isnan(actual.astype(float)), nan)
    unsigned = f"u{actual.dtype.itemsize}"
    assert np.array_equal(actual[~nan].view(unsigned), expected[~nan].view(unsigned))


@pytest.mark.parametrize("to", [*NARROW, np.float32, np.float64])
@pytest.mark.parametrize("source", [*NARROW, ml_dtypes.float8_e8m0fnu, np.float32])
def test_conversions_equal_ml_dtypes(source, to):
    if source is np.float32:
        halves = every_value(ml_dtypes.bfloat16).view(np.uint16).astype(np.uint32) << 16
        low = [0, 1, 0x0FFF, 0x1000, 0x1001, 0x3000, 0x7FFF, 0x8000, 0x8001, 0xFFFF]
        values = (halves[:, None] | np.array(low, np.uint32)).view(np.float32)
    else:
        values = every_value(source)
    if ml_dtypes.finfo(to).bits < 8:
        # These have no NaN, and no source says what becomes of one.
        values = values[~np.isnan(values.astype(float))]
    expected = values.astype(np.float32).astype(to)
    assert_same_bits(tilecosim.convert(values, to).values, expected)


def test_powers_of_two_become_e8m0():
    scales = every_value(ml_dtypes.float8_e8m0fnu)[:-1]
    assert_same_bits(tilecosim.convert(scales.astype(np.float32), "E8M0").values, scales)


@pytest.mark.parametrize("to", [ml_dtypes.int4, ml_dtypes.uint4, np.int8, np.uint16, np.int64])
def test_floats_become_integers_and_return(to):
    limits = ml_dtypes.iinfo(to)
    values = RANDOM.uniform(max(limits.min, -1000), min(limits.max, 1000), 101).astype(np.float32)
    integers = tilecosim.convert(values, to, rounding="RDN").values
    assert integers.dtype == to and np.array_equal(integers.astype(float), np.floor(values))
    assert np.array_equal(tilecosim.convert(integers, np.float32).values, np.floor(values))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_arithmetic_equals_numpy(dtype):
    a, b = (RANDOM.standard_normal(shape).astype(dtype) for shape in [(7, 33), 33])
    for name, function in [
        ("add", np.add),
        ("sub", np.subtract),
        ("mul", np.multiply),
        ("div", np.divide),
        ("max", np.maximum),
    ]:
        assert_same_bits(tilecosim.compute(name, a, b).values, function(a, b))
    assert_same_bits(tilecosim.compute("sqrt", a).values, np.sqrt(a))
    assert np.array_equal(tilecosim.compute("lt", a, b).values, a < b)


@pytest.mark.parametrize("to", ["FP16", "E4M3", "E2M1X2", "HiF8", "S8"])
def test_each_lanes_flags_add_up_to_the_kernels(to):
    values = (RANDOM.standard_normal(999) * 10.0 ** RANDOM.integers(-9, 9, 999)).astype(np.float32)
    whole, lanes = (tilecosim.convert(values, to, flags_for_each=each) for each in (False, True))
    assert whole.values.tobytes() == lanes.values.tobytes()
    assert whole.flags == np.bitwise_or.reduce(lanes.flags) != 0


def test_flags_are_those_of_ieee_754():
    a, b = np.float32([1, 1, 1, 0, 3e38, 1e-38]), np.float32([2, 3, 0, 0, 0.1, 1e6])
    flags = tilecosim.compute("div", a, b, flags_for_each=True).flags
    expected = [0, Flags.NX, Flags.DZ, Flags.NV, Flags.OF | Flags.NX, Flags.UF | Flags.NX]
    assert flags.tolist() == expected


def test_settings_and_targets_apply():
    value = np.float32([300.0])
    clamping = {"isa": "linx-0.56", "implicit_saturation": "integers"}
    assert tilecosim.convert(value, "S8").values.tolist() == [44]
    assert tilecosim.convert(value, "S8", **clamping).values.tolist() == [127]
    tiny = np.float32([1e-40])
    assert tilecosim.compute("add", tiny, tiny, options="flush_inputs@add=yes").values[0] == 0
    assert tilecosim.compute("max", tiny, tiny, options="flush_inputs@add=yes").values[0] != 0


def test_a_product_rounds_once_for_each_term():
    a, b = (RANDOM.standard_normal(shape).astype(np.float16) for shape in [(5, 40), (40, 3)])
    sums = np.ones((5, 3), np.float32)
    for inner in range(40):
        # The product of two FP16 values is exact in FP32.
        sums += np.outer(a[:, inner].astype(np.float32), b[inner].astype(np.float32))
    result = tilecosim.matmul(a, b, 1)
    assert_same_bits(result.values, sums)
    assert result.flags == Flags.NX


def test_a_product_follows_the_adders_settings():
    # An H100 aligns its terms to the largest, keeps 25 fraction bits of each, and truncates.
    a = np.float16([[1, 2**-12, 2**-12, 2**-12]])
    b = np.float16([[1], [2**-12], [2**-12], [2**-12]])
    exact = 1 + 3 * Fraction(1, 2**24)
    assert Fraction(float(tilecosim.matmul(a, b).values[0, 0])) == 1
    truncated = Fraction(int(exact * 2**23), 2**23)
    assert Fraction(float(tilecosim.matmul(a, b, preset="h100").values[0, 0])) == truncated


@pytest.mark.parametrize(
    "options", ["", "preset=a100", "flush_inputs=yes", "sum_order=pairwise", "isa=linx-0.56"]
)
def test_each_element_of_a_product_is_evals_dot(options):
    a, b = (RANDOM.integers(0, 1 << 16, shape, np.uint16) for shape in [(4, 19), (19, 17)])
    values, flags = tilecosim.matmul(a.view(np.float16), b.view(np.float16), options=options)
    union = 0
    for (row, column), bits in np.ndenumerate(values.view(np.uint32)):
        pairs = " ".join(f"{x:x} {y:x}" for x, y in zip(a[row], b[:, column]))
        answer = tilecosim.evaluate(f"dot FP16 FP32 0 {pairs}", options).split()
        assert int(answer[0], 16) == bits
        union |= int(answer[1], 16)
    assert flags == union


def test_an_integer_product_is_exact():
    a, b = (RANDOM.integers(-128, 128, shape).astype(np.int8) for shape in [(4, 9), (9, 6)])
    assert_same_bits(tilecosim.matmul(a, b).values, a.astype(np.int32) @ b.astype(np.int32))


def test_other_dtypes_orders_and_strides_are_converted_where_that_is_exact():
    values = np.arange(12, dtype=np.float32).reshape(3, 4)
    expected = values.astype(np.float16)
    strided = np.repeat(values, 2, axis=1)[:, ::2]
    for given in [values.astype(">f4"), np.asfortranarray(values), strided]:
        assert_same_bits(tilecosim.convert(given, "fp16").values, expected)
    for given in [values.astype(">f8"), values.astype(np.int64), values.tolist()]:
        assert_same_bits(tilecosim.convert(given, np.float16, type="FP32").values, expected)
    assert tilecosim.convert(np.float32(2), "E2M1X2").values.shape == ()
    assert tilecosim.convert(np.zeros((0, 3), np.float32), "FP16").values.shape == (0, 3)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: tilecosim.convert([1.0, 0.1], "FP16", type="FP32"), r"float64.*FP32.*\[1\].*0.1"),
        (lambda: tilecosim.convert([2**53 + 1], "FP32", type="FP64"), "FP64 cannot hold"),
        (lambda: tilecosim.convert([-1], "FP32", type="U64"), "U64 cannot hold"),
        (lambda: tilecosim.convert([1.0], "FP32", type="HiF8"), "given as its bits"),
        (lambda: tilecosim.convert([16], "FP32", type="HiF4X2"), "which is 16"),
        (
            lambda: tilecosim.convert(np.float32([1, 1.1]), "FP16", type="TF32"),
            "element 1.*padding",
        ),
        (lambda: tilecosim.convert([1j], "FP16"), "complex128"),
        (lambda: tilecosim.convert([1.0], "FP17"), "FP17"),
        (lambda: tilecosim.convert([1.0], "FP16", rounding="up"), "not one of RNE"),
        (lambda: tilecosim.convert([1.0], "FP16", flush=True), "flush"),
        (lambda: tilecosim.convert([1.0], "E8M0"), "E8M0"),
        (lambda: tilecosim.compute("add", [1.0]), "2 operands"),
        (lambda: tilecosim.compute("add", [1.0, 2.0], [1.0] * 3), r"\(2,\) and \(3,\)"),
        (lambda: tilecosim.matmul(np.ones((2, 3), "f2"), np.ones((2, 3), "f2")), r"\(2, 3\)"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(call, words):
    with pytest.raises(UsageError, match=words):
        call()
