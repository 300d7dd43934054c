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
pub use text::{counts, machine_savings, remarks, savings};

use findings::Finding;
use serde::Serialize;

const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
struct Report<'a> {
    schema_version: u32,
    command: &'a str,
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
        let report = Report { schema_version: SCHEMA_VERSION, command, results, findings: findings::ranked(results) };
        match self {
            Format::Json => pretty(&report),
            Format::Page => page(&report),
            Format::Sarif => pretty(&sarif::log(results, &report.findings)),
        }
    }
}
