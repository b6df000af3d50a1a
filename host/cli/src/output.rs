//! Results go to standard output, as text or as one JSON document. All else goes to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write, stderr, stdout};
use std::process::ExitCode;

use bsm::content::printable;
use bsm::{LoadError, LoadReport, QueryError, ReplayError, Report};
use clap::error::ErrorKind;
use itertools::Itertools;
use serde_json::{Value, json};

/// Whether what the command looked at is in order.
pub type Outcome = anyhow::Result<bool>;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
    pub colour: bool,
}

impl Output {
    /// Each line of the text is made safe for a terminal.
    pub fn result(self, document: impl FnOnce() -> Value, lines: impl IntoIterator<Item = impl Display>) {
        let mut out = BufWriter::new(stdout().lock());
        // A reader that has gone, as `head` does, is no fault.
        let _ = if self.json {
            writeln!(out, "{:#}", document())
        } else {
            lines.into_iter().try_for_each(|line| writeln!(out, "{}", printable(&line.to_string())))
        };
    }

    /// For a JSON document that is too large to hold whole.
    pub fn stream(
        self,
        write: impl FnOnce(&mut BufWriter<StdoutLock>) -> serde_json::Result<()>,
    ) -> io::Result<()> {
        let mut out = BufWriter::new(stdout().lock());
        let written =
            write(&mut out).map_err(io::Error::from).and_then(|()| writeln!(out)).and_then(|()| out.flush());
        written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    }

    pub fn diagnostics(self, report: &Report) {
        let _ = stderr().write_all(report.render(self.colour).as_bytes());
    }

    pub fn failure(self, error: anyhow::Error) -> ExitCode {
        if let Some(usage) = error.downcast_ref::<clap::Error>() {
            let _ = usage.print();
            return ExitCode::from(2);
        }
        let cause = error.chain().find_map(|cause| cause.downcast_ref::<Report>());
        let (message, report) = match (error.downcast_ref(), error.downcast_ref(), cause) {
            (Some(report), ..) | (_, Some(QueryError::Script(report)), _) => (tally(report), report),
            (.., Some(report)) => (error.chain().take_while(|it| !it.is::<Report>()).join(": "), report),
            _ => (format!("{error:#}"), &Report::default()),
        };
        self.diagnostics(report);
        let _ = writeln!(stderr(), "error: {}", printable(&message));
        let mut document = json!({ "error": message, "diagnostics": report });
        if let Some(LoadError::Loss(report)) = error.downcast_ref() {
            list_losses(report);
            (document["losses"], document["notes"]) = (json!(report.losses), json!(report.notes));
        }
        if let Some(ReplayError::Mismatch { step, .. }) = error.downcast_ref() {
            document["step"] = json!(step);
        }
        self.result(|| document, [""; 0]);
        ExitCode::FAILURE
    }
}

fn list_losses(LoadReport { notes, losses }: &LoadReport) {
    let losses = losses.iter().map(|loss| format!("  - {loss}"));
    let notes = notes.iter().map(|note| format!("note: since the save, {note}"));
    let help = "help: restore the mod, declare the change under `migrations`, or pass --allow-loss";
    for line in losses.chain(notes).chain([help.into()]) {
        let _ = writeln!(stderr(), "{}", printable(&line));
    }
}

/// A mistake in a flag that shows only once the game is loaded.
pub fn wrong_usage(message: impl Display) -> anyhow::Error {
    clap::Error::raw(ErrorKind::InvalidValue, format!("{}\n", printable(&message.to_string()))).into()
}

/// "1 error", "2 errors".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn tally(report: &Report) -> String {
    format!("{}, {}", counted(report.errors(), "error"), counted(report.warnings(), "warning"))
}
