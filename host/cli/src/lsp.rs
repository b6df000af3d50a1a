//! `bsm lsp`.

use clap::Args;

use crate::output::Outcome;

#[derive(Args)]
pub struct Lsp {
    /// Changes nothing. Some editors always pass it
    #[arg(long)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self) -> Outcome {
        bsm_lsp::serve().map_err(anyhow::Error::from_boxed)
    }
}
