//! `bsm pack`.

use std::path::PathBuf;

use anyhow::Context;
use bsm::content::{Identity, Packed, is_zip, pack};
use clap::Args;
use serde_json::json;

use crate::output::{Outcome, Output, counted, wrong_usage};

#[derive(Args)]
#[command(after_help = "It leaves out hidden files, other zips, and a Cargo crate's source and output.")]
pub struct Pack {
    /// The folder of a game or a mod
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// The zip to write [default: ID-VERSION.zip]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Pack {
    pub fn run(self, output: Output) -> Outcome {
        if self.output.as_deref().is_some_and(|path| !is_zip(path)) {
            return Err(wrong_usage("--output must end in .zip"));
        }
        let Packed { identity: Identity { id, version, .. }, bytes } = pack(&self.folder)?;
        let path = self.output.unwrap_or_else(|| format!("{id}-{version}.zip").into());
        let file = path.display().to_string();
        crate::fmt::replace(&path, &bytes).with_context(|| format!("can't write `{file}`"))?;
        output.result(
            || json!({ "id": id.as_str(), "version": version.to_string(), "file": file, "bytes": bytes.len() }),
            [format!("packed {id} {version} into {file}, {}", counted(bytes.len(), "byte"))],
        );
        Ok(true)
    }
}
