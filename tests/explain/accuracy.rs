//! How often the true cause of a seeded fault comes first, and how often noise gets a cause.
//! Run it with `--nocapture` for the table.

use std::collections::BTreeMap;

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::check::{self, Cell, Effect, Image, Mismatch, State};
use tilecosim::data::ByteRun;
use tilecosim::data::record::{Channel, Effects};
use tilecosim::num::{DType, PlantedError, Rounding};
use tilecosim::settings::Settings;

use crate::dut::*;

const FAULTS_PER_TARGET: u32 = 400;
const CORRUPTIONS_PER_TARGET: u32 = 200;

/// Changes the elements of a result, where `None` is one that is not delivered. Gives the start of
/// the true cause's name.
type Damage = fn(&mut [Option<u64>], &Image, &mut Random) -> String;

/// Changes a DUT's arithmetic, and gives the true cause's name.
type SyntaxError = fn(&mut Settings, &mut Random) -> String;

#[derive(Clone, Copy)]
enum Fault {
    Computed(SyntaxError),
    Damaged(Damage),
}

fn twisted(
    settings: &mut Settings,
    planted_error: PlantedError,
    name: impl Into<String>,
) -> String {
    settings.planted_error = planted_error;
    name.into()
}

fn each(values: &mut [Option<u64>], change: impl Fn(u64) -> u64) {
    values.iter_mut().flatten().for_each(|value| *value = change(*value));
}

fn noise(image: &Image, random: &mut Random) -> u64 {
    1 + random.below(u64::MAX >> (64 - image.bits))
}

fn defined(image: &Image) -> Vec<usize> {
    (0..image.cells.len()).filter(|&index| image.cells[index].state == State::Equal).collect()
}

const FAULTS: &[(&str, Fault)] = &[
    (
        "rounding mode",
        Fault::Computed(|settings, random| {
            let mode = random.pick(Rounding::ALL);
            twisted(settings, PlantedError::Rounding(mode), format!("rounding={mode}"))
        }),
    ),
    (
        "saturation",
        Fault::Computed(|settings, random| {
            let (saturate, name) =
                random.pick(&[(false, "saturation=lost"), (true, "saturation=added")]);
            twisted(settings, PlantedError::Saturate(saturate), name)
        }),
    ),
    (
        "double rounding",
        Fault::Computed(|settings, random| {
            let through = random.pick(&[DType::Fp32, DType::Fp16, DType::Bf16]);
            twisted(settings, PlantedError::Through(through), format!("double_rounding={through}"))
        }),
    ),
    (
        "signedness",
        Fault::Computed(|settings, _| twisted(settings, PlantedError::Signedness, "signedness")),
    ),
    (
        "swapped operands",
        Fault::Computed(|settings, _| {
            twisted(settings, PlantedError::SwapOperands, "swapped_operands")
        }),
    ),
    (
        "another value of a setting",
        Fault::Computed(|settings, random| {
            let listed: Vec<_> = settings.list().collect();
            let others = listed.iter().flat_map(|(setting, own)| {
                setting
                    .values
                    .iter()
                    .filter(move |value| *value != own)
                    .map(|value| (setting.name, *value))
            });
            let (name, value) = random.pick(&others.collect::<Vec<_>>());
            settings.set(name, value).unwrap();
            format!("{name}={value}")
        }),
    ),
    (
        "byte order",
        Fault::Damaged(|values, image, _| {
            each(values, |value| {
                if image.bits < 16 { value } else { value.swap_bytes() >> (64 - image.bits) }
            });
            "byte_order".into()
        }),
    ),
    (
        "swapped lanes",
        Fault::Damaged(|values, _, random| {
            let (first, distance) = (random.below(4) as usize, 1 + random.below(4) as usize);
            values
                .chunks_exact_mut(8)
                .filter(|lanes| lanes.iter().all(Option::is_some))
                .for_each(|lanes| lanes.swap(first, first + distance));
            "swapped_lanes".into()
        }),
    ),
    (
        "stuck bit",
        Fault::Damaged(|values, image, random| {
            let (bit, level) = (random.below(image.bits.into()), random.below(2));
            each(values, |value| value & !(1 << bit) | level << bit);
            format!("bit_stuck={bit}")
        }),
    ),
    (
        "flipped bit",
        Fault::Damaged(|values, image, random| {
            let bit = random.below(image.bits.into());
            each(&mut values[random.pick(&defined(image))..][..1], |value| value ^ 1 << bit);
            format!("bit_flipped={bit}")
        }),
    ),
    (
        "one lane in eight",
        Fault::Damaged(|values, image, random| {
            let lane = random.below(8) as usize;
            values
                .iter_mut()
                .skip(lane)
                .step_by(8)
                .flatten()
                .for_each(|value| *value ^= noise(image, random));
            format!("one_lane={lane}/8")
        }),
    ),
    (
        "last row missing",
        Fault::Damaged(|values, image, _| {
            let row = image.position(*defined(image).last().unwrap()).0;
            if row > 0 && image.valid.is_some() {
                values[(row * image.cols) as usize..].fill(None);
            }
            "last_row_missing".into()
        }),
    ),
];

/// The DUT's report of `effects`, with `damage` done to its first tile or its stores.
fn damaged(effects: &Effects, damage: Damage, random: &mut Random) -> Option<(Effects, String)> {
    let right = reported(effects, random);
    let (effect, channel) = match effects.tiles.is_empty() {
        true => (Effect::Store, Channel::Store),
        false => (Effect::Tile, Channel::Tile(0)),
    };
    let image = check::image(effects, &right, effect, 0);
    if image.bits < 8 || defined(&image).is_empty() {
        return None;
    }
    let mut values: Vec<_> =
        image.cells.iter().map(|cell| cell.actual.map(|bits| bits.value)).collect();
    let name = damage(&mut values, &image, random);
    let mut actual = Effects { tiles: Vec::new(), stores: Default::default(), ..right.clone() };
    let size = image.bits as usize / 8;
    let mut bytes: BTreeMap<_, _> = right
        .data()
        .filter(|(on, _)| *on == channel)
        .flat_map(|(_, run)| (run.at..).zip(run.bytes.iter().copied()))
        .collect();
    for (&Cell { at, .. }, value) in image.cells.iter().zip(values) {
        for (at, offset) in (at..).zip(0..size) {
            bytes.remove(&at);
            bytes.extend(value.map(|value| (at, value.to_le_bytes()[offset])));
        }
    }
    for (at, byte) in bytes {
        actual.report_data(channel, ByteRun { at, bytes: &[byte], unknown: &[] }).unwrap();
    }
    right
        .data()
        .filter(|(on, _)| *on != channel)
        .for_each(|(on, run)| actual.report_data(on, run).unwrap());
    Some((actual, name))
}

/// The mismatch and the true cause, unless the fault changes nothing in this program.
fn inject(source: &str, isa: Isa, fault: Fault, random: &mut Random) -> Option<(Mismatch, String)> {
    let mut dut = Settings::new(isa);
    let mut truth = match fault {
        Fault::Computed(slip) => slip(&mut dut, random),
        Fault::Damaged(_) => String::new(),
    };
    let mismatch = first_mismatch(source, &dut, |effects| {
        let moves_data = effects.operation.is_none_or(|it| ["TLOAD", "TSTORE"].contains(&it.name));
        if let (Fault::Damaged(damage), false) = (fault, moves_data)
            && let Some((actual, name)) = damaged(effects, damage, random)
        {
            truth = name;
            return actual;
        }
        reported(effects, random)
    });
    Some((mismatch?, truth))
}

fn programs(isa: Isa) -> Vec<String> {
    (0..300).map(|seed| generated(isa, seed, 1)).collect()
}

#[test]
#[ignore = "a longer sweep"]
fn the_true_cause_comes_first() {
    let mut table = BTreeMap::<_, (u32, u32)>::new();
    for &isa in Isa::ALL {
        let (programs, random) = (programs(isa), &mut Random(isa as u64));
        for turn in 0..FAULTS_PER_TARGET as usize {
            let (class, fault) = FAULTS[turn % FAULTS.len()];
            let (mismatch, truth) = (0..10_000)
                .find_map(|_| {
                    inject(
                        &programs[random.below(programs.len() as u64) as usize],
                        isa,
                        fault,
                        random,
                    )
                })
                .unwrap_or_else(|| panic!("{class} never shows under {isa}"));
            let is_first =
                mismatch.causes.iter().any(|cause| cause.rank == 1 && cause.cause == truth);
            if !is_first {
                println!(
                    "missed {truth} under {isa}: {} => {:?}",
                    mismatch.headline(),
                    mismatch.diagnosis()
                );
            }
            let (right, all) = table.entry(class).or_default();
            (*right, *all) = (*right + u32::from(is_first), *all + 1);
        }
    }
    table.iter().for_each(|(class, (right, all))| println!("| {class} | {right} of {all} |"));
    let (right, all) = table.values().fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    println!("the true cause is first in {right} of {all}");
    assert!(all >= 1000 && right * 100 >= all * 95);
}

#[test]
#[ignore = "a longer sweep"]
fn random_corruption_gets_no_numeric_cause() {
    let corrupt: Damage = |values, image, random| {
        let (defined, most) = (defined(image), random.pick(&[1, 4, 1000]));
        for _ in 0..=random.below(most) {
            let noise = noise(image, random);
            each(&mut values[random.pick(&defined)..][..1], |value| value ^ noise);
        }
        String::new()
    };
    let (mut explained, mut all) = (0, 0);
    for &isa in Isa::ALL {
        let random = &mut Random(10 + isa as u64);
        let programs = programs(isa);
        let found = programs
            .iter()
            .cycle()
            .filter_map(|source| inject(source, isa, Fault::Damaged(corrupt), random));
        for (mismatch, _) in found.take(CORRUPTIONS_PER_TARGET as usize) {
            if mismatch.causes.iter().any(|cause| cause.reproduces) {
                println!("{} => {:?}", mismatch.headline(), mismatch.diagnosis());
                explained += 1;
            }
            all += 1;
        }
    }
    println!("a cause claims to reproduce {explained} of {all} random corruptions");
    assert!(explained * 100 < all);
}
