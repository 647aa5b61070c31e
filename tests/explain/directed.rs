//! Directed programs: the same DUT fault must show in them, on the same operands.

use std::collections::BTreeMap;
use std::fs;

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::check::Mismatch;
use tilecosim::data::ByteRun;
use tilecosim::data::record::Effects;
use tilecosim::explain::{Capsule, directed_program};
use tilecosim::settings::Settings;

use crate::dut::*;

/// The first mismatch of a DUT that inverts all that `operation` writes, or its `nth` time.
fn inverting(source: &str, isa: Isa, operation: &str, nth: usize) -> Option<Mismatch> {
    let mut seen = 0;
    first_mismatch(source, &Settings::new(isa), |effects| {
        let mut actual = reported(effects, &mut Random(0));
        seen += usize::from(effects.operation.is_some_and(|it| it.name == operation));
        if seen != nth || effects.operation.is_none_or(|it| it.name != operation) {
            return actual;
        }
        let right = actual.clone();
        (actual.tiles, actual.stores) = (Vec::new(), Effects::default().stores);
        actual.regs.iter_mut().for_each(|write| write.bits.value ^= u64::MAX);
        for (channel, run) in right.data() {
            let bytes: Vec<_> = run.bytes.iter().map(|byte| !byte).collect();
            actual.report_data(channel, ByteRun { bytes: &bytes, ..run }).unwrap();
        }
        actual
    })
}

fn program_of(mismatch: &Mismatch) -> tilecosim::Result<String> {
    let capsule = Capsule::of(mismatch)?.unwrap_or_else(|| panic!("no state in {mismatch}"));
    directed_program(mismatch, &capsule.case(capsule.settings(mismatch)?)?)
}

/// Whether a directed program was made. If so, it must fail as the original did.
fn reproduces(mismatch: &Mismatch) -> bool {
    let Ok(program) = program_of(mismatch) else { return false };
    let name = &mismatch.operation.as_ref().unwrap().name;
    let last = (1..).map_while(|nth| inverting(&program, mismatch.isa, name, nth)).last();
    let expected = |mismatch: &Mismatch| -> Vec<_> {
        let elements = mismatch.differences.iter().flat_map(|finding| &finding.elements);
        elements.map(|element| (element.at, element.expected.clone())).collect()
    };
    let (again, first) =
        (expected(&last.unwrap_or_else(|| panic!("{program}"))), expected(mismatch));
    assert!(again.contains(&first[0]), "{mismatch}\n{program}");
    true
}

#[test]
fn the_command_writes_a_program_with_only_what_is_needed() {
    let (folder, mismatches) = ties_away("", 2);
    let path = folder.path().join("directed.s");
    assert_eq!(replay(fs::read(mismatches).unwrap(), &["--program", path.to_str().unwrap()]).0, 1);
    let program = fs::read_to_string(path).unwrap();
    assert_eq!(program.matches("TLOAD").count(), 1);
    let dut = Settings {
        planted_error: tilecosim::num::PlantedError::Rounding("RNA".parse().unwrap()),
        ..Settings::new(Isa::Linx)
    };
    let mismatch =
        first_mismatch(&program, &dut, |effects| reported(effects, &mut Random(0))).unwrap();
    assert!(mismatch.message.contains("16 of 128 elements differ"), "{mismatch}");
}

#[test]
fn scalar_instructions_get_their_registers_queues_memory_and_address() {
    let before =
        "C.BSTART.STD\nli 0x123456789abc, ->a0\nli 0x5000, ->a1\nli 77, ->s3\nsdi a0, [a1, 8]
        li 3, ->t\nli 4, ->t\nli 5, ->u\nli 0x3eaaaaab, ->a2\n";
    for (name, code, unneeded) in [
        ("ADD", "add t#2, a0, ->a3", "->a1"),
        ("LDI", "ldi [a1, 8], ->t", "->a0"),
        ("ADDTPC", "addtpc 1, ->a3", "->a"),
        (
            "FMUL",
            "C.BSTART.SYS\nli 0x4000000000, ->a4\nssrset a4, 0x20\nC.BSTART.FP\nfmul.fs a2, a2, ->a3",
            "->a1",
        ),
    ] {
        let mismatch = inverting(&format!("{before}{code}"), Isa::Pto, name, 1).unwrap();
        assert!(reproduces(&mismatch), "{:?}", program_of(&mismatch));
        let program = program_of(&mismatch).unwrap();
        let set_up = program.split_once("failing:").unwrap().0.split_once("\n\n").unwrap().1;
        assert!(
            !set_up.contains("->s3") && !set_up.contains(&format!(" 0x5000, {unneeded}")),
            "{program}"
        );
    }
}

#[test]
fn nearly_every_generated_operation_gets_a_program() {
    for &isa in Isa::ALL {
        let (mut made, mut refused) = (0, BTreeMap::<_, u32>::new());
        for seed in 0..150 {
            let source = generated(isa, seed, 1);
            let mut names = Vec::new();
            let faultless = first_mismatch(&source, &Settings::new(isa), |effects| {
                names.extend(effects.operation.filter(|it| it.types.is_some()).map(|it| it.name));
                reported(effects, &mut Random(seed))
            });
            assert_eq!(faultless.map(|mismatch| mismatch.to_string()), None);
            names.sort_unstable();
            names.dedup();
            for name in names {
                match inverting(&source, isa, name, 1).as_ref().map(reproduces) {
                    Some(true) => made += 1,
                    Some(false) => *refused.entry(name).or_default() += 1,
                    None => {}
                }
            }
        }
        println!("{isa}: {made} programs made; refused: {refused:?}");
        assert!(
            made > 100 && refused.values().sum::<u32>() * 20 < made,
            "{isa}: {made}, {refused:?}"
        );
    }
}
