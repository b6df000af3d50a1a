//! `project.bsm` and `mod.bsm`.

use bsm_core::{Calendar, Stride};
use semver::{Version, VersionReq};

use crate::diagnostic::Checked;
use crate::read::{Block, Entries, Entry, Reader, Word};
use crate::{Code, Diagnostic, FileId, Limits, Name, NameSet, Settings};

pub(crate) const GAME_MANIFEST: &str = "project.bsm";
pub(crate) const MOD_MANIFEST: &str = "mod.bsm";

pub(crate) struct Manifest {
    pub file: FileId,
    pub id: Word,
    pub version: Version,
    pub requires: Vec<(Word, VersionReq)>,
    pub after: Vec<Word>,
    pub incompatible: Vec<Word>,
    pub wasm: Option<Word>,
    // These are read once every mod's are known.
    pub tables: Vec<Entry>,
    pub globals: Vec<Entry>,
    pub local: Vec<Entry>,
    pub types: Vec<Entry>,
    pub systems: Vec<Entry>,
    pub handles: Vec<Entry>,
    pub migrations: Vec<Entry>,
}

/// What only the game's manifest says.
#[derive(Default)]
pub(crate) struct GameSettings {
    pub simulation: Settings,
    /// The first is the reference.
    pub languages: NameSet,
}

impl Manifest {
    /// `game` is filled in if this is the game's own manifest.
    pub fn read(reader: &mut Reader, file: FileId, game: Option<&mut GameSettings>) -> Checked<Self> {
        let root = Block::of_file(&reader.sources, file);
        let mut entries = Entries::new(reader.entries(&root), file.start());
        let id = reader.require(&mut entries, "id").and_then(|entry| {
            let id = reader.word(&entry.value)?;
            reader.name(id).map(|()| id.clone())
        });
        let version = reader.require(&mut entries, "version").and_then(|entry| {
            let word = reader.word(&entry.value)?;
            let message = format!("{word} is not a version: write three numbers, as in \"1.0.0\"");
            word.text.parse().or_else(|_| reader.fail(Code::Malformed, word.span, message))
        });
        let wasm =
            reader.take(&mut entries, "wasm").and_then(|entry| reader.word(&entry.value).ok().cloned());
        let mut names = |name| {
            reader.take(&mut entries, name).map(|entry| reader.words(&entry.value)).unwrap_or_default()
        };
        let [after, incompatible] = ["after", "incompatible"].map(&mut names);
        let mut section = |name| {
            let opened = reader.take(&mut entries, name).and_then(|entry| reader.open(&entry).ok());
            opened.map(|entries| entries.rest).unwrap_or_default()
        };
        let [requires, tables, globals, local, types, systems, handles, migrations] =
            ["requires", "tables", "globals", "local", "types", "systems", "handles", "migrations"]
                .map(&mut section);
        let requires = requires.into_iter().filter_map(|entry| requirement(reader, entry).ok()).collect();
        if let Some(declared) = systems.iter().chain(&handles).next().filter(|_| wasm.is_none()) {
            let message =
                format!("{} is declared for a guest, but this manifest has no `wasm`", declared.key);
            reader.report(Diagnostic::new(Code::MissingSetting, declared.key.span, message));
        }
        let what = if game.is_some() { "`project.bsm`" } else { "`mod.bsm`" };
        if let Some(game) = game {
            *game = GameSettings::read(reader, &mut entries);
        }
        reader.close(entries, what);
        let (id, version) = (id?, version?);
        Ok(Self {
            file,
            id,
            version,
            requires,
            after,
            incompatible,
            wasm,
            tables,
            globals,
            local,
            types,
            systems,
            handles,
            migrations,
        })
    }

    /// Whether it declares anything that the simulation could notice.
    pub fn touches_simulation(&self) -> bool {
        self.wasm.is_some()
            || [&self.tables, &self.globals, &self.types, &self.migrations]
                .iter()
                .any(|section| !section.is_empty())
    }
}

/// The id that a manifest gives, read early so that even its own errors can name the mod.
pub(crate) fn peek_id(tree: &bsm_syntax::Tree) -> Option<Name> {
    let entry = tree.root().entries().find(|entry| entry.key().is_some_and(|key| key.text() == "id"))?;
    match entry.value() {
        bsm_syntax::Value::Token(id) if !id.text().is_empty() => Some(Name::new(id.text())),
        _ => None,
    }
}

fn requirement(reader: &mut Reader, entry: Entry) -> Checked<(Word, VersionReq)> {
    reader.assignment(&entry)?;
    let word = reader.word(&entry.value)?;
    match word.text.parse() {
        Ok(wanted) => Ok((entry.key, wanted)),
        Err(error) => reader.fail(
            Code::Malformed,
            word.span,
            format!("{word} is not a version range such as \"^1.0\": {error}"),
        ),
    }
}

impl GameSettings {
    fn read(reader: &mut Reader, entries: &mut Entries) -> Self {
        let calendars = [("days365", Calendar::Days365), ("gregorian", Calendar::Gregorian)];
        let strides = [("day", Stride::Day), ("week", Stride::Week), ("month", Stride::Month)];
        // A misspelt calendar is read as the one with every date, so that no date is blamed for it.
        let calendar = reader
            .take(entries, "calendar")
            .map(|it| reader.choice(&it.value, &calendars).unwrap_or(Calendar::Gregorian));
        let calendar = calendar.unwrap_or_default();
        let stride = reader
            .take(entries, "step")
            .and_then(|it| reader.choice(&it.value, &strides).ok())
            .unwrap_or_default();
        let start_date = reader.take(entries, "start_date").and_then(|it| {
            let word = reader.word(&it.value).ok()?;
            reader.date(word, calendar).ok()
        });
        let languages =
            reader.take(entries, "languages").map(|it| reader.words(&it.value)).unwrap_or_default();
        let mut languages: NameSet = languages.into_iter().map(|language| language.text).collect();
        if languages.is_empty() {
            languages.insert("en".into());
        }
        let mut limits = Limits::default();
        if let Some(mut given) = reader.take(entries, "limits").and_then(|it| reader.open(&it).ok()) {
            for (name, limit, most) in limits.slots() {
                *limit = reader
                    .take(&mut given, name)
                    .and_then(|it| reader.whole(&it.value, 0..=most).ok())
                    .unwrap_or(*limit);
            }
            reader.close(given, "`limits`");
        }
        Self {
            simulation: Settings { calendar, start_date: start_date.unwrap_or_default(), stride, limits },
            languages,
        }
    }
}
