//! Long generated programs, whose results come in beats, in any order, before and after their steps.

use tilecosim::base::random::Random;
use tilecosim::base::text::Hex;
use tilecosim::check::Mismatch;
use tilecosim::formats::trace::Event;
use tilecosim::settings::Settings;
use tilecosim::target::Runner;
use tilecosim::{Cosim, Isa};

use crate::model::{generated, reported, retirements};

/// How many steps a result may be early or late.
const SPREAD: u64 = 40;

/// What a faultless out-of-order DUT reports, and the tag and address of some bytes that are not
/// don't-cares.
fn events(isa: Isa, seed: u64) -> (Vec<Event>, Vec<(u64, u64)>) {
    let mut runner =
        Runner::assemble(&Settings::new(isa), &generated(isa, seed, 150), "gen").unwrap();
    let mut timed: Vec<_> = runner.program.setups().map(|setup| (0, Event::Setup(setup))).collect();
    let (random, mut defined) = (&mut Random(seed), Vec::new());
    for (step, finished) in retirements(&mut runner) {
        let now = SPREAD + step.tag.0;
        timed.push((now, Event::Step(step)));
        for (tag, effects) in finished {
            let actual = reported(&effects, random);
            let values = actual.fields().map(|(field, bits)| Event::value(tag, field, bits));
            // Bytes that are written twice must come in order, so one tag's beats do.
            let beats = actual.data().flat_map(|(channel, run)| {
                run.chunks(64).map(move |run| Event::Data {
                    tag: Hex(tag),
                    channel,
                    data: run.into(),
                })
            });
            let mut time = now - random.below(SPREAD);
            for event in values.chain(beats) {
                time = (time + random.below(2)).min(now + SPREAD);
                timed.push((time, event));
            }
            timed.push((time.max(now) + random.below(SPREAD), Event::Complete { tag: Hex(tag) }));
            let whole = effects.tiles.first().and_then(|tile| tile.runs().next());
            let run = whole
                .or(effects.stores.runs().last())
                .filter(|run| run.unknown.first().is_none_or(|&mask| mask == 0));
            defined.extend(run.map(|run| (tag, run.at)));
        }
    }
    timed.sort_by_key(|(time, _)| *time);
    (timed.into_iter().map(|(_, event)| event).chain([Event::Finish {}]).collect(), defined)
}

fn mismatches(options: &str, events: Vec<Event>) -> Vec<Mismatch> {
    let mut cosim = Cosim::open(&format!("out=none {options}")).unwrap();
    let mut found = Vec::new();
    for event in events {
        if cosim.apply(event).unwrap() == tilecosim::Status::Mismatch {
            found.extend_from_slice(cosim.latest());
        }
    }
    found
}

#[test]
fn a_right_dut_passes_and_one_wrong_bit_is_blamed_on_its_instruction() {
    for (&isa, seed) in Isa::ALL.iter().cycle().zip(0..6) {
        let (right, defined) = events(isa, seed);
        for options in ["", "max_errors=3 coverage=yes", "ulp_exp=2 ulp_log=2"] {
            let options = format!("isa={isa} {options}");
            assert_eq!(mismatches(&options, right.clone()).first().map(Mismatch::to_string), None);

            let (victim, at) = Random(seed + options.len() as u64).pick(&defined);
            let mut wrong = right.clone();
            for event in &mut wrong {
                if let Event::Data { tag, data, .. } = event
                    && tag.0 == victim
                    && let Some(byte) = data.bytes.get_mut(at.wrapping_sub(data.at.0) as usize)
                {
                    *byte ^= 0x10;
                }
            }
            let found = mismatches(&options, wrong);
            assert_eq!(
                (found[0].site.step, found[0].replay.is_some()),
                (Some(victim), true),
                "{}",
                found[0]
            );
        }
    }
}
