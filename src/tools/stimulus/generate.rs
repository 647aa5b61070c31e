//! Deals cases to a target's writer, and proves the program on the model.

use super::draft::Draft;
use super::{Case, Limits, cases, tiles, vector};
use tilecosim::program::{Segment, TEXT_ORIGIN};
use tilecosim::settings::Settings;
use tilecosim::target::{End, Runner};
use tilecosim::{Error, Result};

const MAX_COUNT: u64 = 10_000;
/// The shapes to try for a case before it counts as too large.
const TRIES: usize = 16;

/// What to generate.
#[derive(Clone, Debug)]
pub struct Request {
    pub seed: u64,
    /// The operations under test. Those that move their data are not counted.
    pub count: u64,
    pub limits: Limits,
    /// The largest tile that the DUT has.
    pub tile_bytes: Option<u64>,
    /// The address of the first instruction.
    pub origin: Option<u64>,
    /// Uniformly random bits in place of aimed operands.
    pub uniform: bool,
}

impl Default for Request {
    fn default() -> Self {
        let limits = Limits::default();
        Self { seed: 1, count: 100, limits, tile_bytes: None, origin: None, uniform: false }
    }
}

/// A generated program.
#[derive(Clone, Debug)]
pub struct Stimulus {
    /// The assembly text, less its data.
    pub code: String,
    pub data: Segment,
    /// The assembly text of the data.
    pub(super) data_text: String,
}

impl Stimulus {
    /// The whole program as assembly text.
    pub fn text(&self) -> String {
        [&*self.code, &self.data_text].join("\n")
    }
}

/// Why a case cannot be written within the limits.
pub type Obstacle = String;

/// What writes the instructions of one target.
pub trait Writer {
    fn draft(&mut self) -> &mut Draft;
    /// Writes the instructions that feed, run and drain `case`. After an obstacle the program is
    /// still legal.
    fn write(&mut self, case: &Case) -> Result<(), Obstacle>;
    fn finish(self: Box<Self>) -> Result<Stimulus>;
}

/// Deals each of its cards once before any comes again.
struct Deck<T> {
    cards: Vec<T>,
    dealt: usize,
}

impl<T> Deck<T> {
    fn new(cards: impl IntoIterator<Item = T>) -> Self {
        Self { cards: cards.into_iter().collect(), dealt: 0 }
    }

    /// The next card. There must be one.
    fn deal(&mut self, draft: &mut Draft) -> &mut T {
        let place = self.dealt % self.cards.len();
        let pick = place + draft.below((self.cards.len() - place) as u32) as usize;
        self.cards.swap(place, pick);
        self.dealt = place + 1;
        &mut self.cards[place]
    }

    /// Throws away the card that was just dealt, and tells whether any is left.
    fn discard(&mut self) -> bool {
        self.dealt -= 1;
        self.cards.swap_remove(self.dealt);
        !self.cards.is_empty()
    }
}

/// A program of `request.count` cases within its limits. Operations take turns, and so do the
/// cases of each.
pub fn generate(settings: &Settings, request: &Request) -> Result<Stimulus> {
    if !(1..=MAX_COUNT).contains(&request.count) {
        let count = request.count;
        return Err(Error::limit(format_args!("--count is {count}, and must be 1 to {MAX_COUNT}")));
    }
    let cases = cases(settings, &request.limits)?;
    let mut writer = writer(settings, request, &cases)?;
    let mut operations =
        Deck::new(cases.chunk_by(|a, b| a.operation == b.operation).map(Deck::new));
    for _ in 0..request.count {
        let mut deck = operations.deal(writer.draft());
        loop {
            let case = *deck.deal(writer.draft());
            let Err(obstacle) = write(&mut *writer, case) else { break };
            if deck.discard() {
                continue;
            }
            // An operation that the user named may not go missing in silence.
            if !request.limits.ops.is_empty() || !operations.discard() {
                return Err(Error::usage(obstacle).at(&case.operation));
            }
            deck = operations.deal(writer.draft());
        }
    }
    proved(writer.finish()?, settings)
}

/// A program of these cases in this order. The operations that feed them come from `allowed`.
#[allow(dead_code, reason = "only the tests of each case use it")]
pub fn generate_cases(
    settings: &Settings,
    request: &Request,
    allowed: &[Case],
    cases: &[Case],
) -> Result<Stimulus> {
    let mut writer = writer(settings, request, allowed)?;
    for case in cases {
        write(&mut *writer, case).map_err(|obstacle| Error::usage(obstacle).at(case))?;
    }
    proved(writer.finish()?, settings)
}

fn writer<'a>(
    settings: &'a Settings,
    request: &Request,
    allowed: &'a [Case],
) -> Result<Box<dyn Writer + 'a>> {
    let mut draft = Draft::new(request.seed, request.uniform);
    let (isa, seed, version) = (settings.isa, request.seed, tilecosim::VERSION);
    draft.code = format!("// For {isa}, from seed {seed}, by tilecosim {version}.\n");
    if let Some(origin) = request.origin.filter(|origin| origin % 4 != 0 || origin >> 62 != 0) {
        let rule = "must be a multiple of 4 below 2^62";
        return Err(Error::usage(format_args!("--origin is {origin:#x}, and {rule}")));
    }
    Ok(match isa.revision() {
        Some(revision) => {
            let origin = request.origin.unwrap_or(TEXT_ORIGIN);
            let limit = request.tile_bytes.unwrap_or(u64::MAX);
            Box::new(tiles::Writer::new(draft, (revision, settings), allowed, origin, limit))
        }
        None if request.tile_bytes.is_some() => {
            return Err(Error::usage(format_args!("{isa} has no tiles, so no --tile-bytes")));
        }
        None => Box::new(vector::Writer::new(draft, settings, request.origin)),
    })
}

fn write(writer: &mut dyn Writer, case: &Case) -> Result<(), Obstacle> {
    let start = writer.draft().code.len();
    writer.draft().heading(case);
    let headed = writer.draft().code.len();
    let outcome =
        (1..TRIES).fold(writer.write(case), |last, _| last.or_else(|_| writer.write(case)));
    if writer.draft().code.len() == headed {
        writer.draft().code.truncate(start);
    }
    outcome
}

/// `stimulus`, once it has run to its end. Settings such as `tile_capacity` can leave no room.
fn proved(stimulus: Stimulus, settings: &Settings) -> Result<Stimulus> {
    let mut runner = Runner::assemble(settings, &stimulus.text(), "the generated program")?;
    match runner.run(u64::MAX, |_, _, _| Ok(()))? {
        End::Finished => Ok(stimulus),
        End::Trap(trap) => Err(Error::usage(format_args!(
            "under these settings the generated program faults: {}",
            trap.rule
        ))),
        end => Err(Error::usage(format_args!("the generated program ends early: {end:?}"))),
    }
}
