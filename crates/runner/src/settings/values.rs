//! Values that users type, read in the same way from a flag, a variable or a file.

use std::str::FromStr;
use std::time::Duration;

use phasebench_checkout::SandboxKind;
use phasebench_trace::{Shard, Stopping};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

macro_rules! typed_as_text {
    ($($type:ident),+) => {$(
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                match Value::deserialize(deserializer)? {
                    Value::String(text) => text.trim().parse().map_err(de::Error::custom),
                    other => other.to_string().parse().map_err(de::Error::custom),
                }
            }
        }
    )+};
}

typed_as_text!(DecideChoice, Dollars, Margin, Note, Preset, SandboxChoice, Seconds, ShardChoice, Size);

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Dollars(pub f64);

impl FromStr for Dollars {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let amount = text.trim_start_matches('$').parse().ok().filter(|it: &f64| it.is_finite() && *it > 0.0);
        amount.map(Self).ok_or_else(|| format!("`{text}` is not an amount of dollars above 0, such as 2.50"))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Seconds(pub Duration);

impl Serialize for Seconds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.subsec_nanos() {
            0 => serializer.serialize_u64(self.0.as_secs()),
            _ => serializer.serialize_f64(self.0.as_secs_f64()),
        }
    }
}

impl FromStr for Seconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        let duration = match text.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => text.parse::<jiff::SignedDuration>().ok().and_then(|it| it.try_into().ok()),
        };
        let duration = duration.filter(|it| !it.is_zero() && *it <= YEAR);
        duration
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a time above 0 and up to a year, such as 90 or 10m"))
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Size(pub u64);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A bare `512` surely means megabytes, and as bytes it would fail every command.
        const LEAST: u64 = 16 << 20;
        let bytes =
            text.parse::<bytesize::ByteSize>().ok().map(|size| size.0).filter(|bytes| *bytes >= LEAST);
        bytes
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a size of 16 MiB or more, such as 512M or 4GiB"))
    }
}

/// `None` is `auto`.
#[derive(Clone, Copy, Debug)]
pub struct SandboxChoice(pub Option<SandboxKind>);

impl FromStr for SandboxChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("auto") {
            Ok(Self(None))
        } else {
            text.parse().map(|kind| Self(Some(kind)))
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ShardChoice(pub Shard);

impl FromStr for ShardChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (index, count) = text.split_once('/')?;
            let shard = Shard { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? };
            ((1..=shard.count).contains(&shard.index) && shard.count <= 10_000).then_some(Self(shard))
        };
        read()
            .ok_or_else(|| format!("`{text}` is not a shard: use I/N with I from 1 to N, and N up to 10000"))
    }
}

/// `None` runs every repeat.
#[derive(Clone, Copy, Debug)]
pub struct DecideChoice(pub Option<Stopping>);

impl FromStr for DecideChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(Self(Some(Stopping::Overall))),
            "false" | "no" | "off" | "0" => Ok(Self(None)),
            _ => text.parse().map(|stopping| Self(Some(stopping))),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Margin(pub f64);

impl FromStr for Margin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let share = match text.strip_suffix('%') {
            Some(percent) => percent.trim().parse().map(|it: f64| it / 100.0),
            None => text.parse(),
        };
        let share = share.ok().filter(|it| (0.0..1.0).contains(it));
        share
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a fraction from 0 to under 1, such as 0.05 for 5 points"))
    }
}

/// One paragraph, short enough to stand under a figure.
#[derive(Clone, Debug)]
pub struct Note(pub String);

impl FromStr for Note {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const LONGEST: usize = 500;
        let paragraph = Vec::from_iter(text.split_whitespace()).join(" ");
        match paragraph.chars().count() {
            1..=LONGEST => Ok(Self(paragraph)),
            length => Err(format!("a note has 1 to {LONGEST} characters, and this one has {length}")),
        }
    }
}

/// A named set of tasks.
#[derive(Clone, Copy, Debug)]
pub struct Preset(pub &'static [&'static str]);

impl FromStr for Preset {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "article" => Ok(Self(&["E1", "E2", "I1", "I2", "D1", "D2"])),
            _ => Err(format!("unknown preset `{text}`: use article")),
        }
    }
}

/// The words of a list whose items may hold commas themselves, each once.
pub(crate) fn words(items: &[String]) -> Vec<&str> {
    let mut words = Vec::new();
    for word in items.iter().flat_map(|item| item.split([',', '，'])).map(str::trim) {
        if !word.is_empty() && !words.contains(&word) {
            words.push(word);
        }
    }
    words
}
