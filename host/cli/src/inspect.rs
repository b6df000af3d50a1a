//! `bsm dump` and `bsm diff`, which look into saves without their game.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bsm::Save;
use bsm::content::Limits;
use bsm::world::save::{self, Streamed};
use clap::Args;

use crate::output::{Outcome, Output};
use crate::saved::read_save;

#[derive(Args)]
struct SizeLimit {
    /// Refuse a save that unpacks to more; the default holds any game with the default limits
    #[arg(long, value_name = "BYTES", default_value_t = Save::size_limit(&Limits::default()))]
    size_limit: u64,
}

#[derive(Args)]
pub struct Dump {
    save: PathBuf,
    #[command(flatten)]
    limit: SizeLimit,
}

impl Dump {
    pub fn run(self, output: Output) -> Outcome {
        let save = read_save(&self.save, self.limit.size_limit)?;
        output.stream(|out| serde_json::to_writer_pretty(out, &save::Dump(&save)))?;
        Ok(true)
    }
}

#[derive(Args)]
pub struct Diff {
    from: PathBuf,
    to: PathBuf,
    #[command(flatten)]
    limit: SizeLimit,
}

impl Diff {
    pub fn run(self, output: Output) -> Outcome {
        let limit = self.limit.size_limit;
        let (from, to) = (read_save(&self.from, limit)?, read_save(&self.to, limit)?);
        let changes = || from.clock_changes_to(&to).into_iter().chain(from.changes_to(&to));
        let alike = changes().next().is_none();
        if output.json {
            let document = BTreeMap::from([("changes", Streamed(changes))]);
            output.stream(|out| serde_json::to_writer_pretty(out, &document))?;
        } else if alike {
            output.result(Default::default, ["no differences"]);
        } else {
            output.result(Default::default, changes());
        }
        Ok(alike)
    }
}
