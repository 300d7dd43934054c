//! SARIF 2.1.0, which code scanning services and editors read.

use super::diagnostics;
use super::entry::{Entry, Place, Replacement, Status};
use super::findings::{Finding, Occurrence};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// A kind of result.
struct Rule {
    id: &'static str,
    level: &'static str,
    description: &'static str,
}

const CHEAPER: Rule =
    Rule { id: "cheaper-code", level: "warning", description: "Cheaper code is proved to do the same." };
const NEAR_MISS: Rule = Rule {
    id: "near-miss",
    level: "warning",
    description: "This agrees with a well-known function on all but a few inputs, which is often a bug.",
};
const REFUTED: Rule = Rule { id: "refuted", level: "error", description: "The claim is wrong, or holds of no input." };
const UNPROVED: Rule =
    Rule { id: "unproved", level: "warning", description: "The claim is neither proved nor refuted." };

/// A path as a URI reference: relative if the path is.
fn uri(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(path.trim_start_matches("./"), ESCAPED))
}

/// In a message, braces mark a placeholder and square brackets a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}

fn location(entry: &Entry, place: Option<&Place>) -> Value {
    let file = place.map_or(&entry.file, |place| &place.file);
    let mut physical = json!({"artifactLocation": {"uri": uri(file)}});
    // Debug info has line 0 for code that belongs to no line.
    if let Some(place) = place
        && place.line > 0
    {
        physical["region"] = json!({"startLine": place.line});
        if let Some(column) = place.column {
            physical["region"]["startColumn"] = column.into();
            if let Some(text) = &place.text {
                physical["contextRegion"] = json!({"startLine": place.line, "snippet": {"text": text}});
            }
        }
    }
    json!({
        "physicalLocation": physical,
        "logicalLocations": [{"fullyQualifiedName": entry.shown_name(), "decoratedName": entry.name}],
    })
}

fn result(rule: &Rule, text: &str, entry: &Entry, place: Option<&Place>) -> Value {
    json!({"ruleId": rule.id, "level": rule.level, "message": message(text), "locations": [location(entry, place)]})
}

fn fix(entry: &Entry, patch: &[Replacement]) -> Value {
    let replacement = |edit: &Replacement| {
        json!({
            "deletedRegion": {
                "startLine": edit.line,
                "startColumn": edit.column,
                "endLine": edit.end_line,
                "endColumn": edit.end_column,
            },
            "insertedContent": {"text": edit.text},
        })
    };
    let replacements: Vec<Value> = patch.iter().map(replacement).collect();
    json!({
        "description": message("Use the proved replacement."),
        "artifactChanges": [{"artifactLocation": {"uri": uri(&entry.file)}, "replacements": replacements}],
    })
}

/// The wins of one finding at one place.
fn cheaper_code(occurrences: &[&Occurrence]) -> Value {
    let Occurrence { entry, change, .. } = occurrences[0];
    let mut text = format!("{}: {}", diagnostics::functions(occurrences), diagnostics::saving(occurrences));
    if let Some(formula) = &change.formula {
        let [before, after] = [&formula.before, &formula.after].map(|code| diagnostics::shortened(code));
        text += &format!(": `{before}` can be `{after}`");
        if !formula.given.is_empty() {
            text += &format!(", given `{}`", formula.given.join(", "));
        }
    }
    let mut result = result(&CHEAPER, &text, entry, change.source.as_ref());
    result["occurrenceCount"] = occurrences.len().into();
    if !change.patch.is_empty() {
        result["fixes"] = json!([fix(entry, &change.patch)]);
    }
    result
}

pub(super) fn log(entries: &[Entry], findings: &[Finding]) -> Value {
    let mut results = Vec::new();
    for finding in findings {
        results.extend(finding.by_place().iter().map(|occurrences| cheaper_code(occurrences)));
    }
    let mut failures = Vec::new();
    for entry in entries {
        for miss in &entry.near_misses {
            let text = format!("{}: {}", entry.shown_name(), miss.message);
            results.push(result(&NEAR_MISS, &text, entry, miss.source.as_ref()));
        }
        let verdict = |rule: &Rule| result(rule, entry.verdict.trim_end(), entry, None);
        match entry.status {
            Status::Refuted | Status::Vacuous => results.push(verdict(&REFUTED)),
            Status::Unknown | Status::Unsupported => results.push(verdict(&UNPROVED)),
            Status::Failed => failures.push(json!({
                "level": "error",
                "message": message(entry.reason.as_deref().unwrap_or("it failed")),
                "locations": [location(entry, None)],
            })),
            _ => {}
        }
    }
    let rules = [CHEAPER, NEAR_MISS, REFUTED, UNPROVED].map(|rule| {
        json!({"id": rule.id, "shortDescription": {"text": rule.description}, "defaultConfiguration": {"level": rule.level}})
    });
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "bitsat", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "invocations": [{"executionSuccessful": failures.is_empty(), "toolExecutionNotifications": failures}],
            "results": results,
        }],
    })
}
