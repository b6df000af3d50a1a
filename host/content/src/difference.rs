//! Why two digests differ, in a player's words.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;

use crate::{Digest, ModDigest, printable};

/// One reason why two players can't play together. It shows as one line, from the side of `ours`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Difference {
    Engine {
        ours: String,
        theirs: String,
    },
    /// Another game altogether, so nothing more is compared.
    Game {
        ours: String,
        theirs: String,
    },
    /// The calendar, the start date, the step or a limit.
    Setting {
        name: String,
        ours: Option<String>,
        theirs: Option<String>,
    },
    /// A mod that only they load.
    Missing {
        id: String,
        version: String,
    },
    /// A mod that only we load.
    Extra {
        id: String,
        version: String,
    },
    /// That mod's files are not compared.
    Version {
        id: String,
        ours: String,
        theirs: String,
    },
    /// We load `first` before `second`, and they load it after.
    Order {
        first: String,
        second: String,
    },
    File {
        id: String,
        path: String,
        change: FileChange,
    },
    /// `alone` if all else in that mod is alike, as after a rebuild.
    Wasm {
        id: String,
        alone: bool,
    },
    /// They list a mod twice, as no loaded game does.
    Malformed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileChange {
    Missing,
    Extra,
    Changed,
}

impl Digest {
    /// Empty only if the two are equal.
    pub fn differences(&self, theirs: &Self) -> Vec<Difference> {
        let mut found = Vec::new();
        if self.engine != theirs.engine {
            found.push(Difference::Engine { ours: self.engine.clone(), theirs: theirs.engine.clone() });
        }
        if let Some((ours, theirs)) = self.mods.first().zip(theirs.mods.first())
            && ours.id != theirs.id
        {
            found.push(Difference::Game { ours: ours.id.clone(), theirs: theirs.id.clone() });
            return found;
        }
        found.extend(unequal(&self.settings, &theirs.settings).map(|(name, ours, theirs)| {
            Difference::Setting { name: name.clone(), ours: ours.cloned(), theirs: theirs.cloned() }
        }));

        let (our_places, their_places) = (self.places(), theirs.places());
        let missing = theirs.mods.iter().filter(|it| !our_places.contains_key(&*it.id));
        found
            .extend(missing.map(|it| Difference::Missing { id: it.id.clone(), version: it.version.clone() }));
        for ours in &self.mods {
            match their_places.get(&*ours.id) {
                Some(&place) => found.extend(ours.differences(&theirs.mods[place])),
                None => found.push(Difference::Extra { id: ours.id.clone(), version: ours.version.clone() }),
            }
        }
        // Moving one mod, however far, turns just one pair of neighbours around.
        let shared = self.mods.iter().filter_map(|it| Some((&it.id, their_places.get(&*it.id)?)));
        let turned = shared.tuple_windows().filter(|(first, second)| first.1 > second.1);
        found.extend(turned.map(|(a, b)| Difference::Order { first: a.0.clone(), second: b.0.clone() }));

        if found.is_empty() && self != theirs {
            found.push(Difference::Malformed);
        }
        found
    }

    fn places(&self) -> BTreeMap<&str, usize> {
        self.mods.iter().enumerate().map(|(place, it)| (&*it.id, place)).collect()
    }
}

impl ModDigest {
    fn differences(&self, theirs: &Self) -> Vec<Difference> {
        let id = || self.id.clone();
        if self.version != theirs.version {
            return vec![Difference::Version {
                id: id(),
                ours: self.version.clone(),
                theirs: theirs.version.clone(),
            }];
        }
        let files = unequal(&self.files, &theirs.files).map(|(path, ours, theirs)| {
            let change = match (ours, theirs) {
                (None, _) => FileChange::Missing,
                (_, None) => FileChange::Extra,
                _ => FileChange::Changed,
            };
            Difference::File { id: id(), path: path.clone(), change }
        });
        let wasm = Difference::Wasm { id: id(), alone: self.files == theirs.files };
        files.chain((self.wasm != theirs.wasm).then_some(wasm)).collect()
    }
}

/// Each key whose value is not the same in both, with our value and theirs.
fn unequal<'a>(
    ours: &'a BTreeMap<String, String>,
    theirs: &'a BTreeMap<String, String>,
) -> impl Iterator<Item = (&'a String, Option<&'a String>, Option<&'a String>)> {
    let keys: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
    keys.into_iter()
        .map(|key| (key, ours.get(key), theirs.get(key)))
        .filter(|(_, ours, theirs)| ours != theirs)
}

/// The other side's words are a stranger's, so control characters are made visible.
impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = match self {
            Self::Engine { ours, theirs } => {
                format!("your version of bsm runs games differently: yours has {ours}; theirs has {theirs}")
            }
            Self::Game { ours, theirs } => format!("you play the game `{ours}`, and they play `{theirs}`"),
            Self::Setting { name, ours, theirs } => {
                let [ours, theirs] = [ours, theirs].map(|value| value.as_deref().unwrap_or("unknown"));
                format!("`{name}` is {ours} for you, and {theirs} for them")
            }
            Self::Missing { id, version } => format!("you are missing the mod `{id}` {version}"),
            Self::Extra { id, version } => format!("you have the extra mod `{id}` {version}"),
            Self::Version { id, ours, theirs } => {
                format!("you have version {ours} of `{id}`, and they have {theirs}")
            }
            Self::Order { first, second } => {
                format!("the order differs: you load `{first}` before `{second}`, and they load it after")
            }
            Self::File { id, path, change } => match change {
                FileChange::Missing => format!("your `{id}` is missing the file `{path}`"),
                FileChange::Extra => format!("your `{id}` has the extra file `{path}`"),
                FileChange::Changed => format!("the file `{path}` of `{id}` differs"),
            },
            Self::Wasm { id, alone: false } => format!("the Wasm of `{id}` differs"),
            Self::Wasm { id, alone: true } => format!(
                "only the Wasm of `{id}` differs: another compiler gives other bytes, so share one packed mod \
                 rather than build it twice"
            ),
            Self::Malformed => "their list of mods is not that of a loaded game".into(),
        };
        out.write_str(&printable(&line))
    }
}
