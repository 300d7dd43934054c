//! The commands and options in `docs/reference.md` are written from their definitions. `BITSAT_UPDATE=1` rewrites them.

use super::args::Cli;
use clap::{Arg, Command, CommandFactory};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
const START: &str = "<!-- Generated from src/cli/args.rs by `BITSAT_UPDATE=1 scripts/test`. -->\n";
const END: &str = "<!-- End of the generated part. -->\n";

fn spelling(argument: &Arg) -> String {
    let flags =
        [argument.get_short().map(|short| format!("-{short}")), argument.get_long().map(|long| format!("--{long}"))];
    let mut words: Vec<String> = vec![flags.into_iter().flatten().collect::<Vec<_>>().join(", ")];
    if argument.is_last_set() {
        words[0] = "--".into();
    }
    let names = argument.get_value_names().filter(|_| argument.get_action().takes_values());
    words.extend(names.into_iter().flatten().map(ToString::to_string));
    words.join(" ").trim().to_owned()
}

fn meaning(argument: &Arg) -> String {
    let mut text = argument.get_help().map(ToString::to_string).unwrap_or_default();
    if argument.get_action().takes_values() {
        let values: Vec<String> =
            argument.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())).collect();
        if !values.is_empty() {
            text += &format!(": {}", values.join(", "));
        }
        text.extend(argument.get_default_values().iter().map(|value| format!(" [default: {}]", value.display())));
    }
    text.replace('|', "\\|")
}

fn table(command: &Command) -> String {
    let arguments = command.get_arguments().filter(|argument| !argument.is_hide_set());
    let rows = arguments.map(|argument| format!("| `{}` | {} |\n", spelling(argument), meaning(argument)));
    format!("| Argument | Meaning |\n| --- | --- |\n{}", rows.collect::<String>())
}

fn section(command: &Command) -> String {
    let examples = command.get_after_help().unwrap().to_string();
    let examples: String = examples.lines().skip(1).flat_map(|line| [line.trim(), "\n"]).collect();
    format!(
        "\n### {}\n\n{}.\n\n```sh\n{examples}```\n\n{}",
        command.get_name(),
        command.get_about().unwrap(),
        table(command)
    )
}

#[test]
fn the_reference_has_every_option() {
    let (cli, page) = (Cli::command(), std::fs::read_to_string(PAGE).unwrap());
    let sections: String = cli.get_subcommands().map(section).collect();
    let (head, tail) = (page.split_once(START).unwrap().0, page.split_once(END).unwrap().1);
    let current = format!("{head}{START}\nEvery command takes this:\n\n{}{sections}\n{END}{tail}", table(&cli));
    if std::env::var_os("BITSAT_UPDATE").is_some() {
        return std::fs::write(PAGE, current).unwrap();
    }
    assert!(page == current, "docs/reference.md is out of date");
}
