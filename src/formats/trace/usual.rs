//! Reads the four usual events, spelt exactly as our writer spells them, several times as fast as
//! serde does. Any other line is left to serde, which also words every error.

use super::{Event, Retired};
use crate::base::text::Hex;
use crate::data::record::{Channel, Chunk, Field};

/// The value of each hexadecimal digit, and `NO_DIGIT` for every other byte.
const DIGITS: [u8; 256] = {
    let (mut table, mut value) = ([NO_DIGIT; 256], 0);
    while value < 16 {
        table[b"0123456789abcdef"[value] as usize] = value as u8;
        value += 1;
    }
    table
};
const NO_DIGIT: u8 = 0xff;

/// The event of the line that `bytes` start with, and the length of that line with its LF.
#[inline(always)]
pub(super) fn event(bytes: &[u8]) -> Option<(Event, usize)> {
    let mut rest = Rest(bytes);
    let event = match bytes.get(2)? {
        b's' => Event::Step(Retired {
            tag: rest.hex_after(br#"{"step":{"tag":"0x"#)?,
            pc: rest.hex_after(br#"","pc":"0x"#)?,
            word: Some(rest.hex_after(br#"","word":"0x"#)?),
            text: None,
            cycle: rest.decimal_after(br#"","cycle":"#)?,
        }),
        b'v' => {
            let tag = rest.hex_after(br#"{"value":{"tag":"0x"#)?;
            let field = rest.field()?;
            let value = rest.hex_after(br#","value":"0x"#)?;
            rest.skip(b"\"")?;
            Event::Value { tag, field, value, unknown: None }
        }
        b'c' => {
            let tag = rest.hex_after(br#"{"complete":{"tag":"0x"#)?;
            rest.skip(b"\"")?;
            Event::Complete { tag }
        }
        b'd' => {
            let tag = rest.hex_after(br#"{"data":{"tag":"0x"#)?;
            let channel = rest.channel()?;
            let at = rest.hex_after(br#","data":{"at":"0x"#)?;
            let bytes = rest.bytes_after(br#"","bytes":""#)?;
            rest.skip(b"\"}")?;
            Event::Data { tag, channel, data: Chunk { at, bytes, unknown: Vec::new() } }
        }
        _ => return None,
    };
    rest.skip(b"}}\n")?;
    Some((event, bytes.len() - rest.0.len()))
}

/// What is left to read.
struct Rest<'a>(&'a [u8]);

impl Rest<'_> {
    #[inline(always)]
    fn skip<const N: usize>(&mut self, text: &[u8; N]) -> Option<()> {
        let (first, rest) = self.0.split_first_chunk::<N>()?;
        (first == text).then(|| self.0 = rest)
    }

    /// A number of one to `most` digits.
    #[inline(always)]
    fn number(&mut self, radix: u8, most: usize) -> Option<u64> {
        let (mut value, length) = (0_u64, self.0.len());
        while let [byte, rest @ ..] = self.0
            && let digit = DIGITS[usize::from(*byte)]
            && digit < radix
        {
            value = value.wrapping_mul(radix.into()).wrapping_add(digit.into());
            self.0 = rest;
        }
        (1..=most).contains(&(length - self.0.len())).then_some(value)
    }

    #[inline(always)]
    fn hex_after<const N: usize>(&mut self, lead: &[u8; N]) -> Option<Hex> {
        self.skip(lead)?;
        self.number(16, 16).map(Hex)
    }

    /// JSON allows no digit after a leading zero.
    #[inline(always)]
    fn decimal_after<const N: usize>(&mut self, lead: &[u8; N]) -> Option<u64> {
        self.skip(lead)?;
        if self.skip(b"0").is_some() { Some(0) } else { self.number(10, 19) }
    }

    #[inline(always)]
    fn bytes_after<const N: usize>(&mut self, lead: &[u8; N]) -> Option<Vec<u8>> {
        self.skip(lead)?;
        let (digits, rest) = self.0.split_at(memchr::memchr(b'"', self.0)?);
        let (pairs, []) = digits.as_chunks::<2>() else { return None };
        self.0 = rest;
        // Arithmetic on the digits lets the compiler use vector instructions, which a table does not.
        let is_digit = |byte: u8| (byte.wrapping_sub(b'0') < 10) | (byte.wrapping_sub(b'a') < 6);
        let value = |digit: u8| (digit & 0xf) + 9 * (digit >> 6);
        let are_digits = digits.iter().fold(true, |all, &byte| all & is_digit(byte));
        are_digits.then(|| pairs.iter().map(|&[high, low]| value(high) << 4 | value(low)).collect())
    }

    /// A number that ends an object, as in `{"reg":3}`.
    #[inline(always)]
    fn index_after<const N: usize>(&mut self, lead: &[u8; N]) -> Option<u32> {
        let index = self.decimal_after(lead)?.try_into().ok()?;
        self.skip(b"}").map(|()| index)
    }

    #[inline(always)]
    fn field(&mut self) -> Option<Field> {
        self.skip(br#"","field":"#)?;
        match self.0.get(1)? {
            b'n' => self.skip(br#""next_pc""#).map(|()| Field::NextPc),
            b's' => self.skip(br#""status""#).map(|()| Field::Status),
            b'f' => self.skip(br#""flags""#).map(|()| Field::Flags),
            _ => self.index_after(br#"{"reg":"#).map(Field::Reg),
        }
    }

    #[inline(always)]
    fn channel(&mut self) -> Option<Channel> {
        self.skip(br#"","channel":"#)?;
        match self.0.get(1)? {
            b's' => self.skip(br#""store""#).map(|()| Channel::Store),
            b'l' => self.skip(br#""load""#).map(|()| Channel::Load),
            _ => self.index_after(br#"{"tile":"#).map(Channel::Tile),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;

    fn any_event(random: &mut Random) -> Event {
        let mut number = || Hex(random.bits() >> random.below(64));
        let (tag, value, other) = (number(), number(), number());
        let index = other.0 as u32;
        match random.below(4) {
            0 => Event::Step(Retired {
                tag,
                pc: value,
                word: Some(other),
                text: None,
                cycle: tag.0 >> 1,
            }),
            1 => {
                let field =
                    random.pick(&[Field::Reg(index), Field::NextPc, Field::Flags, Field::Status]);
                Event::Value { tag, field, value, unknown: None }
            }
            2 => {
                let channel = random.pick(&[Channel::Tile(index), Channel::Store, Channel::Load]);
                let bytes = (0..random.below(40)).map(|_| random.bits() as u8).collect();
                Event::Data { tag, channel, data: Chunk { at: value, bytes, unknown: Vec::new() } }
            }
            _ => Event::Complete { tag },
        }
    }

    #[test]
    fn it_reads_what_the_writer_writes_and_never_disagrees_with_serde() {
        let random = &mut Random(1);
        let mut damaged_and_read = 0;
        for _ in 0..50_000 {
            let written = any_event(random);
            let mut line = (serde_json::to_string(&written).unwrap() + "\n").into_bytes();
            assert_eq!(event(&line), Some((written, line.len())));

            let at = random.below(line.len() as u64) as usize;
            let byte = random.pick(b"0019afgAx\"\\{}:, \r\n-.\xff");
            match random.below(4) {
                0 => line[at] = byte,
                1 => line.insert(at, byte),
                2 => drop(line.remove(at)),
                _ => line.truncate(at),
            }
            if let Some((read, length)) = event(&line) {
                assert_eq!(line.iter().position(|&byte| byte == b'\n'), Some(length - 1));
                assert_eq!(serde_json::from_slice::<Event>(&line[..length]).unwrap(), read);
                damaged_and_read += 1;
            }
        }
        assert!(damaged_and_read > 1000, "only {damaged_and_read} damaged lines were read");
    }
}
