//! Tells when the files of a game or its mods have changed.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bsm_content::Loader;
use bsm_content::editing::WORKSPACE_FILE;
use itertools::Itertools;
use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

/// An editor's save, or a build, is several changes. They count as one once none has come for this long.
const SETTLING: Duration = Duration::from_millis(40);

/// Watches the content, Wasm and Rust source in folders, and zips.
pub struct Watcher {
    watcher: RecommendedWatcher,
    events: Receiver<Instant>,
    /// Shared with the thread that sorts the events.
    roots: Arc<Mutex<Vec<PathBuf>>>,
    /// The game or mod whose workspace may name more roots.
    followed: Option<PathBuf>,
    /// The latest change that is not yet told.
    pending: Option<Instant>,
}

#[derive(Debug, thiserror::Error)]
#[error("can't watch for changes: {0}")]
pub struct WatchError(#[from] notify::Error);

impl Watcher {
    /// Takes [`Loader::paths`](crate::Loader::paths). Make it before loading, so that no change falls between.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, WatchError> {
        let resolve =
            |path: &Path| path.canonicalize().map_err(|error| notify::Error::io(error).add_path(path.into()));
        let roots: Vec<PathBuf> =
            paths.into_iter().map(|path| resolve(path.as_ref())).collect::<Result<_, _>>()?;
        let roots = Arc::new(Mutex::new(roots));
        let ((sender, events), own_roots) = (channel(), roots.clone());
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            // After an error, events may be lost.
            if event.ok().is_none_or(|event| matters(&event, &lock(&own_roots))) {
                _ = sender.send(Instant::now());
            }
        })?;
        let mut new = Self { watcher, events, roots, followed: None, pending: None };
        new.watch_folders()?;
        Ok(new)
    }

    /// From now on it also watches whatever [`Loader::around`] comes to name for this folder.
    pub fn following(self, folder: &Path) -> Self {
        Self { followed: Some(folder.into()), ..self }
    }

    /// Whether anything has changed since this last said so. It does not wait.
    pub fn changed(&mut self) -> bool {
        let is_settled =
            self.is_changing() && self.pending.take_if(|last| last.elapsed() >= SETTLING).is_some();
        if is_settled {
            // There may be new folders. One that is gone by now has caused another change.
            _ = self.watch_folders();
        }
        is_settled
    }

    /// Whether there is a change that [`Self::changed`] has not told yet.
    pub fn is_changing(&mut self) -> bool {
        self.pending = self.events.try_iter().last().or(self.pending);
        self.pending.is_some()
    }

    /// Waits for a change.
    pub fn wait(&mut self) {
        while !self.changed() {
            match self.pending {
                Some(_) => std::thread::sleep(SETTLING / 4),
                None => self.pending = self.events.recv().ok(),
            }
        }
    }

    /// Leaves out Cargo's output and hidden folders, which may hold more folders than a system can watch.
    fn watch_folders(&mut self) -> notify::Result<()> {
        let named = self.followed.as_deref().and_then(|folder| Loader::around(folder).ok());
        let named = named.iter().flat_map(Loader::paths).flat_map(Path::canonicalize);
        let roots = lock(&self.roots).iter().cloned().chain(named).unique().collect_vec();
        lock(&self.roots).clone_from(&roots);
        for root in &roots {
            // A file is replaced rather than written, so its folder is watched.
            let top = if root.is_dir() { root } else { root.parent().unwrap_or(root) };
            let inner = root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let mut inner =
                inner.filter(|path| path.is_dir() && !is_skipped(path.strip_prefix(root).unwrap_or(path)));
            self.watcher.watch(top, RecursiveMode::NonRecursive)?;
            inner.try_for_each(|folder| self.watcher.watch(&folder, RecursiveMode::Recursive))?;
        }
        Ok(())
    }
}

fn lock(roots: &Mutex<Vec<PathBuf>>) -> MutexGuard<'_, Vec<PathBuf>> {
    roots.lock().unwrap_or_else(PoisonError::into_inner)
}

fn matters(event: &Event, roots: &[PathBuf]) -> bool {
    let is_input = |path: &Path| {
        let has = |wanted: &&str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
        // What is gone and had no extension was most likely a folder.
        let is_folder = || path.is_dir() || !path.exists() && path.extension().is_none();
        let moves = matches!(
            event.kind,
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        );
        ["bsm", "wasm", "zip", "rs"].iter().any(has) || moves && is_folder()
    };
    let is_in = |path: &PathBuf, root: &PathBuf| {
        path.strip_prefix(root).is_ok_and(|inner| {
            path == root || inner == WORKSPACE_FILE || !is_skipped(inner) && is_input(path)
        })
    };
    event.need_rescan()
        || !event.kind.is_access()
            && event.paths.iter().any(|path| roots.iter().any(|root| is_in(path, root)))
}

fn is_skipped(inner: &Path) -> bool {
    inner.iter().any(|name| name == "target" || name.as_encoded_bytes().starts_with(b"."))
}
