//! Found rules for people: as lines for a terminal, and as a page of reports that are ready to file.

use crate::ProvedRule;
use crate::api::in_runs;
use crate::lang::diagnostic::inert;

/// How many of a rule's origins the page lists.
const MAX_ORIGINS: usize = 12;

/// What is known of a rule, a sentence each.
fn facts(entry: &ProvedRule) -> Vec<String> {
    let mut facts = vec![if entry.proof.all_widths {
        "proved at all widths".to_owned()
    } else {
        format!("proved at widths {}", in_runs(&entry.widths()))
    }];
    facts.extend(entry.necessity.as_ref().map(ToString::to_string));
    facts.extend(entry.obstacle.map(|obstacle| format!("the constants stay, since {obstacle}")));
    facts.push(entry.in_llvm.as_ref().map_or("not decided as an LLVM fold".to_owned(), ToString::to_string));
    facts
}

/// What `generalize` prints under a pair's verdict.
pub fn general_rule(entry: &ProvedRule) -> String {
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
fn report(entry: &ProvedRule) -> String {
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

/// A page that gives each rule as a report to file.
pub fn rules_page(entries: &[ProvedRule]) -> String {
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
