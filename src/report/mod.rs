//! Results as JSON, text and a page. Knows nothing of how they were reached. `docs/formats.md` describes the JSON.

mod entry;
mod rules;
mod text;

pub(crate) use entry::{Entry, Status};
pub(crate) use rules::{general_rule, rules_page};
pub(crate) use text::{counts, findings, remarks, savings, table, verdict};

#[derive(serde::Serialize)]
struct Report<'a> {
    schema_version: u32,
    command: &'a str,
    results: &'a [Entry],
}

pub(crate) fn json(command: &str, results: &[Entry]) -> String {
    serde_json::to_string_pretty(&Report { schema_version: 1, command, results }).expect("it has only plain fields")
        + "\n"
}

/// The page carries the report as data and shows every string as text. Without a `<`, the data cannot end its element.
pub(crate) fn page(command: &str, results: &[Entry]) -> String {
    let data =
        serde_json::to_string(&Report { schema_version: 1, command, results }).expect("it has only plain fields");
    include_str!("page.html").replacen("@REPORT@", &data.replace('<', "\\u003c"), 1)
}
