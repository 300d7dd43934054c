//! Every `console` block of the README and `docs/` is run, and must print what it shows. `BITSAT_UPDATE=1` rewrites them.

use crate::corpus::assert_expected;
use crate::{Sandbox, own, read};

#[test]
fn the_transcripts_are_true() {
    let pages =
        std::fs::read_dir(own("docs")).unwrap().map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let mut commands = 0;
    for page in pages.filter(|page| page.ends_with(".md")).chain(["README.md".into()]) {
        let (sandbox, mut replayed, mut in_transcript) = (Sandbox::new(), String::new(), false);
        sandbox.ok("ln -s $ROOT/corpus $ROOT/rules .");
        for line in read(own(&page)).lines() {
            let command = line.strip_prefix("$ ").filter(|_| in_transcript);
            if line.starts_with("```") {
                in_transcript = line == "```console";
            } else if in_transcript && command.is_none() {
                continue;
            }
            replayed.extend([line, "\n"]);
            replayed.extend(command.map(|command| sandbox.run(&format!("exec 2>&1; {command}")).out));
            commands += usize::from(command.is_some());
        }
        assert_expected(&page, &replayed);
    }
    assert!(commands > 10);
}
