//! The host's floating-point environment, which a simulator may have changed in any way.

use std::hint::black_box;

use once_cell::sync::Lazy;

use crate::num::Flags;
pub use registers::TININESS;

/// Runs `work` in the default environment (nearest-even, nothing flushed, no traps), and then puts
/// back the caller's modes and sticky flags. Also gives the flags that the host raised.
///
/// The compiler may move float arithmetic across a change of mode, but not across the memory
/// accesses that feed it and keep it, so `work` must take its operands from memory and leave its
/// results there.
pub fn in_default_environment<T>(work: impl FnOnce() -> T) -> (T, Flags) {
    struct Restore(registers::State);
    impl Drop for Restore {
        fn drop(&mut self) {
            registers::write(self.0);
        }
    }
    let _callers = Restore(registers::read());
    registers::write(registers::DEFAULT);
    let result = black_box(black_box(work)());
    (result, registers::flags(registers::read()))
}

/// Whether the host records flags at all. Under Valgrind it does not.
pub fn keeps_flags() -> bool {
    static KEEPS_FLAGS: Lazy<bool> =
        Lazy::new(|| in_default_environment(|| black_box(1.0f32) / black_box(3.0)).1 == Flags::NX);
    *KEEPS_FLAGS
}

#[cfg(target_arch = "x86_64")]
mod registers {
    use std::arch::asm;

    use crate::num::{Flags, Tininess};

    /// MXCSR.
    pub type State = u32;
    pub const DEFAULT: State = 0x1f80;
    pub const TININESS: Tininess = Tininess::After;

    pub fn read() -> State {
        let mut state = 0;
        // SAFETY: it stores four bytes to `state`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut state, options(nostack, preserves_flags)) };
        state
    }

    pub fn write(state: State) {
        // SAFETY: the value is the default, or one that was read, so no reserved bit is set.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const state, options(nostack)) };
    }

    /// Bit 1, a subnormal operand, is not an IEEE flag.
    pub fn flags(state: State) -> Flags {
        Flags::from_bits_truncate((state & 1 | state >> 1 & 0x1e) as u8)
    }
}

#[cfg(target_arch = "aarch64")]
mod registers {
    use std::arch::asm;

    use crate::num::{Flags, Tininess};

    /// FPCR and FPSR.
    pub type State = (u64, u64);
    pub const DEFAULT: State = (0, 0);
    pub const TININESS: Tininess = Tininess::Before;

    pub fn read() -> State {
        let (control, status);
        // SAFETY: it only reads the two registers.
        unsafe {
            asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack))
        };
        (control, status)
    }

    pub fn write((control, status): State) {
        // SAFETY: the values are the defaults, or ones that were read.
        unsafe {
            asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) control, in(reg) status, options(nostack))
        };
    }

    pub fn flags((_, status): State) -> Flags {
        Flags::from_bits_truncate(status as u8)
    }
}

/// No vector level is offered on other hosts, so nothing depends on their environment.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod registers {
    use crate::num::{Flags, Tininess};

    pub type State = ();
    pub const DEFAULT: State = ();
    pub const TININESS: Tininess = Tininess::After;

    pub fn read() -> State {}

    pub fn write(_: State) {}

    pub fn flags(_: State) -> Flags {
        Flags::empty()
    }
}
