//! Shapes, the names of live tiles, and the text of one block.

use std::collections::{BTreeMap, VecDeque};

use super::Written;
use crate::stimulus::draft::Draft;
use tilecosim::coverage::Case;
use tilecosim::coverage::lane::Lane;
use tilecosim::data::tile::{Conversion, Storage};
use tilecosim::isa::{self, Revision};
use tilecosim::num::{DType, Rounding};
use tilecosim::target::block_isa::tile::map::Map;
use tilecosim::target::block_isa::tile::product::{Addend, Matrix};
use tilecosim::target::block_isa::tile::{
    Catalogue, Comparison, Entry, Family, Fields, Pad, Request,
};

const HANDS: [&str; 4] = ["t", "u", "m", "n"];
const HAND_DEPTH: usize = 16;
const LEAST_TILE_BYTES: u64 = 128;
/// The most elements of a tile that its case does not force to be larger.
const USUAL_ELEMENTS: u64 = 512;
/// The bytes of the longest expansion of `li`.
const LI_BYTES: u64 = 26;

/// A tile's physical and valid sides. LinxISA's count the bytes of 4-bit data, as its headers do.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub rows: u32,
    pub cols: u32,
    pub valid_rows: u32,
    pub valid_cols: u32,
}

impl Frame {
    pub fn count(self) -> usize {
        (self.valid_rows * self.valid_cols) as usize
    }

    /// The same tile with nothing left as padding.
    pub fn filled(self) -> Self {
        Self { valid_rows: self.rows, valid_cols: self.cols, ..self }
    }

    /// LB0, LB1 and LB2.
    pub fn dims(self) -> Vec<u32> {
        vec![self.valid_cols, self.valid_rows, self.cols]
    }

    pub fn of(self, (dtype, storage): Kind) -> Spec {
        Spec { dtype, storage, frame: self }
    }
}

/// The type of a tile's elements, and the order in which it stores them.
pub type Kind = (DType, Storage);

/// All that a header must say of a tile.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub dtype: DType,
    pub storage: Storage,
    pub frame: Frame,
}

/// A tile that the program has written, and may name as a source.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    pub spec: Spec,
    hand: usize,
    /// How many tiles its hand had taken before it.
    serial: usize,
}

/// B.DATR. It is left out if nothing is set.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Attributes {
    pub layout: Option<Conversion>,
    pub canon: bool,
    pub dtype: Option<DType>,
    pub byte_id: Option<u32>,
    pub pad: Option<Pad>,
    pub comparison: Option<Comparison>,
    pub rounding: Option<Rounding>,
    pub sat: bool,
}

/// A block that is about to be written.
#[derive(Clone, Debug)]
pub struct Block {
    pub entry: &'static Entry,
    pub dtype: DType,
    pub attributes: Attributes,
    /// B.FPATR or B.IOS.
    pub extra: Option<String>,
    pub dims: Vec<u32>,
    /// The expressions that B.IOR's registers hold.
    pub scalars: Vec<String>,
    pub sources: Vec<Tile>,
    pub results: Vec<Spec>,
    pub writes_acc: bool,
    pub all_pes: bool,
}

/// The tiles that the B.IOT words of a block name.
#[derive(Default)]
pub struct Bindings<'a> {
    pub sources: &'a [Tile],
    pub results: &'a [Spec],
    pub writes_acc: bool,
    pub all_pes: bool,
    /// The first source is the C of a matrix product.
    pub accumulates: bool,
}

/// The two ways to write B.DATR and B.IOT in assembly.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    /// As in `B.IOT t#1, mask=1000, last, ->u<128B>`.
    Masks,
    /// As in `B.IOT [t#1.reuse], last ->u<128B>`.
    Brackets,
}

/// One of the four queues of tiles.
#[derive(Default)]
struct Hand {
    /// The bytes that each live tile counts against the capacity, oldest first.
    charges: VecDeque<u64>,
    /// How many tiles it has ever taken.
    taken: usize,
}

pub struct Writer<'a> {
    pub draft: Draft,
    pub catalogue: Catalogue<'a>,
    pub origin: u64,
    /// An upper bound on the size of the code so far.
    pub code_bytes: u64,
    pub result_bytes: u64,
    dialect: Dialect,
    /// The cases within the limits, from which those that feed the case under test are drawn.
    pub allowed: &'a [Case],
    tile_bytes: u64,
    hands: [Hand; 4],
    /// The variants of each form of a vector body that has had a turn, by its index.
    pub body_words: BTreeMap<usize, Vec<(Case, u64)>>,
}

/// The value of B.DATR's Layout in `case`.
pub fn conversion(case: &Case) -> Conversion {
    case.layout.as_ref().and_then(|name| name.parse().ok()).unwrap_or(Conversion::NORM)
}

pub fn hex(value: u64) -> String {
    format!("{value:#x}")
}

fn size_text(bytes: u64) -> String {
    if bytes < 1024 { format!("{bytes}B") } else { format!("{}KB", bytes / 1024) }
}

impl<'a> Writer<'a> {
    pub fn new(
        draft: Draft,
        catalogue: Catalogue<'a>,
        allowed: &'a [Case],
        origin: u64,
        tile_bytes: u64,
    ) -> Self {
        let dialect = match catalogue.profile.revision {
            Revision::Pto0583 => Dialect::Masks,
            Revision::Linx056 => Dialect::Brackets,
        };
        Self {
            draft,
            catalogue,
            origin,
            code_bytes: 4,
            result_bytes: 0,
            dialect,
            allowed,
            tile_bytes,
            hands: Default::default(),
            body_words: BTreeMap::new(),
        }
    }

    pub fn entry(&self, name: &str) -> &'static Entry {
        self.catalogue.find(name).expect("cases come from the catalogue")
    }

    /// What each lane of `case` computes.
    pub fn lane(&self, case: &Case) -> Lane {
        Lane::of(case, self.catalogue.settings)
    }

    /// The mode in which `request`, which has no RMode, rounds.
    pub fn default_mode(&self, entry: &Entry, request: &Request) -> Option<Rounding> {
        self.catalogue.accepted(entry, request).map(|resolved| resolved.mode)
    }

    /// Whether a tile is only bytes, which any header may read under any type and shape.
    pub fn tiles_are_bytes(&self) -> bool {
        !self.catalogue.profile.tiles_keep_their_shape
    }

    /// A case of another operation that the limits allow.
    pub fn helper(&mut self, name: &str, fits: impl Fn(&Case) -> bool) -> Written<&'a Case> {
        let cases = self.allowed.iter().filter(|case| case.operation == name && fits(case));
        match &cases.collect::<Vec<_>>()[..] {
            [] => Err(format!("its operands come from {name}, which the limits leave out")),
            cases => Ok(self.draft.random.pick(cases)),
        }
    }

    /// The type in which a header counts data of `dtype`.
    pub fn carrier(&self, dtype: DType) -> DType {
        self.catalogue.profile.carrier(dtype)
    }

    pub fn bytes(&self, Spec { dtype, frame, .. }: Spec) -> u64 {
        u64::from(frame.rows * frame.cols * self.carrier(dtype).bits()) / 8
    }

    /// A valid region for tiles of these kinds. One in four has so few elements that its flags
    /// tell one corner from another.
    pub fn extent(&mut self, kinds: &[Kind]) -> (u32, u32) {
        if self.draft.one_in(4) {
            return (1, self.draft.up_to(2));
        }
        let bits = kinds.iter().map(|kind| self.carrier(kind.0).bits()).max().unwrap_or(8);
        let room = self.tile_bytes.saturating_mul(8) / u64::from(bits);
        let power = room.clamp(8, USUAL_ELEMENTS).ilog2() - self.draft.below(3);
        let across = self.draft.below(power.min(6) + 1);
        let sides = [1 << (power - across).min(5), 1 << across];
        sides.map(|side| if self.draft.one_in(2) { side } else { self.draft.up_to(side) }).into()
    }

    /// The least frame of at least `cols` columns that holds a valid region in all these kinds.
    pub fn narrow(&self, valid: (u32, u32), cols: u32, kinds: &[Kind]) -> Written<Frame> {
        let (valid_rows, valid_cols) = valid;
        let (rows, cols) = (valid_rows.next_power_of_two(), cols.next_power_of_two());
        let mut frame = Frame { rows, cols, valid_rows, valid_cols };
        for &(dtype, storage) in kinds {
            let (height, width) =
                (self.catalogue.profile.layout)(storage, self.carrier(dtype)).fractal();
            frame.rows = frame.rows.max(height);
            frame.cols = frame.cols.max(width);
        }
        let sizes = |frame: Frame| kinds.iter().map(move |&kind| self.bytes(frame.of(kind)));
        while sizes(frame).any(|bytes| bytes < LEAST_TILE_BYTES) {
            frame.rows *= 2;
        }
        match sizes(frame).find(|&bytes| bytes > self.tile_bytes) {
            Some(bytes) => Err(format!(
                "it needs a tile of {bytes} bytes, and --tile-bytes is {}",
                self.tile_bytes
            )),
            None => Ok(frame),
        }
    }

    /// A frame that holds a valid region in all these kinds, sometimes with columns to spare.
    pub fn frame(&mut self, valid: (u32, u32), kinds: &[Kind]) -> Written<Frame> {
        let cols = valid.1 << u32::from(self.draft.one_in(4));
        self.narrow(valid, cols, kinds).or_else(|_| self.narrow(valid, valid.1, kinds))
    }

    pub fn any_frame(&mut self, kinds: &[Kind]) -> Written<Frame> {
        let valid = self.extent(kinds);
        self.frame(valid, kinds)
    }

    pub fn spec(&mut self, valid: (u32, u32), kind: Kind) -> Written<Spec> {
        Ok(self.frame(valid, &[kind])?.of(kind))
    }

    /// A block of operation `name` with no attributes or operands.
    pub fn bare(&self, name: &str, dtype: DType) -> Block {
        Block {
            entry: self.entry(name),
            dtype,
            attributes: Attributes::default(),
            extra: None,
            dims: Vec::new(),
            scalars: Vec::new(),
            sources: Vec::new(),
            results: Vec::new(),
            writes_acc: false,
            all_pes: false,
        }
    }

    pub fn any_pad(&mut self) -> Option<Pad> {
        Pad::ALL.get(self.draft.below(5) as usize).copied()
    }

    /// A block with the attributes of `case`, and any padding and comparison that it takes.
    pub fn block(&mut self, case: &Case) -> Block {
        let (from, to) = case.types();
        let block = self.bare(&case.operation, from);
        let fields = self.catalogue.fields(block.entry);
        let takes = |field| fields.contains(field);
        let comparison = self.draft.random.pick(Comparison::ALL);
        // Half the conversions leave RMode out where their default mode is the one wanted.
        let converts = matches!(
            block.entry.family,
            Family::Map(Map::Convert) | Family::Matrix(Matrix::ConvertAcc)
        );
        let mut request = Request::new(from);
        request.attributes.dtype = Some(to);
        let leaves_out = converts && self.draft.one_in(2);
        let default = self.default_mode(block.entry, &request);
        let implied = default.filter(|_| leaves_out);
        let attributes = Attributes {
            layout: Some(conversion(case)).filter(|&layout| layout != Conversion::NORM),
            dtype: Some(to).filter(|_| takes(Fields::DATA_TYPE)),
            pad: self.any_pad().filter(|_| takes(Fields::PAD)),
            comparison: Some(comparison).filter(|_| takes(Fields::CMODE)),
            rounding: case.rounding.filter(|&it| takes(Fields::RMODE) && Some(it) != implied),
            sat: case.sat,
            ..Attributes::default()
        };
        Block { attributes, ..block }
    }

    pub fn line(&mut self, text: impl std::fmt::Display) {
        self.code_bytes += 4;
        self.draft.line(text);
    }

    fn attributes(&mut self, attributes: Attributes) {
        let Attributes { layout, canon, dtype, byte_id, pad, comparison, rounding, sat } =
            attributes;
        let layout = layout.unwrap_or(Conversion::NORM);
        let dtype = dtype.map(DType::name);
        let pad = pad.map(Pad::name);
        let byte_id = byte_id.map(|id| format!("Byte{id}"));
        let byte_id = byte_id.as_deref();
        let (layout, fields) = match self.dialect {
            Dialect::Brackets => (
                format!("{layout}.{}", if canon { "canon" } else { "normal" }),
                [dtype, byte_id, pad.or(Some("Null"))],
            ),
            Dialect::Masks => (
                layout.to_string(),
                [dtype.or(Some("DTYPE_NONE")), byte_id.or(pad).or(Some("Zero")), None],
            ),
        };
        let rest =
            [comparison.map(Comparison::name), rounding.map(Rounding::name), sat.then_some("sat")];
        let fields: Vec<_> = fields.into_iter().chain(rest).flatten().collect();
        self.line(format_args!("B.DATR {layout}, {}", fields.join(", ")));
    }

    fn name(&self, tile: Tile) -> String {
        format!("{}#{}", HANDS[tile.hand], self.hands[tile.hand].taken - tile.serial)
    }

    /// Sends a result to any hand but `avoided`. Once the tile file fills up, it goes to the hand
    /// in which it displaces the most bytes.
    fn push(&mut self, spec: Spec, copies: u64, avoided: Option<usize>) -> Tile {
        let live: u64 = self.hands.iter().flat_map(|hand| &hand.charges).sum();
        let hands: Vec<_> = (0..HANDS.len()).filter(|&hand| Some(hand) != avoided).collect();
        let mut hand = self.draft.random.pick(&hands);
        if live > self.catalogue.settings.pto_tiles.tile_capacity / 4 {
            let freed =
                |&hand: &usize| (self.hands[hand].charges.len(), self.hands[hand].charges.front());
            hand = hands.into_iter().max_by_key(freed).unwrap_or(hand);
        }
        let charge = self.bytes(spec) * copies;
        let Hand { charges, taken } = &mut self.hands[hand];
        charges.push_back(charge);
        charges.drain(..charges.len().saturating_sub(HAND_DEPTH));
        *taken += 1;
        Tile { spec, hand, serial: *taken - 1 }
    }

    /// Writes the B.IOT of a block: two sources in each from the first, and the results at the end.
    pub fn bind(&mut self, block: &Bindings) -> Vec<Tile> {
        let names: Vec<_> = block.sources.iter().map(|&tile| self.name(tile)).collect();
        // PTO refuses an accumulation whose C and D are encoded alike.
        let avoided = (0..4).find(|n| names.first() == Some(&format!("t#{}", n + 1)));
        let avoided = avoided.filter(|_| block.accumulates);
        let (mask, copies) = if block.all_pes { ("mask=1111", 4) } else { ("mask=1000", 1) };
        let count = names.len().div_ceil(2).max(block.results.len());
        let mut tiles = Vec::new();
        for index in 0..count {
            let mut fields = names.chunks(2).nth(index).unwrap_or_default().to_vec();
            if self.dialect == Dialect::Brackets {
                let reuse = |name| if self.draft.one_in(8) { name + ".reuse" } else { name };
                fields = vec![format!(
                    "[{}]",
                    fields.into_iter().map(reuse).collect::<Vec<String>>().join(", ")
                )];
            } else {
                fields.push(mask.into());
            }
            fields.extend((index + 1 == count).then(|| "last".into()));
            let mut text = fields.join(", ");
            if let Some(result) = (index + block.results.len()).checked_sub(count) {
                let spec = block.results[result];
                let hand = match block.writes_acc {
                    true => "acc",
                    false => HANDS[tiles.push_mut(self.push(spec, copies, avoided)).hand],
                };
                let comma = if self.dialect == Dialect::Brackets { "" } else { "," };
                text += &format!("{comma} ->{hand}<{}>", size_text(self.bytes(spec)));
            }
            self.line(format_args!("B.IOT {text}"));
        }
        tiles
    }

    /// Puts the values of these expressions in registers, and gives their names.
    pub fn set_registers(&mut self, scalars: &[String]) -> Vec<String> {
        let first = self.draft.below(6);
        let registers: Vec<_> = (first..).take(scalars.len()).map(|n| format!("a{n}")).collect();
        if !registers.is_empty() {
            self.line("C.BSTART.STD");
        }
        for (register, value) in registers.iter().zip(scalars) {
            self.code_bytes += LI_BYTES;
            self.draft.line(format_args!("li {value}, ->{register}"));
        }
        registers
    }

    pub fn set_dims(&mut self, dims: &[u32]) {
        for (index, &dim) in dims.iter().enumerate() {
            match dim < 256 && !self.draft.one_in(4) {
                true => self.line(format_args!("C.B.DIMI {dim}, ->lb{index}")),
                false => self.line(format_args!("B.DIM zero, {dim}, ->lb{index}")),
            }
        }
    }

    /// Writes `block`, and gives its local results.
    pub fn emit(&mut self, block: Block) -> Vec<Tile> {
        let registers = self.set_registers(&block.scalars);
        let operation =
            isa::operations().iter().find(|operation| operation.name == block.entry.name);
        let spelling = operation.expect("every entry has an encoding").spelling();
        self.line(format_args!("BSTART.{spelling} {}", block.dtype));
        if block.attributes != Attributes::default() {
            self.attributes(block.attributes);
        }
        if let Some(extra) = &block.extra {
            self.line(extra);
        }
        self.set_dims(&block.dims);
        if !registers.is_empty() {
            self.line(format_args!("B.IOR [{}]", registers.join(", ")));
        }
        self.bind(&Bindings {
            sources: &block.sources,
            results: &block.results,
            writes_acc: block.writes_acc,
            all_pes: block.all_pes,
            accumulates: matches!(block.entry.family, Family::Matrix(Matrix::Product(variant)) if variant.addend == Addend::Accumulator),
        })
    }

    /// Writes `block`, and stores its results.
    pub fn run(&mut self, block: Block) -> Written {
        self.emit(block).into_iter().for_each(|tile| self.store(tile));
        Ok(())
    }
}
