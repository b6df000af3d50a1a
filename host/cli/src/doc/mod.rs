//! `bsm doc`: a manual of one game with its mods, as a site that needs no server.

mod pages;
mod site;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use itertools::Itertools;
use serde_json::json;

use crate::game::GameArgs;
use crate::output::{Outcome, Output, counted};
use crate::saved::cannot;

/// Lists the files of the last run, so that the next removes those and no others.
const WRITTEN: &str = ".bsm-doc";

#[derive(Args)]
pub struct Doc {
    #[command(flatten)]
    game: GameArgs,
    /// The folder to write to. Only files that this command wrote are replaced
    #[arg(long, short, value_name = "DIR", default_value = "target/manual")]
    output: PathBuf,
}

impl Doc {
    pub fn run(self, output: Output) -> Outcome {
        let analysis = self.game.loader()?.analyse();
        let Some(schema) = analysis.schema().filter(|_| analysis.report().errors() == 0) else {
            return Err(analysis.report().clone().into());
        };
        let files = pages::render(&site::Site::of(&analysis, schema));
        write(&self.output, &files).with_context(|| cannot("write", &self.output))?;
        let (index, pages) =
            (self.output.join("index.html"), files.iter().filter(|it| it.0.ends_with(".html")).count());
        let line = format!("wrote {}: open {}", counted(pages, "page"), index.display());
        output.result(|| json!({ "index": index.to_string_lossy(), "pages": pages }), [line]);
        Ok(true)
    }
}

fn write(folder: &Path, files: &[(String, String)]) -> Result<()> {
    fs::create_dir_all(folder)?;
    let earlier = fs::read_to_string(folder.join(WRITTEN)).unwrap_or_default();
    let mut present: Vec<String> =
        fs::read_dir(folder)?.map_ok(|it| it.file_name().to_string_lossy().into_owned()).try_collect()?;
    let foreign = present.extract_if(.., |name| !earlier.lines().contains(name.as_str())).collect_vec();
    let in_the_way = files.iter().map(|file| &file.0).find(|name| foreign.contains(name));
    ensure!(
        in_the_way.is_none(),
        "it holds a `{}` that this command did not write",
        in_the_way.map_or("", |it| it)
    );
    present.iter().try_for_each(|name| fs::remove_file(folder.join(name)))?;
    fs::write(folder.join(WRITTEN), files.iter().map(|file| &file.0).join("\n"))?;
    Ok(files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?)
}
