//! Settings that are limited to an operation and a type, such as `flush_results@exp:FP16=yes`.

use std::borrow::Cow;
use std::fmt;

use super::{Place, Settings};
use crate::base::text;
use crate::num::{DType, Function, Table};
use crate::{Error, Result};

/// The setting whose value is the name of a file.
pub(super) const TABLE: &str = "table";
/// What a scope has in place of an operation or a type that it does not limit.
const ANY: &str = "any";
const MAX_LIMITED: usize = 1024;

/// The groups whose settings are all about numbers, and the other settings that are.
const NUMERIC_GROUPS: &[&str] =
    &["numeric", "adder", "products", "pto_products", "reduce", "quantize", "tolerances", "tables"];
const OTHER_NUMERIC_SETTINGS: &str = "fnmadd_negates float_remainder default_rounding \
    default_integer_rounding implicit_saturation matrix_multiply_add subnormals nan_result \
    wrap_8bit wrap_extremes directed_overflow zero_sign minmax multiply_add div_sqrt underflow \
    convert_flags deq_rounding fused_rounding reluconv_nan";

/// One operation, as far as a scope can tell it from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject<'a> {
    pub function: Option<Function>,
    /// The types of its first source and of its result, if it has typed data.
    pub types: Option<(DType, DType)>,
    /// Its mnemonic, such as `TEXP`.
    pub instruction: &'a str,
}

/// The operations that a scope takes in, widest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operations {
    #[default]
    Any,
    Function(Function),
    /// A mnemonic in upper case.
    Instruction(String),
}

impl Operations {
    /// Whether it is this one instruction. `TMATMUL.ACC` is also written `TMATMUL_ACC`.
    pub fn names(&self, mnemonic: &str) -> bool {
        let fold = |byte: u8| if byte == b'.' { b'_' } else { byte };
        matches!(self, Self::Instruction(own) if own.bytes().map(fold).eq(mnemonic.bytes().map(fold)))
    }
}

/// The operations to which a setting is limited.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    pub operations: Operations,
    pub source: Option<DType>,
    pub result: Option<DType>,
}

/// The two halves of `NAME@SCOPE`, or a name alone.
pub fn split_scope(name: &str) -> (&str, Option<&str>) {
    name.split_once('@').map_or((name, None), |(name, scope)| (name, Some(scope)))
}

impl Scope {
    /// Reads `OPERATION[:SOURCE[:RESULT]]` or `SOURCE[:RESULT]`, in which any part may be `any`.
    pub fn parse(text: &str) -> Result<Self> {
        let is_any = |word: &str| text::same_name(word, ANY);
        let mut words = text.split(':').map(str::trim).peekable();
        let operations = match words.next_if(|word| word.parse::<DType>().is_err()) {
            Some("") => return Err(Error::usage("an operation or a type must follow the `@`")),
            Some(word) if !is_any(word) => Function::named(word)
                .map_or(Operations::Instruction(word.to_uppercase()), Operations::Function),
            _ => Operations::Any,
        };
        let mut dtype = || words.next().filter(|word| !is_any(word)).map(str::parse).transpose();
        let scope = Self { operations, source: dtype()?, result: dtype()? };
        match words.next() {
            Some(_) => Err(Error::usage("write NAME@OPERATION:SOURCE:RESULT, with no more parts")),
            None => Ok(scope),
        }
    }

    pub fn includes(&self, subject: &Subject) -> bool {
        let (source, result) = subject.types.unzip();
        let named = match &self.operations {
            Operations::Any => true,
            Operations::Function(function) => subject.function == Some(*function),
            instruction => instruction.names(subject.instruction),
        };
        named
            && self.source.is_none_or(|own| source == Some(own))
            && self.result.is_none_or(|own| result == Some(own))
    }

    /// Whether it plainly includes all that `other` does.
    fn covers(&self, other: &Self) -> bool {
        (self.operations == Operations::Any || self.operations == other.operations)
            && (self.source.is_none() || self.source == other.source)
            && (self.result.is_none() || self.result == other.result)
    }

    /// `NAME@SCOPE`, or the name alone if the scope limits nothing.
    pub fn limit(&self, name: &str) -> String {
        if *self == Self::default() { name.into() } else { format!("{name}@{self}") }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let operations = match &self.operations {
            Operations::Any => Some(ANY).filter(|_| self.source.is_none()),
            Operations::Function(function) => Some(function.name()),
            Operations::Instruction(name) => Some(name.as_str()),
        };
        let result = self.result.map(DType::name);
        let source = self.source.map(DType::name).or(result.and(Some(ANY)));
        out.pad(&[operations, source, result].into_iter().flatten().collect::<Vec<_>>().join(":"))
    }
}

/// One setting's value for the operations in a scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limited {
    pub scope: Scope,
    pub name: &'static str,
    place: Place,
    /// Defaults, but for the value.
    holder: Box<Settings>,
    /// A preset's values give way to any that are given later for the same operations.
    from_preset: bool,
}

impl Limited {
    pub fn value(&self) -> String {
        self.holder.get_at(self.place)
    }
}

impl Settings {
    /// The settings in force for one operation. Of several values the narrowest wins: that for an
    /// instruction, then for a function, then for a source type, then for a result type.
    #[inline]
    pub fn limited_to(&self, subject: &Subject) -> Cow<'_, Self> {
        let mut settings = Cow::Borrowed(self);
        for limited in self.limited.iter().filter(|limited| limited.scope.includes(subject)) {
            settings.to_mut().copy_at(limited.place, &limited.holder);
        }
        settings
    }

    /// Whether a setting is about numbers, and so can be limited.
    pub fn is_numeric(&self, name: &str) -> bool {
        self.find(name).is_ok_and(|(place, setting)| {
            NUMERIC_GROUPS.contains(&Self::GROUP_NAMES[place.group])
                || OTHER_NUMERIC_SETTINGS.split(' ').any(|name| name == setting.name)
        })
    }

    /// Changes the setting `NAME` or `NAME@SCOPE`.
    pub(super) fn set_in_scope(
        &mut self,
        name: &str,
        value: &str,
        from_preset: bool,
    ) -> Result<()> {
        let (plain_name, scope) = split_scope(name);
        let (place, setting) = self.find(plain_name)?;
        let mut change = || {
            let scope = scope.map(Scope::parse).transpose()?.unwrap_or_default();
            let mut holder = Box::new(Self::new(self.isa));
            holder.set_at(place, value)?;
            holder.tolerances.check()?;
            check_table(&holder, &scope)?;
            self.insert(Limited { scope, name: setting.name, place, holder, from_preset })
        };
        change().map_err(|error| error.at(text::printable(name.trim())))
    }

    fn insert(&mut self, new: Limited) -> Result<()> {
        let mut all = self.limited.to_vec();
        all.retain(|old| {
            let is_replaced =
                old.scope == new.scope || old.from_preset && new.scope.covers(&old.scope);
            old.place != new.place || !is_replaced
        });
        if new.scope == Scope::default() {
            self.copy_at(new.place, &new.holder);
        } else if !self.is_numeric(new.name) {
            return Err(Error::usage(
                "only numeric settings and tolerances can be limited with `@`",
            ));
        } else if all.len() == MAX_LIMITED {
            return Err(Error::limit("more than 1024 settings are limited with `@`"));
        } else {
            all.push(new);
            all.sort_by(|a, b| (&a.scope, a.name).cmp(&(&b.scope, b.name)));
        }
        self.limited = all.into();
        Ok(())
    }
}

/// A table is for one function and one type, and must suit both.
fn check_table(holder: &Settings, scope: &Scope) -> Result<()> {
    let table = holder.tables.table;
    let op = match scope.operations {
        Operations::Function(Function::Op(op)) if Table::can_replace(op) => Some(op),
        _ => None,
    };
    match op.zip(scope.source) {
        _ if table == Table::NONE => Ok(()),
        Some((op, dtype)) => table.check(op, dtype),
        None => Err(Error::usage(
            "name one of exp, log, recip, rsqrt, sqrt and div, and a type, as in table@exp:FP16=FILE",
        )),
    }
}
