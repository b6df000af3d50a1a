//! The examples in `--help`, and `bsm completions`.

use std::io::Write;

use clap::{Args, Command};
use clap_complete::Shell;
use itertools::Itertools;

use crate::output::Outcome;

/// Each is shown with the command that it uses.
const EXAMPLES: &[(&str, &str)] = &[
    ("bsm new game shire", "A small game, in the folder `shire`"),
    ("bsm new mod salt --for shire --wasm", "A mod for it, with a system in Rust"),
    ("bsm check shire --mod salt", "A game with one mod"),
    ("bsm check --watch", "The game or mod in this folder, again after every change"),
    ("bsm check --syntax notes.txt events", "Only parse a file and a folder"),
    ("bsm test shire --mods mods --filter famine", "Some tests, with all the mods in a folder"),
    ("bsm test salt --build --watch", "A mod with Wasm, again after every change"),
    ("bsm run shire --until 1600.1.1 --print town:brill.gold", "A century, and then one value"),
    ("bsm run shire --load old.save --steps 30 --save new.save", "Go on from a save"),
    ("bsm run shire --watch --print town:brill.gold", "Change the rules while it runs"),
    ("bsm eval shire --on town:brill --formula income --explain", "A value, step by step"),
    ("bsm eval shire --on town:brill --what-if add_gold=income", "What an effect would change"),
    (
        "bsm host shire --listen 192.168.1.5:4444 --as town:brill",
        "Wait for one more player, and print the invite",
    ),
    ("bsm join shire INVITE --fetch-mods", "Join, and take the mods that you lack from the host"),
    ("bsm replay shire match.replay", "Check a recording that --record wrote"),
    ("bsm dump old.save", "Every table in a save"),
    ("bsm diff old.save new.save", "What changed between two saves"),
    ("bsm verify shire --mod salt --steps 365", "A year, in every way that it can be run"),
    ("bsm play shire --mod salt --watch", "Play, and see each change to the files at once"),
    (
        "bsm play shire --host --listen 192.168.1.5:7777",
        "Play with one other, who passes the invite to --join",
    ),
    ("bsm mods shire --mods mods", "Which mods get in each other's way"),
    ("bsm digest shire --mod salt --write mine.json", "Write a file for another player"),
    ("bsm digest shire --against mine.json", "Say how this set of mods differs from that"),
    ("bsm build salt", "Compile salt/src/lib.rs"),
    ("bsm pack salt", "Write salt-0.1.0.zip"),
    ("bsm fmt", "Format every .bsm file below this folder"),
    ("bsm fmt --check shire salt", "Only say which files would change"),
    ("bsm doc shire --mod salt --output manual", "Write manual/index.html"),
    ("bsm lsp", "What an editor runs"),
    ("bsm completions bash", "Save it as ~/.local/share/bash-completion/completions/bsm"),
    ("bsm completions zsh", "Save it as _bsm, in a folder of $fpath"),
    ("bsm completions fish", "Save it as ~/.config/fish/completions/bsm.fish"),
];
const FIRST_STEPS: &str =
    "To begin:\n  bsm new game shire\n  bsm run shire\n  bsm new mod salt --for shire\n  bsm test salt";

pub fn with_examples(bsm: Command) -> Command {
    bsm.after_help(FIRST_STEPS).mut_subcommands(|command| {
        let examples = examples_of(&command).map(|(line, what)| format!("  # {what}\n  {line}")).join("\n");
        let notes = command.get_after_help().map(|notes| format!("{notes}\n\n")).unwrap_or_default();
        if examples.is_empty() {
            command
        } else {
            command.after_help(format!("{notes}Examples:\n{examples}"))
        }
    })
}

fn examples_of(command: &Command) -> impl Iterator<Item = &(&'static str, &'static str)> {
    EXAMPLES.iter().filter(|(line, _)| line.split(' ').nth(1) == Some(command.get_name()))
}

#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut bsm: Command) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut bsm, "bsm", &mut script);
        // A reader that has gone, as `head` does, is no fault.
        _ = std::io::stdout().write_all(&script);
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::{EXAMPLES, examples_of};
    use crate::Cli;

    #[test]
    fn every_command_has_examples_that_parse() {
        for command in Cli::command().get_subcommands() {
            assert!(examples_of(command).next().is_some(), "`{command}` has no example");
        }
        for (line, _) in EXAMPLES {
            Cli::try_parse_from(line.split(' ')).unwrap_or_else(|error| panic!("{line}: {error}"));
        }
    }
}
