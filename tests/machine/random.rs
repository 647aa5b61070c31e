//! Seeded words and bundles: nothing panics, and the promises of `Machine` hold.

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::data::record::{Instruction, Reg, Step};
use tilecosim::isa::{self, Field, Form};
use tilecosim::settings::Settings;
use tilecosim::target::{self, Machine};

const VALUES: [u64; 10] = [0, 1, 2, 8, 64, 0x1000, 0xffff, 1 << 31, 1 << 63, u64::MAX];

fn word(form: &Form, random: &mut Random) -> Instruction {
    // Sparse bits keep most fields small, and so legal.
    let bits = (0..random.below(3)).fold(random.bits(), |bits, _| bits & random.bits());
    let mut value = (form.bits | bits & !form.mask) & u64::MAX >> (64 - 8 * form.bytes);
    if form.has(Field::PEMode) && random.below(4) > 0 {
        value = form.set(Field::PEMode, 1, value);
    }
    Instruction::Word { value, bytes: form.bytes as u8 }
}

/// Calls `check` on a machine and its next instruction, which `check` must step.
fn walk(
    seed: u64,
    pick: fn(&Form) -> bool,
    mut check: impl FnMut(&Settings, &mut dyn Machine, &Instruction),
) {
    for isa in [Isa::Pto, Isa::Linx] {
        let revision = isa.revision().unwrap();
        let forms = || isa::forms().iter().filter(|form| form.is_in(revision) && pick(form));
        let all: Vec<_> = forms().collect();
        let commands: Vec<_> = forms().filter(|form| form.handler.contains("Bundle")).collect();
        let random = &mut Random(seed);
        for round in 0..300 {
            let mut settings = Settings::new(isa);
            settings.core.memory_size = random.pick(&[0, 0, 0x1010]);
            settings
                .assign(random.pick(&["taken_boundary=retired", "taken_boundary=skipped"]))
                .unwrap();
            let mut machine = target::machine(&settings);
            if round % 4 == 0 {
                machine.memory_mut().mark_volatile(8..=9);
            }
            for _ in 0..80 {
                let reg = Reg(random.below(38) as u32);
                // Some of these numbers are no register.
                drop(machine.set_reg(reg, random.pick(&VALUES)));
                let instruction = match random.below(16) {
                    0 => Instruction::Word { value: random.bits(), bytes: random.below(10) as u8 },
                    1..6 => word(random.pick(&commands), random),
                    _ => word(random.pick(&all), random),
                };
                check(&settings, &mut *machine, &instruction);
            }
        }
    }
}

fn stepped(machine: &mut dyn Machine, instruction: &Instruction) -> tilecosim::Result<Step> {
    let mut step = Step { detailed: true, ..Step::default() };
    machine.step(instruction, &mut step).map(|()| step)
}

#[test]
fn an_error_changes_nothing_and_a_fork_does_the_same() {
    let (mut errors, mut faults, mut completed) = (0, 0, 0);
    walk(
        1,
        |_| true,
        |_, machine, instruction| {
            let (mut fork, before) = (machine.fork(), (machine.pc(), machine.regs()));
            let (step, again) = (stepped(machine, instruction), stepped(&mut *fork, instruction));
            match (step, again) {
                (Ok(step), Ok(again)) => {
                    assert_eq!((&step.own, &step.block), (&again.own, &again.block));
                    assert_eq!(step.own.next_pc, Some(machine.pc().into()));
                    *if step.own.trap.is_some() { &mut faults } else { &mut completed } += 1;
                }
                (step, again) => {
                    assert_eq!(step.unwrap_err(), again.unwrap_err());
                    assert_eq!(before, (machine.pc(), machine.regs()), "{instruction:x?}");
                    errors += 1;
                }
            }
        },
    );
    assert!(errors > 100 && faults > 1000 && completed > 10_000, "{errors} {faults} {completed}");
}

#[test]
fn the_registers_and_the_pc_rebuild_a_scalar_machine() {
    let is_scalar = |form: &Form| {
        let is_header = form.handler.starts_with("Bind") || form.handler.starts_with("SetBundle");
        let opens_vector_block = form.mnemonic.ends_with("PAR") || form.mnemonic.ends_with("SEQ");
        form.unit.is_none() && !opens_vector_block && !is_header && !form.handler.contains("Load")
    };
    walk(2, is_scalar, |settings, machine, instruction| {
        let mut copy = target::machine(settings);
        copy.set_pc(machine.pc());
        machine.regs().into_iter().for_each(|(reg, value)| copy.set_reg(reg, value).unwrap());
        let cycle = settings.isa.reg_named("CYCLE").unwrap();
        copy.set_reg(cycle, machine.reg(cycle).unwrap()).unwrap();
        *copy.memory_mut() = machine.memory().clone();
        assert_eq!(copy.regs(), machine.regs());
        // A copy has no unknown bits, so it can go on where the original cannot.
        if let Ok(step) = stepped(machine, instruction) {
            assert_eq!(stepped(&mut *copy, instruction).unwrap().own.trap, step.own.trap);
            assert_eq!(
                (copy.pc(), copy.regs()),
                (machine.pc(), machine.regs()),
                "{instruction:x?}"
            );
        }
    });
}

#[test]
fn every_register_is_found_by_its_name() {
    let named = (0..0x2_0000).map(Reg).filter(|&reg| !Isa::Pto.reg_name(reg).starts_with('#'));
    let mut count = 0;
    for reg in named {
        assert_eq!(Isa::Pto.reg_named(&Isa::Pto.reg_name(reg)), Ok(reg));
        count += 1;
    }
    assert!(count > 4 * 24 + 16 * 40);
}
