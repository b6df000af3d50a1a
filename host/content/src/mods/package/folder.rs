//! A mod in a folder.

use std::fs::File;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Listing, Unreadable, inner_path, is_hidden, is_skipped};
use crate::limits::MAX_FILES;

pub(super) struct Folder {
    root: PathBuf,
    pub files: Listing<walkdir::DirEntry>,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self, Unreadable> {
        let mut folder = Self { root: path.canonicalize()?, files: Listing::new() };
        let mut walk = WalkDir::new(&folder.root).follow_links(true).min_depth(1).into_iter();
        for _ in 0..=MAX_FILES {
            let entry = match walk.next() {
                None => return Ok(folder),
                // An editor's lock file is a link to nowhere, and is skipped like any other hidden name.
                Some(Err(error)) if error.path().and_then(Path::file_name).is_some_and(is_hidden) => continue,
                Some(entry) => entry.map_err(|error| Unreadable::new(error.to_string()))?,
            };
            let written = entry.path().strip_prefix(&folder.root).unwrap_or(entry.path()).to_string_lossy();
            let name = inner_path(&written).ok_or_else(|| {
                Unreadable::new(format!("on some systems, the path `{written}` leaves the mod"))
            })?;
            let is_folder = entry.file_type().is_dir();
            if is_skipped(&name, |other| folder.root.join(other).exists()) {
                if is_folder {
                    walk.skip_current_dir();
                }
            } else if is_folder {
                folder.stays_inside(&entry, &name)?;
            } else if entry.file_type().is_file() {
                folder.files.add(name, entry)?;
            }
        }
        Err(Unreadable::too_many_files())
    }

    pub fn file(&self, name: &str) -> Result<File, Unreadable> {
        let entry = self.files.find(name)?;
        self.stays_inside(entry, name)?;
        Ok(File::open(entry.path())?)
    }

    fn stays_inside(&self, entry: &walkdir::DirEntry, name: &str) -> Result<(), Unreadable> {
        let leaves = entry.path_is_symlink() && !entry.path().canonicalize()?.starts_with(&self.root);
        if leaves { Err(Unreadable::link_leaves(name)) } else { Ok(()) }
    }
}
