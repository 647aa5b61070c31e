//! The stimulus of a bare unit: its cases, and the lanes of each.
//!
//! A case with few enough inputs gets them all. Any other gets the operands at the edges of its
//! formats, and then ones that are aimed at random corners.

use rustc_hash::FxHashSet;

use crate::base::random::Random;
use crate::base::text::{self, quoted};
use crate::coverage::aim::Operands;
use crate::coverage::{Case, Limits, lane};
use crate::explain::adder;
use crate::formats::vectors::testfloat;
use crate::num::{Action, DType, Dot, Op, Question, Rounding};
use crate::settings::Settings;
use crate::target::c220;
use crate::target::unit::{Expected, Lane};
use crate::{Error, Isa, Result};

/// The most lanes that are made at a time, so that any count runs in flat memory.
const BATCH: u64 = 4500;
/// The most pairs in a `dot` that is no probe.
const DOT_PAIRS: u32 = 64;
/// c220's CTRL: clear, and with each bit that changes how lanes overflow.
const CONTROLS: [u64; 4] = [0, 1 << 48, 1 << 53, 1 << 59];

/// Which vectors are wanted.
#[derive(Clone, Debug)]
pub struct Request {
    pub limits: Limits,
    /// The most vectors of each case.
    pub count: u64,
    pub seed: u64,
    /// Uniformly random bits in place of aimed ones.
    pub uniform: bool,
    /// Only conversions and arithmetic, which fit the fixed fields of DPI and `$readmemh`.
    pub fixed_fields: bool,
}

impl Request {
    pub const DEFAULT_COUNT: u64 = 2500;

    /// Reads `NAME=VALUE` words that are named as the flags of `gen` are.
    pub fn parse(words: &str, seed: u64) -> Result<Self> {
        let limits = Limits::default();
        let mut request =
            Self { limits, count: Self::DEFAULT_COUNT, seed, uniform: false, fixed_fields: true };
        for word in words.split_whitespace() {
            let (name, value) = text::assignment(word)?;
            let placed = |error: Error| error.at(text::printable(name));
            if text::same_name(name, "count") {
                request.count = text::number(value).map_err(placed)?;
            } else if text::same_name(name, "seed") {
                request.seed = text::number(value).map_err(placed)?;
            } else if !request.limits.set(name, value).map_err(placed)? {
                return Err(Error::usage(format_args!(
                    "{} is not one of ops, types, roundings, sat, without, count, seed",
                    quoted(name)
                )));
            }
        }
        Ok(request)
    }
}

/// How the questions of a case are written.
#[derive(Clone, Debug)]
enum Form {
    /// This question with other operands, in each of these modes by turns.
    Numeric(Question, Vec<Option<Rounding>>),
    Dot,
    /// Each of these starts of a c220 question by turns, with inputs that fit these masks.
    C220(Vec<String>, Vec<u64>),
}

/// One case of a bare unit.
#[derive(Clone, Debug)]
pub struct UnitCase {
    /// As it is asked for, and as coverage counts it. They differ where Sat is implied.
    asked: Case,
    pub counted: Case,
    form: Form,
}

impl UnitCase {
    /// The start of each question, unless they do not all start alike.
    pub fn start(&self) -> Option<String> {
        let Form::Numeric(question, modes) = &self.form else { return None };
        let text = Lane::from(Question { rounding: modes[0], ..*question }).to_string();
        Some(text.rsplitn(question.used_operands().len() + 1, ' ').last()?.into())
    }
}

/// The legal cases of a bare unit within `limits`. Those of an operation, and of a pair of its
/// types, are neighbours.
pub fn cases(settings: &Settings, limits: &Limits, fixed_fields: bool) -> Result<Vec<UnitCase>> {
    if settings.isa == Isa::C220 {
        if fixed_fields {
            return Err(Error::usage("c220's questions are text, and fit no fixed columns"));
        }
        return limits.select(c220_cases(settings), |case| &case.asked, settings.isa);
    }
    let modes = match limits.roundings.is_empty() {
        true => Rounding::ALL.iter().copied().map(Some).collect(),
        false => Vec::from_iter(limits.roundings.iter().map(|mode| mode.0)),
    };
    let types = || DType::ALL.iter().copied();
    let pairs = || types().flat_map(|from| types().map(move |to| (from, to)));
    let conversions = pairs().map(|(from, to)| (Action::Convert(to), from));
    let computed = Op::ALL.iter().flat_map(|&op| types().map(move |it| (Action::Compute(op), it)));
    let mut all = Vec::new();
    for (action, dtype) in conversions.chain(computed) {
        all.extend(numeric_cases(settings, action, dtype, &modes));
    }
    if !fixed_fields {
        let is_wide_enough = |&(from, to): &(DType, DType)| to.bits() >= from.bits().max(16);
        all.extend(pairs().filter(is_wide_enough).filter_map(|(source, accumulator)| {
            let dot = Lane::from(Dot { source, accumulator, start: 0, pairs: vec![[0, 0]] });
            let counted = Case::from(dot.expected(settings).ok()?.operation);
            Some(UnitCase { asked: counted.clone(), counted, form: Form::Dot })
        }));
    }
    // The modes are chosen already, and NONE need not stand for its usual mode.
    let limits =
        Limits { roundings: Vec::new(), ..limits.clone().with_aliases(testfloat::function) };
    limits.select(all, |case| &case.asked, settings.isa)
}

/// One case for each mode and Sat. Where the mode changes nothing, all modes share a case.
fn numeric_cases(
    settings: &Settings,
    action: Action,
    dtype: DType,
    modes: &[Option<Rounding>],
) -> Vec<UnitCase> {
    let mut cases: Vec<UnitCase> = Vec::new();
    for (&rounding, saturate) in modes.iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let question = Question { action, dtype, rounding, saturate, operands: [0; 3] };
        let Ok(Expected { operation, .. }) = Lane::from(question).expected(settings) else {
            continue;
        };
        let counted = Case::from(operation);
        let asked = Case { sat: saturate, ..counted.clone() };
        match cases.iter_mut().find(|case| case.asked == asked) {
            Some(UnitCase { form: Form::Numeric(_, shared), .. }) => shared.push(rounding),
            _ => cases.push(UnitCase {
                asked,
                counted,
                form: Form::Numeric(question, vec![rounding]),
            }),
        }
    }
    cases
}

/// The cases of each c220 mnemonic that has a form for one lane. `eval` is asked what inputs it takes.
fn c220_cases(settings: &Settings) -> Vec<UnitCase> {
    let mut cases: Vec<UnitCase> = Vec::new();
    for mnemonic in c220::SPELLINGS.iter().flat_map(c220::Spelling::mnemonics) {
        let ask = |control: u64, inputs: &[u64]| {
            c220_lane(&format!("{mnemonic} {control:016x} 0"), inputs, inputs)
                .expected(settings)
                .ok()
        };
        // A reduction takes many inputs, and anything else just one number of them.
        let Some(count) =
            [8, 4, 3, 2, 1].into_iter().find(|&count| ask(0, &[1; 8][..count]).is_some())
        else {
            continue;
        };
        let mask = |place: usize| {
            let fits = |&mask: &u64| {
                ask(0, &Vec::from_iter((0..count).map(|at| if at == place { mask } else { 1 })))
                    .is_some()
            };
            [64, 32, 16, 8, 4]
                .map(|bits| u64::MAX >> (64 - bits))
                .into_iter()
                .find(fits)
                .unwrap_or(1)
        };
        let masks: Vec<_> = (0..count).map(mask).collect();
        for control in CONTROLS {
            let Some(expected) = ask(control, &[1; 8][..count]) else { continue };
            let (counted, start) =
                (Case::from(expected.operation), format!("{mnemonic} {control:016x} 0"));
            let is_alike = |case: &&mut UnitCase| {
                case.counted == counted && matches!(&case.form, Form::C220(_, own) if *own == masks)
            };
            match cases.iter_mut().find(is_alike) {
                Some(UnitCase { form: Form::C220(starts, _), .. }) => starts.push(start),
                _ => cases.push(UnitCase {
                    asked: counted.clone(),
                    counted,
                    form: Form::C220(vec![start], masks.clone()),
                }),
            }
        }
    }
    cases.sort_by(|a, b| a.counted.cmp(&b.counted));
    cases
}

fn c220_lane(start: &str, inputs: &[u64], masks: &[u64]) -> Lane {
    let word = |(bits, mask): (&u64, &u64)| {
        format!(" {:01$x}", bits & mask, mask.count_ones().div_ceil(4) as usize)
    };
    Lane::question(&(start.to_owned() + &inputs.iter().zip(masks).map(word).collect::<String>()))
}

/// The lanes of a request, one case after another.
pub struct Vectors {
    settings: Settings,
    request: Request,
    cases: std::vec::IntoIter<UnitCase>,
    /// The case that is being made, its random stream, and how many lanes it has had.
    current: Option<(UnitCase, Operands, u64)>,
    batch: std::vec::IntoIter<Lane>,
}

impl Vectors {
    pub fn new(settings: &Settings, request: Request) -> Result<Self> {
        if request.count == 0 {
            return Err(Error::usage("the count must be at least 1"));
        }
        let cases = cases(settings, &request.limits, request.fixed_fields)?.into_iter();
        Ok(Self {
            settings: settings.clone(),
            request,
            cases,
            current: None,
            batch: Vec::new().into_iter(),
        })
    }

    /// The next lanes of the current case, or None once it has had all.
    fn next_batch(&mut self) -> Option<Vec<Lane>> {
        let (case, random, made) = self.current.as_mut()?;
        let Request { count, uniform, .. } = self.request;
        let wanted = (count - *made).min(BATCH) as usize;
        let lane = lane::Lane::of(&case.counted, &self.settings);
        let first = *made as usize;
        let operands = |random: &mut Operands, arity| match every_input(lane.from, arity, count) {
            Some(all) => all.skip(first).take(wanted).collect(),
            None if first == 0 && !uniform => from_edges(&lane, arity, random, count, wanted),
            None => random.lanes(&lane, wanted, &|_| [None; 3]),
        };
        let lanes: Vec<_> = match &case.form {
            Form::Dot => dots(&lane, random, wanted, uniform),
            Form::Numeric(question, modes) => {
                let operands = operands(random, question.used_operands().len()).into_iter();
                let lane =
                    |(operands, &rounding)| Question { operands, rounding, ..*question }.into();
                operands.zip(modes.iter().cycle()).map(lane).collect()
            }
            Form::C220(starts, masks) => {
                let operands = operands(random, masks.len().min(3)).into_iter();
                let one = |(operands, start): ([u64; 3], &String)| {
                    let more = random.terms(lane.from, masks.len().saturating_sub(3), 8);
                    c220_lane(start, &[&operands, &more[..]].concat(), masks)
                };
                operands.zip(starts.iter().cycle()).map(one).collect()
            }
        };
        *made += lanes.len() as u64;
        Some(lanes).filter(|lanes| !lanes.is_empty())
    }
}

impl Iterator for Vectors {
    type Item = Lane;

    fn next(&mut self) -> Option<Lane> {
        loop {
            if let Some(lane) = self.batch.next() {
                return Some(lane);
            } else if let Some(batch) = self.next_batch() {
                self.batch = batch.into_iter();
                continue;
            }
            // A case has the same lanes whichever other cases are asked for.
            let case = self.cases.next()?;
            let mix = |seed: u64, byte: u8| Random(seed ^ u64::from(byte)).bits();
            let seed = case.asked.to_string().bytes().fold(self.request.seed, mix);
            self.current = Some((case, Operands::new(seed, self.request.uniform), 0));
        }
    }
}

/// All the inputs of `arity` operands, if there are at most `most`.
fn every_input(dtype: DType, arity: usize, most: u64) -> Option<impl Iterator<Item = [u64; 3]>> {
    let (width, padding) = match dtype.float() {
        Some(float) => {
            ((float.sign >> float.padding | float.magnitude_mask()).count_ones(), float.padding)
        }
        None => (dtype.bits(), 0),
    };
    let total = 1_u64.checked_shl(width * arity as u32).filter(|&total| total <= most)?;
    let operand = move |input: u64, place: u32| {
        (input.unbounded_shr(width * place) & u64::MAX >> (64 - width)) << padding
    };
    Some((0..total).map(move |input| [0, 1, 2].map(|place| operand(input, place))))
}

/// The first lanes of a case of `count`. Up to four fifths of the case come from the edges, and
/// aimed ones fill the batch of `wanted`. None comes twice.
fn from_edges(
    lane: &lane::Lane,
    arity: usize,
    random: &mut Operands,
    count: u64,
    wanted: usize,
) -> Vec<[u64; 3]> {
    let mut seen = FxHashSet::default();
    let mut is_new = |operands: &[u64; 3]| seen.insert(operands[..arity].to_vec());
    let edges = random.edges(lane, arity).into_iter().flatten();
    let mut lanes: Vec<_> = edges.filter(&mut is_new).take((count - count / 5) as usize).collect();
    let aimed = random.lanes(lane, wanted.saturating_sub(lanes.len()), &|_| [None; 3]);
    lanes.extend(aimed.into_iter().filter(is_new));
    lanes
}

/// Probes that tell one adder from another, and in one of four, products with special values.
fn dots(lane: &lane::Lane, random: &mut Operands, wanted: usize, uniform: bool) -> Vec<Lane> {
    let (source, accumulator) = (lane.from, lane.to);
    let probes = if source.is_float() && !uniform { wanted - wanted / 4 } else { 0 };
    let probes = adder::probes(source, accumulator, adder::LONGEST_PROBE, random.bits(DType::U64))
        .take(probes);
    let mut dots: Vec<_> = probes.collect();
    let one = |index: usize| {
        let pairs = DOT_PAIRS >> (index % 7);
        let start = random.terms(accumulator, 1, pairs)[0];
        let terms = random.terms(source, 2 * pairs as usize, pairs);
        Dot { source, accumulator, start, pairs: terms.as_chunks().0.into() }
    };
    dots.extend((dots.len()..wanted).map(one));
    dots.into_iter().map(Lane::from).collect()
}
