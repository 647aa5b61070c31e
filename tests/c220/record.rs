//! What a step tells the checker: its description, its don't-cares, and reruns with a planted error.

use tilecosim::data::record::Operand;
use tilecosim::num::{DType, PlantedError, Rounding};

use super::*;

#[test]
fn a_conversion_describes_its_operation_grid_operands_and_flags() {
    let bench = &mut Bench::new("", 0x0200_0804_0001_0001);
    bench.fill(0x2104, 4, [0x7fc0_0000]).set("MASK0", 0b10);
    let effects = bench.step("VCONV.f322f16.a [X0], [X1], X3, MASK").own;
    let operation = effects.operation.unwrap();
    assert_eq!((operation.name, operation.types), ("VCONV", Some((DType::Fp32, DType::Fp16))));
    assert_eq!((operation.rounding, operation.saturate), (Some(Rounding::Rna), true));
    let grid = effects.grid.unwrap();
    assert_eq!((grid.base, grid.rows, grid.cols, grid.row_stride), (0x1000, 2, 64, 128));
    let [Operand::Tile { name, tile, lanewise: true }] = &effects.operands[..] else {
        panic!("{:?}", effects.operands)
    };
    assert_eq!((name.as_str(), &tile.bytes[0x104..0x108]), ("[X1]", &[0, 0, 0xc0, 0x7f][..]));
    assert_eq!((effects.flags.unwrap().value, effects.status.unwrap().value), (1 << 14, 1 << 14));
    assert!(effects.status_changed);

    let again = bench.step("VCONV.f322f16.a [X0], [X1], X3, MASK").own;
    assert_eq!((again.flags, again.status_changed), (effects.flags, false));
}

#[test]
fn a_dont_care_spreads_to_its_own_lane_and_to_the_flags_that_it_could_raise() {
    let bench = &mut Bench::new("", TWO_SOURCES);
    bench.set("MASK0", 0b11).0.memory_mut().write(0x2004, &[0], &[1]);
    let effects = bench.step("VADD.f32 [X0], [X1], [X2], X3, MASK").own;
    assert_eq!(effects.stores.runs().next().unwrap().unknown, [0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff]);
    assert_eq!(effects.status.unwrap().unknown & 0xeff8, 1 << 14 | 1 << 6 | 1 << 5);

    bench.step("LD.b64 X4, [X0]");
    let masked = bench.step("AND X5, X4, #0x1000000ff").own.regs[0].bits;
    assert_eq!(masked, Bits { value: 0, unknown: 1 << 32 });
    bench.refuses(
        "VADD.f32 [X4], [X1], [X2], X3, MASK",
        "not modelled: [X4] decides what is accessed",
    );
}

#[test]
fn results_that_no_source_defines_are_dont_cares() {
    let bench = &mut Bench::new("", 0);
    let step = bench.step("DIV.s64 X0, X1, #0");
    assert_eq!(step.own.regs[0].bits.unknown, u64::MAX);
    assert!(step.warning.unwrap().contains("division by zero"));
    let status = Bench::new("", 0).step("DIV.f32 X0, X1, #0").own.status.unwrap();
    assert_eq!((status.value, status.unknown >> 5 & 1), (0, 1));
}

#[test]
fn each_planted_error_changes_the_result_as_it_says() {
    let cases: [(PlantedError, &str, &[u64], u64); 8] = [
        (PlantedError::Rounding(Rounding::Rna), "VCONV.f322s32.r", &[float(2.5)], 3),
        (
            PlantedError::Rounding(Rounding::Rup),
            "VADD.f32",
            &[float(1.0), float(1e-20)],
            0x3f80_0001,
        ),
        (PlantedError::Saturate(false), "VCONV.f322f16", &[float(1e6)], 0x7c00),
        (PlantedError::Saturate(true), "VADD.s16", &[0x7fff, 1], 0x7fff),
        (PlantedError::Through(DType::Fp16), "VCONV.f322s32.r", &[float(2.5001)], 2),
        (PlantedError::Signedness, "VMAX.s16", &[0xffff, 1], 0xffff),
        (PlantedError::Signedness, "VCONV.s82f16", &[0x80], 0x5800),
        (PlantedError::SwapOperands, "VSUB.f32", &[float(1.0), float(3.0)], float(2.0)),
    ];
    for (planted_error, op, inputs, expected) in cases {
        let planted = c220::compute(&Settings { planted_error, ..settings("") }, op, 0, 0, inputs);
        assert_eq!(planted.unwrap().unwrap().0, expected, "{planted_error:?}");
        assert_ne!(out(op, 0, inputs), expected, "{planted_error:?}");
    }
}

#[test]
fn a_fork_reruns_an_instruction_with_every_lane_enabled() {
    let bench = &mut Bench::new("", ONE_SOURCE);
    let mut fork = bench.set("MASK0", 1).set("MASK1", 0).0.fork();
    c220::enable_all_lanes(&mut *fork).unwrap();
    let (line, mut step) = ("VNOT [X0], [X1], X3, MASK", Step::default());
    fork.step(&Instruction::Text(line.into()), &mut step).unwrap();
    assert_eq!((step.own.stores.len(), bench.step(line).own.stores.len()), (256, 2));
    assert_eq!(bench.read(0x1000, 2, 2), [0xffff, 0]);
}
