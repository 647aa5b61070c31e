//! The operands of the data moves (rules T1 to T4). A program brings only the buffer's data, so
//! what a move reads from global memory is first moved out there.

use super::Writer;
use tilecosim::num::DType;
use tilecosim::target::c220::Route;

/// The bytes of global memory in which moves start.
const GLOBAL_BYTES: u32 = 1 << 20;

impl Writer<'_> {
    /// Any byte address in global memory. Some are also addresses in the buffer.
    fn global_address(&mut self) -> u64 {
        self.draft.below(GLOBAL_BYTES).into()
    }

    /// The address of `bytes` bytes of data, where `route` reads.
    fn source(&mut self, route: Route, dtype: DType, bytes: u64) -> u64 {
        let blocks = bytes.div_ceil(32);
        let in_buffer = self.elements(dtype, blocks * 256 / u64::from(dtype.bits()));
        if route != Route::GlobalToBuffer {
            return in_buffer;
        }
        let global = self.global_address();
        let operands = self.operands(&[global, in_buffer], &[1 << 4 | blocks << 16]);
        self.draft.line(format_args!("MOV_UB_TO_OUT {}", operands.join(", ")));
        global
    }

    fn destination(&mut self, route: Route) -> u64 {
        if route == Route::BufferToGlobal { self.global_address() } else { self.result_address() }
    }

    pub(super) fn move_blocks(&mut self, route: Route) -> Vec<String> {
        let [bursts, length] = [3, 3].map(|most| u64::from(self.draft.up_to(most)));
        let [from_gap, to_gap] = [3, 3].map(|bound| u64::from(self.draft.below(bound)));
        let from = self.source(route, DType::U8, 32 * bursts * (length + from_gap));
        let to = self.destination(route);
        self.operands(&[to, from], &[bursts << 4 | length << 16 | from_gap << 32 | to_gap << 48])
    }

    pub(super) fn move_bytes(&mut self, route: Route, dtype: DType) -> Vec<String> {
        let size = dtype.bits() / 8;
        let bursts = u64::from(self.draft.up_to(3));
        let length = u64::from(size * self.draft.up_to(80 / size));
        let global_gap = u64::from(self.draft.below(40));
        let buffer_gap = u64::from(self.draft.below(3));
        let mut config = bursts << 4 | length << 16;
        let (stride, gaps) = if route == Route::GlobalToBuffer {
            for low in [48, 54] {
                if self.draft.one_in(2) {
                    config |= u64::from(self.draft.up_to(32 / size)) << low;
                }
            }
            let padding = self.draft.operands.bits(DType::U64);
            self.set("MOV_PAD_VAL", padding);
            (length + global_gap, global_gap | buffer_gap << 32)
        } else {
            (length.next_multiple_of(32) + 32 * buffer_gap, buffer_gap | global_gap << 32)
        };
        let from = self.source(route, dtype, bursts * stride);
        let to = self.destination(route);
        self.operands(&[to, from], &[config, gaps])
    }
}
