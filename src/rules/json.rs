//! Rules as JSON. `docs/rules.schema.json` describes the format.

use super::Rule;
use crate::ir::Width;
use serde::{Deserialize, Serialize};

const SCHEMA_VERSION: u64 = 1;

/// One concrete instance, as two modules that each define a function with the rule's name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pair {
    pub source: String,
    pub target: String,
}

/// Of a file's claims only the rule itself, its occurrences and its origins are read back. The rest is worked out anew.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub name: String,
    pub lhs: String,
    pub rhs: String,
    pub guard: Option<String>,
    #[serde(default)]
    pub widths: Option<Vec<u32>>,
    #[serde(skip_deserializing)]
    pub widths_proved: Vec<u32>,
    #[serde(skip_deserializing)]
    pub all_widths: bool,
    #[serde(skip_deserializing)]
    pub cost_before: u32,
    #[serde(skip_deserializing)]
    pub cost_after: u32,
    #[serde(default)]
    pub occurrences: u64,
    #[serde(default)]
    pub origins: Vec<String>,
    #[serde(skip_deserializing)]
    pub llvm: Option<Pair>,
}

#[derive(Serialize, Deserialize)]
struct File {
    schema_version: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    shard: bool,
    rules: Vec<Record>,
}

/// A rule, and where it was met.
#[derive(Clone, Debug)]
pub(crate) struct Sighting {
    pub rule: Rule,
    pub occurrences: u64,
    pub origins: Vec<String>,
    /// Whether it comes from one shard of a corpus, and so has not been compared with what the others found.
    pub is_provisional: bool,
}

impl From<Rule> for Sighting {
    fn from(rule: Rule) -> Sighting {
        Sighting { rule, occurrences: 0, origins: Vec::new(), is_provisional: false }
    }
}

/// An error is a whole message, to follow the file's name.
pub(crate) fn read(text: &str) -> Result<Vec<Sighting>, String> {
    #[derive(Deserialize)]
    struct Header {
        schema_version: serde_json::Value,
    }
    let version = serde_json::from_str::<Header>(text).map_err(|error| error.to_string())?.schema_version;
    if version != SCHEMA_VERSION {
        return Err(format!("unknown schema_version {version}; this bitsat reads version {SCHEMA_VERSION}"));
    }
    let File { shard, rules, .. } = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let sighting = |Record { name, lhs, rhs, guard, widths, occurrences, origins, .. }| {
        if name.is_empty() {
            return Err(format!("the rule for `{lhs}` has an empty name"));
        }
        let width = |bits: u32| Width::new(bits).ok_or_else(|| format!("rule `{name}`: a width is from 1 to 128"));
        let widths = widths.map(|widths| widths.into_iter().map(width).collect()).transpose()?;
        let rule = Rule::parse(&name, (&lhs, &rhs, guard.as_deref()), widths);
        let rule = rule.map_err(|(error, text)| error.render(&format!("rule `{name}`"), &text))?;
        Ok(Sighting { rule, occurrences, origins, is_provisional: shard })
    };
    rules.into_iter().map(sighting).collect()
}

pub(crate) fn write(rules: Vec<Record>, shard: bool) -> String {
    serde_json::to_string_pretty(&File { schema_version: SCHEMA_VERSION, shard, rules })
        .expect("it has only plain fields")
        + "\n"
}
