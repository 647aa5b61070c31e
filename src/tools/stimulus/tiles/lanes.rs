//! Operations that compute: lane maps, conversions, selections and reductions.

use super::Written;
use super::writer::{Block, Frame, Spec, Tile, Writer, conversion, hex};
use crate::stimulus::draft::column;
use tilecosim::coverage::Case;
use tilecosim::data::tile::Storage::Nd;
use tilecosim::num::DType::{self, U8};
use tilecosim::target::LaneFunction;
use tilecosim::target::block_isa::tile::Family;
use tilecosim::target::block_isa::tile::map::{Input, Map};
use tilecosim::target::block_isa::tile::reduce::Axis;

/// Two 4-bit elements in each byte.
pub fn paired(values: &[u64]) -> Vec<u64> {
    values.chunks(2).map(|pair| pair.iter().rfold(0, |byte, half| byte << 4 | half)).collect()
}

impl Writer<'_> {
    /// A block of a lane map over `frame`, with its sources loaded.
    fn mapper(&mut self, case: &Case, map: Map, frame: Frame) -> Written<Block> {
        let lane = self.lane(case);
        let kind = (lane.from, Nd);
        let mut block = self.block(case);
        let Frame { valid_rows, valid_cols, cols, .. } = frame;
        // An input whose elements each serve many lanes is always the lane's second operand.
        let second = match map.inputs().iter().find(|&&input| input != Input::Tile) {
            Some(Input::PerRow) => Some(self.narrow((valid_rows, 1), 1, &[kind])?),
            Some(Input::PerColumn) => Some(self.narrow((1, valid_cols), cols, &[kind])?),
            Some(Input::Scalar) => Some(Frame { valid_rows: 1, valid_cols: 1, ..frame }),
            Some(Input::Tile) | None => None,
        };
        let operands = &mut self.draft.operands;
        let count = second.map_or(0, Frame::count);
        let mut seconds: Vec<_> = (0..count).map(|_| operands.shared(&lane)).collect();
        let fixed = |index: usize| {
            let (row, col) = (index as u32 / valid_cols, index as u32 % valid_cols);
            let place = |it: Frame| row % it.valid_rows * it.valid_cols + col % it.valid_cols;
            [None, second.map(|it| seconds[place(it) as usize]), None]
        };
        let lanes = operands.lanes(&lane, frame.count(), &fixed);
        if second.is_none() {
            seconds = column(&lanes, 1);
        }
        if !lane.from.is_float() && matches!(map, Map::Lanes(_, lane) if lane.divides()) {
            seconds.iter_mut().for_each(|divisor| *divisor = (*divisor).max(1));
        }

        for (index, &input) in map.inputs().iter().enumerate() {
            match input {
                Input::Scalar => block.scalars.push(hex(seconds[0])),
                Input::Tile if index != 1 => {
                    block.sources.push(self.load(frame.of(kind), &column(&lanes, index)));
                }
                _ => block.sources.push(self.load(second.unwrap_or(frame).of(kind), &seconds)),
            }
        }
        Ok(Block { dims: frame.dims(), results: vec![frame.of((case.types().1, Nd))], ..block })
    }

    /// The result of a comparison of tiles in `frame`.
    pub fn predicate(&mut self, case: &Case, frame: Frame) -> Written<Tile> {
        let bytes = (frame.rows * frame.cols).div_ceil(8);
        let results = vec![self.narrow((1, bytes), bytes, &[(U8, Nd)])?.of((U8, Nd))];
        let Family::Map(map) = self.entry(&case.operation).family else {
            unreachable!("a comparison is a lane map");
        };
        let block = Block { results, ..self.mapper(case, map, frame)? };
        Ok(self.emit(block)[0])
    }

    /// A predicate has no form in memory, so it is not stored.
    pub fn compare(&mut self, case: &Case) -> Written {
        let frame = self.any_frame(&[(case.types().0, Nd)])?;
        self.predicate(case, frame).map(drop)
    }

    pub fn map(&mut self, case: &Case, map: Map) -> Written {
        let (from, to) = case.types();
        let frame = self.any_frame(&[(from, Nd), (to, Nd)])?;
        let block = self.mapper(case, map, frame)?;
        self.run(block)
    }

    pub fn select(&mut self, case: &Case, map: Map) -> Written {
        let kind = (case.types().0, Nd);
        let (frame, mask) = if self.tiles_are_bytes() {
            // The mask has both zeros and ones, whether it is read as bits or as whole elements.
            let frame = self.any_frame(&[kind])?;
            let mut values = self.any_values(frame.filled().of(kind));
            values.iter_mut().filter(|_| self.draft.one_in(2)).for_each(|value| *value = 0);
            (frame, self.load(frame.filled().of(kind), &values))
        } else {
            let comparison = self.helper("TCMP", |_| true)?;
            let frame = self.any_frame(&[kind, (comparison.types().0, Nd)])?;
            (frame, self.predicate(comparison, frame)?)
        };
        let mut block = self.mapper(case, map, frame)?;
        block.sources.insert(0, mask);
        self.run(block)
    }

    /// TCVT, TQUANT and TDEQUANT.
    pub fn convert(&mut self, case: &Case) -> Written {
        let lane = self.lane(case);
        let layout = conversion(case);
        let kinds = [(lane.from, layout.from), (lane.to, layout.to)];
        let halved = kinds.map(|(dtype, _)| self.carrier(dtype) != dtype);
        let (rows, cols) = self.extent(&kinds);
        let cols = if halved.contains(&true) { cols.next_multiple_of(2) } else { cols };
        let frame = self.frame((rows, cols), &kinds)?;
        let [source, result] = [0, 1].map(|side| {
            let shift = u32::from(halved[side]);
            Frame { cols: frame.cols >> shift, valid_cols: cols >> shift, ..frame }.of(kinds[side])
        });

        let mut block = self.block(case);
        let mut fixed = [None; 3];
        if lane.function.is_scaled() {
            let integer = if lane.function == LaneFunction::Quantize { lane.to } else { lane.from };
            let zero_point = integer.integer(self.draft.operands.any(integer)) as u64;
            fixed = [None, Some(self.draft.operands.scale(&lane)), Some(zero_point)];
            block.scalars = fixed.into_iter().flatten().map(hex).collect();
        }
        let values = column(&self.draft.operands.lanes(&lane, frame.count(), &|_| fixed), 0);
        let sources = vec![self.load(source, &if halved[0] { paired(&values) } else { values })];
        self.run(Block { dims: source.frame.dims(), sources, results: vec![result], ..block })
    }

    /// `count` elements of `dtype` for an operation that orders them, with some repeated.
    pub fn keys(&mut self, dtype: DType, count: usize) -> Vec<u64> {
        let mut keys: Vec<_> = (0..count).map(|_| self.draft.operands.any(dtype)).collect();
        for _ in 0..count / 4 {
            let [to, from] = [(); 2].map(|()| self.draft.below(count as u32) as usize);
            keys[to] = keys[from];
        }
        keys
    }

    pub fn reduce(&mut self, case: &Case, axis: Axis) -> Written {
        let (from, to) = case.types();
        let frame @ Frame { valid_rows, valid_cols, cols, .. } = self.any_frame(&[(from, Nd)])?;
        let (result, depth) = match axis {
            Axis::Row => (self.narrow((valid_rows, 1), 1, &[(to, Nd)])?, valid_cols),
            Axis::Column => (self.narrow((1, valid_cols), cols, &[(to, Nd)])?, valid_rows),
        };
        let values = match self.lane(case).function {
            LaneFunction::Sum => self.draft.operands.terms(from, frame.count(), depth),
            _ => self.keys(from, frame.count()),
        };
        let sources = vec![self.load(frame.of((from, Nd)), &values)];
        let block = self.block(case);
        self.run(Block { dims: frame.dims(), sources, results: vec![result.of((to, Nd))], ..block })
    }

    /// TPART*, whose smaller source may be either.
    pub fn unite(&mut self, case: &Case) -> Written {
        let lane = self.lane(case);
        let kind = (lane.from, Nd);
        let whole @ Spec { frame, .. } = self.any_frame(&[kind])?.of(kind);
        let (rows, cols) = (self.draft.up_to(frame.valid_rows), self.draft.up_to(frame.valid_cols));
        let part = self.spec((rows, cols), kind)?;
        let lanes = self.draft.operands.lanes(&lane, frame.count(), &|_| [None; 3]);
        let corner = lanes.chunks(frame.valid_cols as usize).take(rows as usize);
        let corner: Vec<_> = corner.flat_map(|row| column(&row[..cols as usize], 1)).collect();
        let mut sources = vec![self.load(whole, &column(&lanes, 0)), self.load(part, &corner)];
        sources.rotate_left(self.draft.below(2) as usize);
        let block = self.block(case);
        self.run(Block { dims: frame.dims(), sources, results: vec![whole], ..block })
    }
}
