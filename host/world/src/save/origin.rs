//! What a save was made with.

use std::collections::BTreeMap;

use bsm_content::{Digest, Name};
use serde::{Deserialize, Serialize};

use super::wire;

/// The section `origin`: as much of a digest as it takes to say how another differs. It is part of the
/// format, so its fields never change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub digest: Name,
    pub engine: Name,
    /// The calendar, start date, step and every limit.
    pub settings: BTreeMap<Name, Name>,
    /// In load order. The first is the game.
    pub mods: Vec<SavedMod>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedMod {
    pub id: Name,
    pub version: Name,
    /// Of its Wasm and simulation files.
    pub hash: [u8; 32],
}

impl From<&Digest> for Origin {
    fn from(digest: &Digest) -> Self {
        let mods = digest.mods.iter().map(|it| {
            let mut files = Vec::new();
            wire::put(&mut files, &(&it.wasm, &it.files));
            SavedMod { id: (&it.id).into(), version: (&it.version).into(), hash: blake3::hash(&files).into() }
        });
        Self {
            digest: digest.to_string().into(),
            engine: (&digest.engine).into(),
            settings: digest.settings.iter().map(|(name, value)| (name.into(), value.into())).collect(),
            mods: mods.collect(),
        }
    }
}

impl Origin {
    fn by_id(&self) -> BTreeMap<&Name, &SavedMod> {
        self.mods.iter().map(|it| (&it.id, it)).collect()
    }

    /// What has changed since, a line for each.
    pub fn changes_to(&self, now: &Self) -> Vec<String> {
        let (mut changes, before, after) = (Vec::new(), self.by_id(), now.by_id());
        for SavedMod { id, version, hash } in &now.mods {
            changes.extend(match before.get(id) {
                None => Some(format!("`{id}` {version} was added")),
                Some(old) if old.version != *version => {
                    Some(format!("`{id}` went from {} to {version}", old.version))
                }
                Some(old) if old.hash != *hash => {
                    Some(format!("`{id}` has changed, though it is still {version}"))
                }
                Some(_) => None,
            });
        }
        let (kept, removed): (Vec<_>, Vec<_>) = self.mods.iter().partition(|it| after.contains_key(&it.id));
        changes.extend(removed.iter().map(|it| format!("`{}` {} was removed", it.id, it.version)));
        if !kept.iter().map(|it| &it.id).eq(now
            .mods
            .iter()
            .map(|it| &it.id)
            .filter(|id| before.contains_key(id)))
        {
            changes.push("the mods load in another order".into());
        }
        for (name, value) in &now.settings {
            let old = self.settings.get(name).filter(|&old| old != value);
            changes.extend(old.map(|old| format!("`{name}` went from {old} to {value}")));
        }
        if self.engine != now.engine {
            changes.push(format!("the engine went from `{}` to `{}`", self.engine, now.engine));
        }
        changes
    }
}
