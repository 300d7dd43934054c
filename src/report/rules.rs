//! Found rules for people: as lines for a terminal, and as a page of reports that are ready to file.

use super::text::{inert, widths};
use crate::discover::Entry;

/// How many of a rule's origins the page lists.
const MAX_ORIGINS: usize = 12;

/// What is known of a rule, a sentence each.
fn facts(entry: &Entry) -> Vec<String> {
    let proved: Vec<u32> = entry.proof.proved.iter().map(|width| width.bits()).collect();
    let mut facts = vec![if entry.proof.all_widths {
        "proved at all widths".to_owned()
    } else {
        format!("proved at widths {}", widths(&proved))
    }];
    facts.extend(entry.necessity.as_ref().map(ToString::to_string));
    facts.extend(entry.in_llvm.as_ref().map(ToString::to_string));
    facts
}

/// What `generalize` prints under a pair's verdict.
pub(crate) fn general_rule(entry: &Entry) -> String {
    let mut text = format!("  {}\n", inert(&entry.finding.rule.to_string()));
    for fact in facts(entry) {
        text += &format!("    {}\n", inert(&fact));
    }
    text
}

fn code_block(language: &str, code: &str) -> String {
    format!("```{language}\n{}\n```\n", code.trim_end())
}

/// A report in Markdown, which is what bug trackers take.
fn report(entry: &Entry) -> String {
    let finding = &entry.finding;
    let mut text = String::from("The general rule, in which capitals are constants:\n\n");
    text += &code_block("lisp", &finding.rule.to_string());
    text.push('\n');
    for fact in facts(entry) {
        text += &format!("- {fact}\n");
    }
    if let Some(example) = entry.example_module() {
        text += &format!("\nAn example, whose cost falls from {} to {}:\n\n", entry.cost_before(), entry.cost_after());
        text += &code_block("llvm", &example);
    }
    if let Some(general) = entry.general_module() {
        text += "\nThe general rule, for Alive2:\n\n";
        text += &code_block("llvm", &general);
    }
    if !finding.origins.is_empty() {
        text += &format!("\nOccurrences: {}, in these functions:\n\n", finding.occurrences);
        let mut origins: Vec<String> = finding.origins.iter().take(MAX_ORIGINS).map(|origin| inert(origin)).collect();
        if finding.origins.len() > MAX_ORIGINS {
            origins.push(format!("and {} more", finding.origins.len() - MAX_ORIGINS));
        }
        text += &code_block("text", &origins.join("\n"));
    }
    text
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub(crate) fn rules_page(entries: &[Entry]) -> String {
    let mut sections = String::new();
    for (at, entry) in entries.iter().enumerate() {
        let finding = &entry.finding;
        sections += &format!(
            "<section><h2>{}. {}</h2><p>Functions helped: {}. Cost saved in all: {}. <button>Copy</button></p><pre>{}</pre></section>\n",
            at + 1,
            escape(&finding.rule.name),
            finding.origins.len(),
            finding.saving,
            escape(&report(entry)),
        );
    }
    if entries.is_empty() {
        sections += "<p>No rule was found.</p>";
    }
    include_str!("rules.html").replacen("@RULES@", &sections, 1)
}
