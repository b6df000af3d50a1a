//! Makes the host's set of mods from the player's own, and from those that the host sends.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bsm::content::{Difference, Identity, ModDigest};
use bsm::{Digest, Game, Loader, Report};
use itertools::Itertools;
use tempfile::NamedTempFile;

/// Leave to take missing or differing mods from the host. None of the player's own files is changed.
#[derive(Clone, Debug)]
pub struct Fetch {
    /// What the player's game was loaded with.
    pub loader: Loader,
    /// Where fetched mods are kept, and found again the next time.
    pub folder: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("no mod can mend this: {}", .0.iter().join("; "))]
    Unmendable(Vec<Difference>),
    #[error("they do not load")]
    Unloadable(#[source] Report),
    #[error("they are not what the host's digest says: {}", .0.iter().join("; "))]
    NotAsPromised(Vec<Difference>),
    #[error("can't write in `{}`", .0.display())]
    Folder(PathBuf, #[source] io::Error),
}

pub(super) struct Plan<'a> {
    fetch: &'a Fetch,
    theirs: Digest,
    /// In the host's order.
    paths: Vec<PathBuf>,
    /// The player's mods that the simulation can't notice.
    own_texts: Vec<PathBuf>,
    wanted: VecDeque<Wanted>,
    /// Each with the name that it gets once it is checked.
    arrived: Vec<(NamedTempFile, PathBuf)>,
    /// Those of `paths` that are not the player's own.
    fetched: Vec<PathBuf>,
}

/// A mod that is yet to come, with its place in [`Plan::paths`].
#[derive(Clone, Copy)]
enum Wanted {
    InDigest(usize),
    /// It is not there yet, since nothing is known of it.
    Text(usize),
}

impl<'a> Plan<'a> {
    pub fn new(fetch: &'a Fetch, game: &Game, theirs: Digest) -> Result<Self, FetchError> {
        let ours = game.digest();
        let first = |digest: &Digest| Digest {
            mods: digest.mods.iter().take(1).cloned().collect(),
            settings: Default::default(),
            engine: digest.engine.clone(),
        };
        let unmendable = first(&ours).differences(&first(&theirs));
        if !unmendable.is_empty() {
            return Err(FetchError::Unmendable(unmendable));
        }
        let own = fetch.loader.paths().skip(1).filter_map(|path| Some((Identity::of(path).ok()?.id, path)));
        let own = own.collect_vec();
        let (mut paths, mut wanted, mut fetched) = (Vec::new(), VecDeque::new(), Vec::new());
        for hosts in theirs.mods.iter().skip(1) {
            if let Some((_, path)) = own.iter().find(|(id, _)| *id == hosts.id && ours.mods.contains(hosts)) {
                paths.push(path.to_path_buf());
                continue;
            }
            let path = fetch.folder.join(file_name(hosts));
            wanted.extend((!path.is_file()).then_some(Wanted::InDigest(paths.len())));
            fetched.push(path.clone());
            paths.push(path);
        }
        let is_unnoticed = |id: &str| ours.mods.iter().chain(&theirs.mods).all(|it| it.id != id);
        let own_texts = own.iter().filter(|(id, _)| is_unnoticed(id)).map(|(_, path)| path.into()).collect();
        Ok(Self { fetch, theirs, paths, own_texts, wanted, arrived: Vec::new(), fetched })
    }

    /// As places among the host's mods, where the game is first.
    pub fn wanted(&self) -> Vec<u32> {
        self.wanted.iter().map(|&(Wanted::InDigest(place) | Wanted::Text(place))| place as u32 + 1).collect()
    }

    /// Takes the places of the host's mods that are not in its digest.
    pub fn await_texts(&mut self, places: &[u32]) {
        self.wanted.extend(places.iter().map(|&place| Wanted::Text(place.saturating_sub(1) as usize)));
    }

    pub fn is_met(&self) -> bool {
        self.wanted.is_empty()
    }

    pub fn receive(&mut self, zip: &[u8]) -> Result<(), FetchError> {
        let Some(wanted) = self.wanted.pop_front() else { return Ok(()) };
        let file = hidden_file(&self.fetch.folder, zip).map_err(|error| self.unwritable(error))?;
        let name = match wanted {
            Wanted::InDigest(place) => std::mem::replace(&mut self.paths[place], file.path().into()),
            Wanted::Text(place) => {
                self.paths.insert(place.min(self.paths.len()), file.path().into());
                let name = format!("text-{:.32}.zip", blake3::hash(zip).to_hex().as_str());
                self.fetched.push_mut(self.fetch.folder.join(name)).clone()
            }
        };
        self.arrived.push((file, name));
        Ok(())
    }

    /// This fails where the host's mods need texts that the player lacks, or the player's need other mods.
    pub fn load_with_own_texts(&self) -> Option<Game> {
        self.load(&self.own_texts).ok()
    }

    /// All that the host has, and then each of the player's texts that fits.
    pub fn load_as_host(&self) -> Result<Game, FetchError> {
        // One from an earlier time may have been damaged since, and would fail every later try too.
        let forget = |_: &_| self.fetched.iter().for_each(|path| _ = std::fs::remove_file(path));
        let (mut game, mut texts) = (self.load(&[]).inspect_err(forget)?, Vec::new());
        for path in &self.own_texts {
            texts.push(path.clone());
            match self.load(&texts) {
                Ok(with_it) => game = with_it,
                Err(_) => {
                    tracing::warn!("{} does not fit the host's mods, and is left out", path.display());
                    texts.pop();
                }
            }
        }
        Ok(game)
    }

    fn load(&self, texts: &[PathBuf]) -> Result<Game, FetchError> {
        let loader = Loader::new(self.fetch.loader.paths().next().unwrap_or(Path::new(".")));
        let game =
            Game::load(&loader.with_mods(self.paths.iter().chain(texts))).map_err(FetchError::Unloadable)?;
        let differences = game.digest().differences(&self.theirs);
        if differences.is_empty() { Ok(game) } else { Err(FetchError::NotAsPromised(differences)) }
    }

    /// For once what has arrived has loaded to the host's digest. Gives the paths of the fetched mods.
    pub fn keep(mut self) -> Result<Vec<PathBuf>, FetchError> {
        for (file, name) in std::mem::take(&mut self.arrived) {
            file.persist(name).map_err(|failure| self.unwritable(failure.error))?;
        }
        Ok(self.fetched)
    }

    fn unwritable(&self, error: io::Error) -> FetchError {
        FetchError::Folder(self.fetch.folder.clone(), error)
    }
}

fn hidden_file(folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().prefix(".").suffix(".zip").tempfile_in(folder)?;
    file.write_all(bytes).map(|()| file)
}

/// The id is the host's word, so only its plain letters come into a path.
fn file_name(digest: &ModDigest) -> String {
    let id: String =
        digest.id.chars().filter(|it| it.is_ascii_alphanumeric() || *it == '_').take(40).collect();
    let alone = Digest { engine: String::new(), settings: Default::default(), mods: vec![digest.clone()] };
    format!("{id}-{:.32}.zip", alone.hash().to_hex().as_str())
}
