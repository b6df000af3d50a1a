//! `bsm fmt`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;
use bsm::Report;
use bsm::content::{check_syntax, printable, script_files};
use clap::Args;
use rayon::prelude::*;
use serde_json::json;

use crate::output::{Outcome, Output, counted};
use crate::saved::cannot;

#[derive(Args)]
pub struct Fmt {
    /// Files of any extension, and folders of .bsm files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Change nothing, and fail if a file is not formatted
    #[arg(long)]
    check: bool,
    /// Take the .txt files in folders too
    #[arg(long)]
    txt: bool,
}

enum State {
    Formatted,
    Changed,
    /// It has syntax errors.
    Broken,
}

impl Fmt {
    pub fn run(self, output: Output) -> Outcome {
        let files = script_files(&self.paths, if self.txt { &["bsm", "txt"] } else { &["bsm"] });
        if files.is_empty() && !self.txt {
            tracing::warn!("found no .bsm file; --txt takes .txt files too");
        }
        let states: Vec<Result<State>> = files
            .par_iter()
            .map(|(path, listed)| match listed {
                Ok(()) => self.format(path),
                Err(error) => Err(anyhow::anyhow!("{}: {error}", cannot("read", path))),
            })
            .collect();
        let (mut changed, mut broken, mut failures) = (Vec::new(), Vec::new(), 0);
        for ((path, _), state) in files.iter().zip(states) {
            match state {
                Ok(State::Formatted) => {}
                Ok(State::Changed) => changed.push(path.display().to_string()),
                Ok(State::Broken) => broken.push(path.clone()),
                Err(error) => {
                    failures += 1;
                    tracing::error!("{}", printable(&format!("{error:#}")));
                }
            }
        }
        let report: Report = check_syntax(&broken).0;
        if !output.json {
            output.diagnostics(&report);
        }
        let (verb, left) = (if self.check { "would change" } else { "changed" }, broken.len() + failures);
        let summary = format!(
            "{}: {} {verb}, {left} left alone for errors",
            counted(files.len(), "file"),
            changed.len()
        );
        let lines = changed.iter().map(|path| format!("{verb} {path}")).chain([summary]);
        output.result(|| json!({ "files": files.len(), "changed": changed, "diagnostics": report }), lines);
        Ok(left == 0 && (!self.check || changed.is_empty()))
    }

    fn format(&self, path: &Path) -> Result<State> {
        let bytes = bsm::content::read_limited(path).with_context(|| cannot("read", path))?;
        let Some(formatted) = bsm_syntax::format(&bytes) else { return Ok(State::Broken) };
        if formatted == bytes {
            return Ok(State::Formatted);
        }
        if !self.check {
            anyhow::ensure!(
                formatted.len() <= bsm_syntax::MAX_FILE_SIZE,
                "`{}` would grow past the limit of a file's size",
                path.display()
            );
            // Replacing it would get past its being read-only.
            std::fs::File::options().write(true).open(path).with_context(|| cannot("write", path))?;
            // A link stays a link.
            path.canonicalize()
                .and_then(|target| replace(&target, &formatted))
                .with_context(|| cannot("write", path))?;
        }
        Ok(State::Changed)
    }
}

/// Whoever reads the file, and a crash, finds all of the old bytes or all of the new.
pub fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(bytes)?;
    file.commit()
}
