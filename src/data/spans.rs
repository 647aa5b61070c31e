//! Bytes at scattered addresses, in the order in which they were given.

/// Consecutive bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteRun<'a> {
    pub at: u64,
    pub bytes: &'a [u8],
    /// The unknown bits of `bytes`, or empty if there are none.
    pub unknown: &'a [u8],
}

impl ByteRun<'_> {
    /// Refuses a mask that does not fit the data.
    #[inline]
    pub fn check(self) -> crate::Result<()> {
        match (self.unknown.len(), self.bytes.len()) {
            (mask @ 1.., data) if mask != data => {
                Err(crate::Error::usage(format_args!("a mask of {mask} bytes for {data} of data")))
            }
            _ => Ok(()),
        }
    }

    /// The first `length` bytes, and the rest.
    pub fn split(self, length: usize) -> (Self, Self) {
        let bytes = self.bytes.split_at(length);
        let unknown = self.unknown.split_at_checked(length).unwrap_or_default();
        let next = self.at.wrapping_add(length as u64);
        (
            Self { at: self.at, bytes: bytes.0, unknown: unknown.0 },
            Self { at: next, bytes: bytes.1, unknown: unknown.1 },
        )
    }

    /// The run in pieces of at most `length` bytes.
    pub fn chunks(mut self, length: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let piece;
            (piece, self) = self.split(length.min(self.bytes.len()));
            (!piece.bytes.is_empty()).then_some(piece)
        })
    }
}

/// A list of runs in one buffer. A run that continues the last one is joined to it.
#[derive(Clone, Debug, Default, Eq)]
pub struct Spans {
    /// The address and length of each run.
    runs: Vec<(u64, usize)>,
    bytes: Vec<u8>,
    /// Empty, or as long as `bytes`.
    unknown: Vec<u8>,
}

impl PartialEq for Spans {
    /// Empty buffers are kept from `memcmp`. With AVX-512 it loads through their dangling pointers
    /// under a mask, which takes hundreds of cycles.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let same = |ours: &[u8], theirs: &[u8]| {
            ours.len() == theirs.len() && (ours.is_empty() || ours == theirs)
        };
        same(&self.bytes, &other.bytes)
            && same(&self.unknown, &other.unknown)
            && self.runs.iter().eq(&other.runs)
    }
}

impl Spans {
    /// Adds bytes. `unknown` is empty or as long as `bytes`.
    #[inline]
    pub fn push(&mut self, at: u64, bytes: &[u8], unknown: &[u8]) {
        debug_assert!(unknown.is_empty() || unknown.len() == bytes.len());
        if bytes.is_empty() {
            return;
        }
        match self.runs.last_mut() {
            Some((start, length)) if start.checked_add(*length as u64) == Some(at) => {
                *length += bytes.len();
            }
            _ => self.runs.push((at, bytes.len())),
        }
        if !all_zero(unknown) {
            self.unknown.resize(self.bytes.len(), 0);
            self.unknown.extend_from_slice(unknown);
        }
        self.bytes.extend_from_slice(bytes);
        if !self.unknown.is_empty() {
            self.unknown.resize(self.bytes.len(), 0);
        }
    }

    pub fn runs(&self) -> impl Iterator<Item = ByteRun<'_>> + Clone {
        self.runs.iter().scan(0, |next, &(at, length)| {
            let range = *next..*next + length;
            *next = range.end;
            let unknown = self.unknown.get(range.clone()).unwrap_or_default();
            Some(ByteRun { at, bytes: &self.bytes[range], unknown })
        })
    }

    #[inline]
    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// The number of bytes in all runs.
    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.runs.clear();
        self.bytes.clear();
        self.unknown.clear();
    }
}

/// Whether no bit is set. It has no early exit, so that it compiles to vector code.
#[inline]
pub fn all_zero(bytes: &[u8]) -> bool {
    bytes.iter().fold(0, |seen, byte| seen | byte) == 0
}
