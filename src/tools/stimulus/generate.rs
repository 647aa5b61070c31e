//! Deals cases to a target's writer, and proves the program on the model.

use super::draft::Draft;
use super::{Case, Limits, cases, tiles, vector};
use tilecosim::program::{Segment, TEXT_ORIGIN};
use tilecosim::settings::Settings;
use tilecosim::target::block_isa::tile::Catalogue;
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
    /// Whether `case` waits until every other case of its operation has had a turn.
    fn comes_last(&self, _case: &Case) -> bool {
        false
    }
    fn finish(self: Box<Self>) -> Result<Stimulus>;
}

/// Deals each of its cards once before any comes again.
struct Deck<T> {
    cards: Vec<T>,
    dealt: usize,
    /// The cards that join the others once those have all been dealt.
    held_back: Vec<T>,
}

impl<T> Deck<T> {
    fn new(cards: impl IntoIterator<Item = T>, hold_back: impl Fn(&T) -> bool) -> Self {
        let (held_back, cards) = cards.into_iter().partition(hold_back);
        Self { cards, dealt: 0, held_back }
    }

    /// The next card. There must be one.
    fn deal(&mut self, draft: &mut Draft) -> &mut T {
        if self.dealt == self.cards.len() {
            self.cards.append(&mut self.held_back);
        }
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
        !self.cards.is_empty() || !self.held_back.is_empty()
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
    let decks = cases.chunk_by(|a, b| a.operation == b.operation);
    let decks = decks.map(|cases| Deck::new(cases, |case| writer.comes_last(case)));
    let mut operations = Deck::new(decks, |_| false);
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

/// The writer of the target. The operations that feed a case come from `allowed`.
pub(super) fn writer<'a>(
    settings: &'a Settings,
    request: &Request,
    allowed: &'a [Case],
) -> Result<Box<dyn Writer + 'a>> {
    let mut draft = Draft::new(request.seed, request.uniform);
    let isa = settings.isa;
    draft.code =
        format!("// For {isa}, from seed {}, by tilecosim {}.\n", request.seed, tilecosim::VERSION);
    if let Some(origin) = request.origin.filter(|origin| origin % 4 != 0 || origin >> 62 != 0) {
        let rule = "must be a multiple of 4 below 2^62";
        return Err(Error::usage(format_args!("--origin is {origin:#x}, and {rule}")));
    }
    Ok(match Catalogue::of(settings) {
        Some(catalogue) => {
            let origin = request.origin.unwrap_or(TEXT_ORIGIN);
            let limit = request.tile_bytes.unwrap_or(u64::MAX);
            Box::new(tiles::Writer::new(draft, catalogue, allowed, origin, limit))
        }
        None if request.tile_bytes.is_some() => {
            return Err(Error::usage(format_args!("{isa} has no tiles, so no --tile-bytes")));
        }
        None => Box::new(vector::Writer::new(draft, settings, request.origin)),
    })
}

/// Writes `case` under a heading, and tries other shapes if it meets an obstacle.
pub(super) fn write(writer: &mut dyn Writer, case: &Case) -> Result<(), Obstacle> {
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
pub(super) fn proved(stimulus: Stimulus, settings: &Settings) -> Result<Stimulus> {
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
