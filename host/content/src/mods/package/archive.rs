//! A mod in a zip. Nothing is unpacked to disk.

use std::io::{Cursor, Read};

use itertools::Itertools;
use zip::ZipArchive;
use zip::result::ZipError;

use super::{Listing, Unreadable, inner_path, is_absolute, is_hidden, is_skipped};
use crate::limits::{MAX_MOD_SIZE, MAX_PATH_SIZE};
use crate::mods::manifest::{GAME_MANIFEST, MOD_MANIFEST};

pub(super) struct Archive {
    zip: ZipArchive<Cursor<Vec<u8>>>,
    pub files: Listing<Entry>,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    index: usize,
    size: u64,
    is_link: bool,
}

impl From<ZipError> for Unreadable {
    fn from(error: ZipError) -> Self {
        Self::new(match error {
            ZipError::InvalidArchive(why) => format!("it is not a zip, or a damaged one ({why})"),
            _ => format!("{error}; zip it again with ordinary compression and no password"),
        })
    }
}

impl Archive {
    pub fn open(bytes: Vec<u8>) -> Result<Self, Unreadable> {
        let mut archive = Self { zip: ZipArchive::new(Cursor::new(bytes))?, files: Listing::new() };
        let all = archive.entries()?;
        let root = enclosing_folder(&all)?;
        let exists = |name: &str| all.0.contains_key(&format!("{root}{name}"));
        let mut links = Listing::new();
        for (name, &entry) in all.below(root) {
            if !name.match_indices('/').any(|(end, _)| is_skipped(&name[..end], exists)) {
                if entry.is_link { &mut links } else { &mut archive.files }.add(name.into(), entry)?;
            }
        }
        for (name, entry) in archive.follow(&links)?.0 {
            archive.files.add(name, entry)?;
        }
        // An entry may claim less than it holds, so reading counts again.
        let size: u128 = archive.files.0.values().map(|entry| u128::from(entry.size)).sum();
        if size > MAX_MOD_SIZE.into() { Err(Unreadable::too_large()) } else { Ok(archive) }
    }

    pub fn file(&mut self, name: &str) -> Result<impl Read, Unreadable> {
        Ok(self.zip.by_index(self.files.find(name)?.index)?)
    }

    /// All but folders and what is hidden.
    fn entries(&self) -> Result<Listing<Entry>, Unreadable> {
        let (metadata, mut all) = (self.zip.metadata(), Listing::new());
        if metadata.has_duplicate_names() {
            return Err(Unreadable::new("it holds two entries of one name"));
        }
        for index in 0..metadata.len() {
            let entry = metadata.entry(index)?;
            let written = entry.name()?;
            let name = inner_path(&written)
                .ok_or_else(|| Unreadable::new(format!("the path `{written}` leaves the mod")))?;
            if !entry.is_dir() && !name.split('/').any(|part| is_hidden(part.as_ref())) {
                all.add(name, Entry { index, size: entry.size(), is_link: entry.is_symlink() })?;
            }
        }
        Ok(all)
    }

    /// The files that links stand for, under the links' names.
    fn follow(&mut self, links: &Listing<Entry>) -> Result<Listing<Entry>, Unreadable> {
        let mut linked = Listing::new();
        for (name, link) in &links.0 {
            let mut written = String::new();
            self.zip.by_index(link.index)?.take(MAX_PATH_SIZE as u64).read_to_string(&mut written)?;
            let target = inner_path(&format!("{name}/../{written}")).filter(|_| !is_absolute(&written));
            let target = target.ok_or_else(|| Unreadable::link_leaves(name))?;
            let (folder, before) = (format!("{target}/"), linked.0.len());
            if let Some(&entry) = self.files.0.get(&target) {
                linked.add(name.clone(), entry)?;
            }
            for (rest, &entry) in self.files.below(&folder) {
                linked.add(format!("{name}/{rest}"), entry)?;
            }
            if linked.0.len() == before || links.below(&folder).next().is_some() {
                return Err(Unreadable::new(format!("`{name}` is a link to nothing, or to more links")));
            }
        }
        Ok(linked)
    }
}

impl Listing<Entry> {
    /// The files whose paths begin with `folder`, each with the rest of its path.
    fn below<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = (&'a str, &'a Entry)> {
        let after = self.0.range(folder.to_owned()..);
        after.map_while(move |(name, entry)| Some((name.strip_prefix(folder)?, entry)))
    }
}

/// The folder of the outermost manifest, with its `/`. People zip a mod's folder as often as its files.
fn enclosing_folder(all: &Listing<Entry>) -> Result<&str, Unreadable> {
    let folders = all.0.keys().filter_map(|name| {
        let folder = name.strip_suffix(MOD_MANIFEST).or_else(|| name.strip_suffix(GAME_MANIFEST))?;
        (folder.is_empty() || folder.ends_with('/')).then_some(folder)
    });
    match folders.dedup().min_set_by_key(|folder| folder.matches('/').count())[..] {
        [] => Ok(""),
        [folder] => Ok(folder),
        [first, second, ..] => {
            Err(Unreadable::new(format!("it holds both `{first}` and `{second}`: make a zip of each")))
        }
    }
}
