//! Named settings: how a module declares the choices that a specification leaves open.
//!
//! [`choice!`](crate::choice) declares an enum whose values have names, and
//! [`group!`](crate::group) a struct whose fields are settings. A field's doc comment is the reason
//! that `tilecosim settings` prints.

use serde::{Deserialize, Deserializer, de};

use crate::base::text;
use crate::{Error, Result};

/// The description of one setting.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub name: &'static str,
    /// The named values, if it takes no others.
    pub values: &'static [&'static str],
    /// What it takes if it has no named values.
    pub form: &'static str,
    /// What it decides, and the evidence for its default.
    pub reason: &'static str,
}

/// A type that a setting can have.
pub trait Value: Sized {
    const NAMES: &'static [&'static str];
    const FORM: &'static str = "a number";
    fn parse(text: &str) -> Result<Self>;
    fn show(&self) -> String;
}

/// A struct whose fields are settings.
pub trait Group {
    fn settings(&self) -> &'static [Setting];
    /// The value of `settings()[index]`.
    fn get(&self, index: usize) -> String;
    /// Changes `settings()[index]`.
    fn set(&mut self, index: usize, value: &str) -> Result<()>;
}

/// The position of `text` among `names`, or an error that lists them.
pub fn position(names: &[&str], text: &str) -> Result<usize> {
    names.iter().position(|name| text::same_name(name, text)).ok_or_else(|| {
        Error::usage(format_args!("{} is not one of {}", text::quoted(text), names.join(", ")))
    })
}

/// The position among `names` of a string in a stored file, which must be spelt exactly. All choices
/// share it, since a reader derived for each takes long to compile.
pub fn stored_position<'de, D: Deserializer<'de>>(
    names: &'static [&'static str],
    json: D,
) -> Result<usize, D::Error> {
    let text = String::deserialize(json)?;
    let position = names.iter().position(|name| *name == text);
    position.ok_or_else(|| de::Error::unknown_variant(&text, names))
}

impl Value for u64 {
    const NAMES: &'static [&'static str] = &[];

    fn parse(text: &str) -> Result<Self> {
        text::number(text)
    }

    fn show(&self) -> String {
        if *self >> 32 == 0 { self.to_string() } else { format!("{self:#x}") }
    }
}

impl Value for String {
    const NAMES: &'static [&'static str] = &[];

    fn parse(text: &str) -> Result<Self> {
        Ok(text.into())
    }

    fn show(&self) -> String {
        self.clone()
    }
}

impl Value for bool {
    const NAMES: &'static [&'static str] = &["no", "yes"];

    fn parse(text: &str) -> Result<Self> {
        Ok(position(&["no", "yes", "false", "true", "0", "1"], text)? % 2 == 1)
    }

    fn show(&self) -> String {
        Self::NAMES[usize::from(*self)].into()
    }
}

/// Declares an enum whose values are parsed, shown and serialised by name:
/// `choice! { pub enum Tininess { After = "after_rounding", Before = "before_rounding" } }`.
#[doc(hidden)]
#[macro_export]
macro_rules! choice {
    ($(#[$meta:meta])* $vis:vis enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $text:literal),+ $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $vis enum $name {
            $($(#[$variant_meta])* $variant),+
        }

        impl $name {
            /// Every value.
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The name by which users know this value.
            pub const fn name(self) -> &'static str {
                <Self as $crate::base::setting::Value>::NAMES[self as usize]
            }
        }

        impl $crate::base::setting::Value for $name {
            const NAMES: &'static [&'static str] = &[$($text),+];

            fn parse(text: &str) -> $crate::Result<Self> {
                Ok(Self::ALL[$crate::base::setting::position(Self::NAMES, text)?])
            }

            fn show(&self) -> String {
                self.name().into()
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
                json.serialize_str(self.name())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
                let names = <Self as $crate::base::setting::Value>::NAMES;
                $crate::base::setting::stored_position(names, json).map(|index| Self::ALL[index])
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                $crate::base::setting::Value::parse(text)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }
    };
}

/// Declares a struct of settings, each written `/// reason` then `name: Type = default,`.
#[doc(hidden)]
#[macro_export]
macro_rules! group {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[doc = $reason:literal])+ $field:ident: $type:ty = $default:expr),* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $vis struct $name {
            $($(#[doc = $reason])+ pub $field: $type),*
        }

        impl $name {
            /// Every setting at its default.
            pub const DEFAULT: Self = Self { $($field: $default),* };

            /// Takes the value of setting number `index` from `other`.
            pub fn copy(&mut self, index: usize, other: &Self) {
                let copiers: &[fn(&mut Self, &Self)] = &[$(|to, from| to.$field = from.$field),*];
                copiers[index](self, other)
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::DEFAULT
            }
        }

        impl $crate::base::setting::Group for $name {
            fn settings(&self) -> &'static [$crate::base::setting::Setting] {
                const SETTINGS: &[$crate::base::setting::Setting] = &[$($crate::base::setting::Setting {
                    name: stringify!($field),
                    values: <$type as $crate::base::setting::Value>::NAMES,
                    form: <$type as $crate::base::setting::Value>::FORM,
                    reason: concat!($($reason),+).trim_ascii(),
                }),*];
                SETTINGS
            }

            fn get(&self, index: usize) -> String {
                let getters: &[fn(&Self) -> String] =
                    &[$(|group| $crate::base::setting::Value::show(&group.$field)),*];
                getters[index](self)
            }

            fn set(&mut self, index: usize, value: &str) -> $crate::Result<()> {
                type Setter = fn(&mut $name, &str) -> $crate::Result<()>;
                let setters: &[Setter] = &[$(|group, value| {
                    group.$field = $crate::base::setting::Value::parse(value)?;
                    Ok(())
                }),*];
                setters[index](self, value)
            }
        }
    };
}
