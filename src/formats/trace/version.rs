//! Which version a trace needs. It is 1 for as long as a reader of version 1 would understand every
//! line, and 2 otherwise. Version 1 is listed here, so anything that is added needs no entry.

use super::{Event, Header};
use crate::check::Kind;
use crate::data::record::{Channel, Field, Setup};
use crate::target::block_isa::names::{PE_NUMBER, PRIVATE_GPRS};
use crate::{Isa, settings};

const OPTIONS: &str =
    "test seed observe max_errors check_words early_data coverage max_memory hang_cycles";
const WAIVER_MEMBERS: &str = "reason operation type kind flag pc";
const FAILURES: &str = "pc word next_pc reg flags status trap load store tile stale open_tag \
    undefined unmodelled hang bench nothing_compared no_finish usage limit internal missing_row \
    extra_row";

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

impl Header {
    pub(super) fn fits_version_1(&self) -> bool {
        let knows_waiver = |waiver| match serde_json::to_value(waiver) {
            Ok(serde_json::Value::Object(members)) => {
                members.keys().all(|member| lists(WAIVER_MEMBERS, member))
            }
            _ => false,
        };
        [Isa::Pto, Isa::Linx, Isa::C220].contains(&self.isa)
            && settings::fit_version_1(self.isa, &self.settings)
            && self.options.keys().all(|name| lists(OPTIONS, name))
            && self.waivers.iter().all(knows_waiver)
    }
}

impl Event {
    /// Whether a reader of version 1 understands it.
    pub fn fits_version_1(&self) -> bool {
        match self {
            Self::Setup(Setup::Reg { number, .. })
                if [PRIVATE_GPRS.0, PE_NUMBER.0].contains(number) =>
            {
                false
            }
            Self::Setup(Setup::Tile { name, .. } | Setup::TileData { name, .. }) => {
                let name = name.to_ascii_lowercase();
                !name.contains('.') && !name.contains("source")
            }
            Self::Setup(setup) => matches!(
                setup,
                Setup::Memory(_)
                    | Setup::Code { .. }
                    | Setup::Pc(_)
                    | Setup::Status(_)
                    | Setup::Reg { .. }
                    | Setup::VolatileMemory { .. }
                    | Setup::VolatileReg { .. }
                    | Setup::Trap { .. }
            ),
            Self::Value { field, .. } => matches!(
                field,
                Field::Reg(_)
                    | Field::NextPc
                    | Field::Flags
                    | Field::Status
                    | Field::Trap
                    | Field::TrapArgument
            ),
            Self::Data { channel, .. } => {
                matches!(channel, Channel::Tile(_) | Channel::Store | Channel::Load)
            }
            Self::Fail { kind, .. } => lists(FAILURES, Kind::name(*kind)),
            Self::Step(_) | Self::Complete { .. } | Self::Cancel { .. } => true,
            Self::Reset {} | Self::Finish {} => true,
            _ => false,
        }
    }
}
