//! Sections and their bytes. There is no linker: the sections named `.text…` follow one another in
//! the order in which they first appear, and so do all the others, from `.data` on.

use rustc_hash::FxHashMap;

use crate::program::{MAX_SEGMENTS, MAX_WRITTEN_ZEROS, Segment, check_end, check_size};
use crate::{Error, Result};

const MAX_SECTIONS: usize = 1 << 16;

/// Bytes that follow one another in one section.
pub struct Fragment {
    pub segment: Segment,
    pub is_text: bool,
    pub has_code: bool,
    /// The number of the line that opened it.
    pub line: usize,
}

#[derive(Default)]
struct Section {
    is_text: bool,
    next: u64,
    /// Its latest fragment.
    fragment: Option<usize>,
    /// The addresses that it has filled since another section was opened behind it.
    overrun: Option<std::ops::Range<u64>>,
}

pub struct Sections {
    sections: Vec<Section>,
    by_name: FxHashMap<String, usize>,
    current: usize,
    previous: usize,
    /// The current and previous sections at each `.pushsection`.
    pushed: Vec<(usize, usize)>,
    /// The bytes to leave behind each section, for the lines that return to it.
    room: Vec<u64>,
    filled: u64,
    pub fragments: Vec<Fragment>,
}

impl Sections {
    /// `room` is what an earlier pass found to be needed.
    pub fn new([text, data]: [u64; 2], room: Vec<u64>) -> Self {
        let section = |is_text, next| Section { is_text, next, ..Section::default() };
        Self {
            sections: vec![section(true, text), section(false, data)],
            by_name: [(".text".into(), 0), (".data".into(), 1)].into_iter().collect(),
            current: 0,
            previous: 0,
            pushed: Vec::new(),
            room,
            filled: 0,
            fragments: Vec::new(),
        }
    }

    /// The bytes to leave behind each section, up to the last one that needs any.
    pub fn room_needed(&self) -> Vec<u64> {
        let needed = |section: &Section| section.overrun.as_ref().map_or(0, |it| it.end - it.start);
        let count = self.sections.iter().rposition(|it| needed(it) > 0).map_or(0, |last| last + 1);
        self.sections[..count].iter().map(needed).collect()
    }

    pub fn here(&self) -> u64 {
        self.sections[self.current].next
    }

    pub fn is_text(&self) -> bool {
        self.sections[self.current].is_text
    }

    pub fn move_to(&mut self, address: u64) {
        self.sections[self.current].next = address;
    }

    pub fn enter(&mut self, name: &str) -> Result<()> {
        let index = match self.by_name.get(name) {
            Some(&index) => index,
            None if self.sections.len() == MAX_SECTIONS => {
                return Err(Error::limit(format_args!("more than {MAX_SECTIONS} sections")));
            }
            None => self.open(name),
        };
        self.previous = std::mem::replace(&mut self.current, index);
        Ok(())
    }

    fn open(&mut self, name: &str) -> usize {
        let is_text = name.starts_with(".text");
        let last = self.sections.iter().rposition(|it| it.is_text == is_text).unwrap_or_default();
        let end = self.sections[last].next;
        self.sections[last].overrun = Some(end..end);
        let next = end.wrapping_add(self.room.get(last).copied().unwrap_or(0));
        self.sections.push(Section { is_text, next, ..Section::default() });
        self.by_name.insert(name.into(), self.sections.len() - 1);
        self.sections.len() - 1
    }

    pub fn enter_previous(&mut self) {
        std::mem::swap(&mut self.current, &mut self.previous);
    }

    pub fn push(&mut self) {
        self.pushed.push((self.current, self.previous));
    }

    pub fn pop(&mut self) -> Result<()> {
        let unpaired = || Error::usage(".popsection has no .pushsection");
        (self.current, self.previous) = self.pushed.pop().ok_or_else(unpaired)?;
        Ok(())
    }

    /// Takes `length` addresses of the current section, and gives the first.
    pub fn advance(&mut self, length: u64) -> Result<u64> {
        let section = &mut self.sections[self.current];
        let (start, end) = (section.next, check_end(section.next, length)?);
        if let Some(overrun) = section.overrun.as_mut().filter(|overrun| overrun.end == start) {
            overrun.end = end;
        }
        section.next = end;
        Ok(start)
    }

    /// Appends `bytes`, `times` times. `line` is the number of the line that asks.
    pub fn append(&mut self, bytes: &[u8], times: u64, line: usize) -> Result<()> {
        let length = times.saturating_mul(bytes.len() as u64);
        if length == 0 {
            return Ok(());
        }
        let is_text = self.is_text();
        let is_heap = !is_text && length > MAX_WRITTEN_ZEROS && crate::data::all_zero(bytes);
        if !is_heap {
            self.filled = self.filled.saturating_add(length);
            check_size(self.filled)?;
        }
        let at = self.advance(length)?;
        let continues = |&index: &usize| {
            let segment = &self.fragments[index].segment;
            segment.range().end == at && segment.zeros == 0
        };
        let open = self.sections[self.current].fragment.filter(continues);
        if open.is_none() && self.fragments.len() == MAX_SEGMENTS {
            return Err(Error::limit(format_args!(
                "more than {MAX_SEGMENTS} separate runs of bytes"
            )));
        }
        let index = open.unwrap_or_else(|| {
            let segment = Segment { at, ..Segment::default() };
            self.fragments.push(Fragment { segment, is_text, has_code: false, line });
            self.fragments.len() - 1
        });
        self.sections[self.current].fragment = Some(index);
        let segment = &mut self.fragments[index].segment;
        match is_heap {
            true => segment.zeros = length,
            false => segment.bytes.extend(bytes.iter().cycle().take(length as usize)),
        }
        Ok(())
    }

    /// Says that the bytes last appended are an instruction.
    pub fn mark_code(&mut self) {
        if let Some(index) = self.sections[self.current].fragment {
            self.fragments[index].has_code = true;
        }
    }
}
