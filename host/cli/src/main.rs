//! The `bsm` command: a thin front end to the library.

mod build;
mod check;
mod digest;
mod doc;
mod ending;
mod eval;
mod fmt;
mod game;
mod help;
mod inspect;
mod lsp;
mod mods;
mod network;
mod new;
mod output;
mod pack;
mod play;
mod play_through;
mod profile;
mod progress;
mod replay;
mod run;
mod saved;
mod sdk;
mod test;
mod verify;
mod watch;

use std::io::{IsTerminal, stderr};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::output::Output;

/// Loading is mostly small allocations, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Checks, tests and runs moddable, deterministic strategy games.
///
/// Exit status: 0 success; 1 the content, a test or a file is at fault; 2 wrong usage.
#[derive(Parser)]
#[command(name = "bsm", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Write one JSON document to standard output
    #[arg(long, global = true)]
    json: bool,
    /// Leave out the lines that scripts and guests log
    #[arg(long, short, global = true)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Start a game or a mod
    New(new::New),
    /// Report every mistake in a game and its mods
    Check(check::Check),
    /// Run the content tests of a game and its mods
    Test(test::Test),
    /// Simulate, and print the digest and the checksum
    Run(run::Run),
    /// Ask for a value, a condition, or what an effect would change
    Eval(eval::Eval),
    /// Host a game for other players, and print the invite
    Host(network::Host),
    /// Join a hosted game with its invite
    Join(network::Join),
    /// Play in a browser, alone or with others
    Play(play::Play),
    /// Play a recording, and check its checksums
    Replay(replay::Replay),
    /// Print a save as JSON
    Dump(inspect::Dump),
    /// List the cells in which two saves differ
    Diff(inspect::Diff),
    /// Prove that every engine, thread count and save gives the same states
    Verify(verify::Verify),
    /// Show the load order, the conflicts, and what each mod changes
    Mods(mods::Mods),
    /// Print the hash that players compare before they play together
    Digest(digest::Digest),
    /// Compile the Rust of a game or a mod to its Wasm
    Build(build::Build),
    /// Make a zip of a game or a mod, to give to players
    Pack(pack::Pack),
    /// Give .bsm files the one style
    Fmt(fmt::Fmt),
    /// Write a searchable manual of a game with its mods
    Doc(doc::Doc),
    /// Serve an editor: diagnostics, completion, rename and more
    Lsp(lsp::Lsp),
    /// Print the script that lets a shell complete this command
    Completions(help::Completions),
}

fn main() -> ExitCode {
    let matches = help::with_examples(Cli::command()).get_matches();
    let Cli { command, json, quiet } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    tracing_subscriber::fmt()
        .with_writer(stderr)
        .with_max_level(if quiet { tracing::Level::WARN } else { tracing::Level::INFO })
        .without_time()
        .with_target(false)
        .init();
    let output = Output { json, colour: stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none() };
    let done = match command {
        Command::Check(it) => it.run(output),
        Command::Test(it) => it.run(output),
        Command::Run(it) => it.run(output),
        Command::Eval(it) => it.run(output),
        Command::Host(it) => it.run(output),
        Command::Join(it) => it.run(output),
        Command::Play(it) => it.run(output),
        Command::Replay(it) => it.run(output),
        Command::Dump(it) => it.run(output),
        Command::Diff(it) => it.run(output),
        Command::Verify(it) => it.run(output),
        Command::Mods(it) => it.run(output),
        Command::Digest(it) => it.run(output),
        Command::Build(it) => it.run(output),
        Command::Pack(it) => it.run(output),
        Command::New(it) => it.run(output),
        Command::Fmt(it) => it.run(output),
        Command::Doc(it) => it.run(output),
        Command::Lsp(it) => it.run(),
        Command::Completions(it) => it.run(Cli::command()),
    };
    match done {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => output.failure(error),
    }
}
