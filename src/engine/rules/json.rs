//! Rules as JSON. `docs/rules.schema.json` describes the format.

use super::{Rule, Texts};
use crate::ir::Width;
use crate::lang::Render;
use serde::{Deserialize, Serialize};

const SCHEMA_VERSION: u64 = 1;

/// Two modules that each define a function with the rule's name.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Pair {
    pub source: String,
    pub target: String,
}

/// What a file is believed about.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stated {
    pub name: String,
    pub lhs: String,
    pub rhs: String,
    pub guard: Option<String>,
    #[serde(default)]
    pub widths: Option<Vec<u32>>,
    #[serde(default)]
    pub occurrences: u64,
    #[serde(default)]
    pub saving: u64,
    #[serde(default)]
    pub origins: Vec<String>,
}

/// A rule as it is written. All that is not `stated` is worked out anew by whoever reads it.
#[derive(Serialize)]
pub(crate) struct Record {
    #[serde(flatten)]
    pub stated: Stated,
    pub widths_proved: Vec<u32>,
    pub all_widths: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guard_is_necessary: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holds_in_llvm: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub llvm_needs: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub llvm_fails_at: Vec<u32>,
    pub cost_before: u32,
    pub cost_after: u32,
    pub llvm: Option<Pair>,
}

#[derive(Serialize, Deserialize)]
struct File<R> {
    schema_version: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    shard: bool,
    rules: Vec<R>,
}

/// A rule, and where it was met.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub rule: Rule,
    pub occurrences: u64,
    /// What it saved over all of those, on the target that it was found for.
    pub saving: u64,
    pub origins: Vec<String>,
    /// Whether it comes from a part of a corpus, and so has not been compared with what the other parts gave.
    pub is_provisional: bool,
}

impl From<Rule> for Finding {
    fn from(rule: Rule) -> Finding {
        Finding { rule, occurrences: 0, saving: 0, origins: Vec::new(), is_provisional: false }
    }
}

impl Finding {
    pub fn stated(&self) -> Stated {
        let Rule { name, forms, widths, .. } = &self.rule;
        Stated {
            name: name.clone(),
            lhs: forms.lhs.to_string(),
            rhs: forms.rhs.to_string(),
            guard: forms.guard.as_ref().map(ToString::to_string),
            widths: widths.as_ref().map(|widths| widths.iter().map(|width| width.bits()).collect()),
            occurrences: self.occurrences,
            saving: self.saving,
            origins: self.origins.clone(),
        }
    }
}

impl Stated {
    fn rule(&self) -> Result<Rule, String> {
        let Stated { name, lhs, rhs, guard, .. } = self;
        if name.is_empty() {
            return Err(format!("the rule for `{lhs}` has an empty name"));
        }
        let width = |&bits: &u32| Width::new(bits).ok_or_else(|| format!("rule `{name}`: a width is from 1 to 128"));
        let widths = match &self.widths {
            Some(widths) => Some(widths.iter().map(width).collect::<Result<_, _>>()?),
            None => None,
        };
        let texts = Texts { lhs, rhs, guard: guard.as_deref() };
        Rule::parse(name, texts, widths).map_err(|error| error.render(&format!("rule `{name}`"), &texts.joined()))
    }
}

/// An error is a whole message, to follow the file's name.
pub(crate) fn read(text: &str) -> Result<Vec<Finding>, String> {
    /// Read first, so that a later format is refused as that and not for its first strange field.
    #[derive(Deserialize)]
    struct Header {
        schema_version: serde_json::Value,
    }
    let version = serde_json::from_str::<Header>(text).map_err(|error| error.to_string())?.schema_version;
    if version != SCHEMA_VERSION {
        return Err(format!("unknown schema_version {version}; this bitsat reads version {SCHEMA_VERSION}"));
    }
    let file: File<Stated> = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let mut findings = Vec::new();
    for stated in file.rules {
        let rule = stated.rule()?;
        let Stated { occurrences, saving, origins, .. } = stated;
        findings.push(Finding { rule, occurrences, saving, origins, is_provisional: file.shard });
    }
    Ok(findings)
}

pub(crate) fn write(rules: Vec<Record>, shard: bool) -> String {
    let file = File { schema_version: SCHEMA_VERSION, shard, rules };
    serde_json::to_string_pretty(&file).expect("it has only plain fields") + "\n"
}
