//! Every `console` block of the README and `docs/` is run, and must print what it shows. A command exits with 0, unless it
//! ends in a comment such as `# exits 1`. `BITSAT_UPDATE=1` rewrites the blocks.

use crate::sandbox::{Sandbox, assert_expected, own, read};
use crate::{files, trial};
use libtest_mimic::Trial;

const EXITS: &str = "  # exits ";

/// The commands of a page run in order, in one folder.
fn check(page: &str) {
    let (sandbox, mut replayed, mut in_transcript) = (Sandbox::new(), String::new(), false);
    sandbox.ok("ln -s $ROOT/corpus $ROOT/examples $ROOT/rules .");
    for line in read(own(page)).lines() {
        if line.starts_with("```") {
            in_transcript = line == "```console";
            replayed.extend([line, "\n"]);
        } else if !in_transcript {
            replayed.extend([line, "\n"]);
        } else if let Some(command) = line.strip_prefix("$ ") {
            let command = command.split(EXITS).next().unwrap();
            let run = sandbox.run(&format!("exec 2>&1; {command}"));
            let ending = if run.code == 0 { String::new() } else { format!("{EXITS}{}", run.code) };
            replayed += &format!("$ {command}{ending}\n{}", run.out);
        }
    }
    assert_expected(page, &replayed);
}

pub fn trials() -> Vec<Trial> {
    let pages = files("docs", &[".md"]).into_iter().map(|name| format!("docs/{name}")).chain(["README.md".into()]);
    let pages = pages.filter(|page| read(own(page)).contains("```console"));
    pages.map(|page| trial(page.clone(), move || check(&page))).collect()
}
