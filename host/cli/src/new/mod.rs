//! `bsm new`.

mod templates;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bsm::Loader;
use clap::{Args, Subcommand};
use itertools::Itertools;
use serde_json::json;

use self::templates::{Files, Parent};
use crate::output::{Outcome, Output, wrong_usage};
use crate::saved::cannot;

#[derive(Args)]
pub struct New {
    #[command(subcommand)]
    what: What,
}

#[derive(Subcommand)]
enum What {
    /// A small game to grow your own from
    Game(Project),
    /// A mod for a game
    Mod {
        #[command(flatten)]
        project: Project,
        /// The game's folder or zip
        #[arg(long = "for", value_name = "GAME")]
        game: PathBuf,
    },
}

#[derive(Args)]
struct Project {
    /// The folder to write to. No file in it is overwritten
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Add a system in Rust, and the SDK that it is built with
    #[arg(long)]
    wasm: bool,
    /// Its id [default: the folder's name]
    #[arg(long)]
    id: Option<String>,
}

impl New {
    pub fn run(self, output: Output) -> Outcome {
        let (project, game) = match self.what {
            What::Game(project) => (project, None),
            What::Mod { project, game } => (project, Some(game)),
        };
        let folder = resolved(&project.folder).with_context(|| cannot("use", &project.folder))?;
        let id = project.id(&folder)?;
        if let Some(outer) = bsm::content::editing::root_of(&folder.join("file")) {
            anyhow::bail!("`{}` is a game or a mod already, and one can't lie in another", outer.display());
        }
        let files = match game {
            None => templates::game(&id, project.wasm),
            Some(game) => templates::game_mod(&id, &parent(&game, &folder, &id)?, project.wasm),
        };
        let written = write(&project.folder, files)?;

        let next = ["check", "test", "run"].map(|command| format!("  bsm {command}"));
        let build = project.wasm.then(|| "  bsm build".to_owned());
        let head = format!("made {id} in `{}`. In that folder, try:", project.folder.display());
        output.result(|| json!({ "id": id, "files": written }), [head].into_iter().chain(build).chain(next));
        Ok(true)
    }
}

impl Project {
    /// It begins the names of fields and of Rust functions too.
    fn id(&self, folder: &Path) -> Result<String> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let name: String = unicode_normalization::UnicodeNormalization::nfc(&*name).collect();
        let words = name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        let id = self.id.clone().unwrap_or_else(|| words.collect_vec().join("_"));
        if id.starts_with(char::is_alphabetic)
            && id.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        {
            return Ok(id);
        }
        Err(wrong_usage(format!(
            "`{id}` can't be an id: give --id a letter and then letters, digits and `_`"
        )))
    }
}

fn parent(game: &Path, folder: &Path, id: &str) -> Result<Parent> {
    let content = Loader::new(game).without_wasm().load()?;
    let (game, bsm::content::Mod { id: game_id, version, .. }) = (resolved(game)?, &content.mods[0]);
    if game_id == id {
        return Err(wrong_usage(format!("`{id}` is the game's own id: give another with --id")));
    }
    // Relative, so that the two can move together. Across drives there is no such path.
    let shared = game.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).filter(|_| shared > 0).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(game.components().skip(shared)).collect();
    let path =
        path.to_str().context("the game's path is not Unicode")?.replace(std::path::MAIN_SEPARATOR, "/");
    Ok(Parent { id: game_id.to_string(), version: version.to_string(), path })
}

/// Through links and `..`, also if its last parts do not exist yet.
fn resolved(path: &Path) -> std::io::Result<PathBuf> {
    let step = |mut so_far: PathBuf, part| {
        match part {
            Component::ParentDir => _ = so_far.pop(),
            _ => so_far.push(part),
        }
        so_far.canonicalize().unwrap_or(so_far)
    };
    Ok(std::path::absolute(path)?.components().fold(PathBuf::new(), step))
}

/// Writes nothing if any file is in the way.
fn write(folder: &Path, mut files: Files) -> Result<Vec<String>> {
    let exists = |name: &str| folder.join(name).symlink_metadata().is_ok();
    // A fresh repository often has its own.
    files.retain(|(name, _)| name != ".gitignore" || !exists(name));
    let taken = files.iter().map(|file| &file.0).filter(|name| exists(name)).take(5).join("`, `");
    ensure!(taken.is_empty(), "nothing was written, since `{}` already has `{taken}`", folder.display());
    for (name, bytes) in &files {
        let path = folder.join(name);
        let write = |()| File::create_new(&path)?.write_all(bytes);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(write)
            .with_context(|| cannot("write", &path))?;
    }
    Ok(files.into_iter().map(|file| file.0).collect())
}
