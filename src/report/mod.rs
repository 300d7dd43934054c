//! Results as JSON, SARIF, text and a page. Knows nothing of how they were reached. `docs/formats.md` describes the JSON.

mod diagnostics;
mod entry;
mod findings;
mod notation;
mod optimized;
mod patches;
mod places;
mod rules;
mod sarif;
mod table;
mod text;

pub use diagnostics::diagnostics;
pub use entry::{Entry, Status};
pub use patches::{patch_remark, patch_summary};
pub use rules::{general_rule, rules_page};
pub use table::table;
pub use text::{counts, machine_savings, remarks, savings, synthesis};

use findings::Finding;
use serde::Serialize;

const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
struct Report<'a> {
    schema_version: u32,
    command: &'a str,
    /// Those of the one result of `synthesize`.
    #[serde(skip_serializing_if = "Option::is_none")]
    cost_after: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lower_bound: Option<u32>,
    results: &'a [Entry],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    findings: Vec<Finding<'a>>,
}

/// What a report is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Report JSON.
    Json,
    /// A page of HTML that needs no other file.
    Page,
    /// SARIF 2.1.
    Sarif,
}

fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("it has only plain fields") + "\n"
}

/// The page carries the report as data and shows every string as text. Without a `<`, the data cannot end its element.
fn page(report: &Report) -> String {
    let data = serde_json::to_string(report).expect("it has only plain fields").replace('<', "\\u003c");
    include_str!("page.html").replacen("@SCRIPT@", include_str!("page.js"), 1).replacen("@REPORT@", &data, 1)
}

impl Format {
    /// The report of one run of a command, such as `optimize`.
    pub fn write(self, command: &str, results: &[Entry]) -> String {
        let only = results.first().filter(|_| command == "synthesize");
        let (cost_after, lower_bound) = only.map_or((None, None), |only| (only.cost_after, only.lower_bound));
        let report = Report {
            schema_version: SCHEMA_VERSION,
            command,
            cost_after,
            lower_bound,
            results,
            findings: findings::ranked(results),
        };
        match self {
            Format::Json => pretty(&report),
            Format::Page => page(&report),
            Format::Sarif => pretty(&sarif::log(results, &report.findings)),
        }
    }
}
