//! One game with the mods that are worked on, and its analysis, which is renewed in the background.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use bsm::Watcher;
use bsm::content::editing::{Analysis, Unsaved, Workspace, is_manifest};
use itertools::Itertools;

use crate::documents::{Documents, resolved};

/// A whole analysis waits for a pause in typing.
const PAUSE: Duration = Duration::from_millis(200);
/// As much as a main thread has.
const STACK: usize = 8 << 20;

pub struct Project {
    /// With every mod that is known for the game.
    pub all: Workspace,
    /// What the file that was opened or changed last needs. It stands in where `all` can't be loaded together.
    pub own: Workspace,
    /// The last that got past the manifests, if any did.
    pub analysis: Analysis,
    /// A later one that did not.
    broken: Option<Analysis>,
    /// When the next analysis starts, if anything has changed since the last began.
    due: Option<Instant>,
    running: Option<JoinHandle<Analysis>>,
    watcher: Option<Watcher>,
}

impl Project {
    /// `others` are all the games and mods in sight.
    pub fn gather(own: &Workspace, others: &[Workspace]) -> Workspace {
        let same_game = others.iter().chain([own]).filter(|other| other.game == own.game);
        Workspace {
            game: own.game.clone(),
            mods: same_game.flat_map(|it| it.mods.clone()).unique().collect(),
        }
    }

    pub fn new(all: Workspace, own: Workspace, documents: &Documents) -> Self {
        let watcher = Watcher::new(all.loader().paths())
            .inspect_err(|error| tracing::warn!("changes outside the editor will go unseen: {error}"));
        let analysis = analyse(&all, &own, documents.unsaved());
        Self { all, own, analysis, broken: None, due: None, running: None, watcher: watcher.ok() }
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.all.mods.iter().chain([&self.all.game]).any(|root| path.starts_with(root))
    }

    /// Whether it loads all that the files of this workspace need.
    pub fn serves(&self, workspace: &Workspace) -> bool {
        let loaded: Vec<&Path> = self.reporting().loader().paths().collect();
        workspace.loader().paths().all(|path| loaded.contains(&path))
    }

    /// False for a file of a mod that is left out while `own` stands in.
    pub fn reports_on(&self, path: &Path) -> bool {
        self.reporting().loader().paths().any(|root| path.starts_with(root))
    }

    /// The one whose diagnostics count.
    pub fn reporting(&self) -> &Analysis {
        self.broken.as_ref().unwrap_or(&self.analysis)
    }

    /// True if the file's diagnostics are right at once.
    pub fn edit(&mut self, path: &Path, text: &str) -> bool {
        let before = self.analysis.file(path);
        let is_done = self.analysis.edit(path, text) && (self.broken.is_none() || is_manifest(path));
        if !is_done || self.analysis.file(path) != before {
            self.outdate(if is_done { PAUSE } else { Duration::ZERO });
        }
        is_done
    }

    /// Brings the open files up to date with what the edits did to them, and names those that may differ.
    pub fn follow_edits<'d>(&mut self, documents: &'d Documents) -> Vec<&'d Path> {
        let open = documents.open.keys().map(PathBuf::as_path).filter(|_| self.broken.is_none());
        self.analysis.follow_edits(open)
    }

    pub fn outdate(&mut self, wait: Duration) {
        self.due = Some(Instant::now() + wait);
    }

    pub fn is_busy(&self) -> bool {
        self.due.is_some() || self.running.is_some()
    }

    /// Starts and ends background work. True if there are new diagnostics.
    pub fn poll(&mut self, documents: &Documents) -> bool {
        if self.watcher.as_mut().is_some_and(Watcher::changed) {
            self.outdate(Duration::ZERO);
        }
        let finished = self.running.take_if(|running| running.is_finished()).and_then(|it| it.join().ok());
        let is_renewed = finished.is_some_and(|analysis| self.accept(analysis, documents));
        if self.running.is_none() && self.due.take_if(|due| *due <= Instant::now()).is_some() {
            let (all, own, unsaved) = (self.all.clone(), self.own.clone(), documents.unsaved());
            self.running = std::thread::Builder::new()
                .stack_size(STACK)
                .spawn(move || analyse(&all, &own, unsaved))
                .ok();
        }
        is_renewed
    }

    /// For answers that must take in every file as it is now. True if there are new diagnostics.
    pub fn catch_up(&mut self, documents: &Documents) -> bool {
        let is_changed = self.watcher.as_mut().is_some_and(Watcher::is_changing) | self.due.take().is_some();
        let running = self.running.take();
        let fresh = match is_changed {
            true => Some(analyse(&self.all, &self.own, documents.unsaved())),
            false => running.and_then(|running| running.join().ok()),
        };
        fresh.is_some_and(|analysis| self.accept(analysis, documents))
    }

    /// False if a file has changed since in a way that only the next analysis can take in.
    fn accept(&mut self, analysis: Analysis, documents: &Documents) -> bool {
        let saw = analysis.loader().unsaved().clone();
        let old = match analysis.schema() {
            Some(_) => [Some(std::mem::replace(&mut self.analysis, analysis)), self.broken.take()],
            None => [self.broken.replace(analysis), None],
        };
        // Freeing a large game takes longer than checking a file.
        std::thread::spawn(|| drop(old));
        let typed_since: Vec<_> = documents
            .open
            .iter()
            .filter(|(path, it)| self.holds(path) && saw.get(*path) != Some(&it.text))
            .collect();
        typed_since.into_iter().filter(|(path, document)| !self.edit(path, &document.text)).count() == 0
    }
}

fn analyse(all: &Workspace, own: &Workspace, unsaved: Unsaved) -> Analysis {
    let analysis = all.loader().with_unsaved(unsaved.clone()).analyse();
    if analysis.schema().is_some() || all == own {
        analysis
    } else {
        own.loader().with_unsaved(unsaved).analyse()
    }
}

/// With paths that can be compared.
pub fn workspace_of(root: &Path) -> Result<Workspace, bsm::Report> {
    let Workspace { game, mods } = Workspace::of(root)?;
    Ok(Workspace { game: resolved(&game), mods: mods.iter().map(|path| resolved(path)).collect() })
}

/// The games and mods in the editor's folders that say how they are loaded.
pub fn workspaces_in(folders: &[PathBuf]) -> Vec<Workspace> {
    let is_searched = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || entry.file_type().is_dir()
                && !name.starts_with('.')
                && !matches!(&*name, "target" | "node_modules")
    };
    let walks = folders.iter().map(|folder| walkdir::WalkDir::new(folder).max_depth(3).sort_by_file_name());
    let found = walks.flat_map(|walk| walk.into_iter().filter_entry(is_searched)).flatten();
    let set_up = found.filter(|folder| folder.path().join(bsm::content::editing::WORKSPACE_FILE).is_file());
    set_up.filter_map(|folder| workspace_of(folder.path()).ok()).collect()
}
