//! The `migrations` of manifests.

use super::rules::actor;
use super::{Checker, RecordEnv};
use crate::diagnostic::Checked;
use crate::ir::{Actor, ActorKind, Migration, Named, Renames};
use crate::mods::{Kind, Manifest};
use crate::read::{Entry, Word};
use crate::{Code, Name, TableId};

/// The key of the migration for a save that was made without the mod.
const ADDED: &str = "added";

/// A migration, with each new name that it gives and where that is written.
type Read = (Migration, Vec<(Named, Word)>);

impl Checker<'_> {
    /// In running order: by mod, and then by version.
    pub(super) fn migrations<'m>(&mut self, manifests: impl Iterator<Item = &'m Manifest>) -> Vec<Migration> {
        let mut all = Vec::new();
        for manifest in manifests {
            let mut own =
                self.each_once(&manifest.migrations, |checker, entry| checker.migration(manifest, entry));
            own.sort_by(|a, b| a.0.version.cmp(&b.0.version));
            all.append(&mut own);
        }
        let (migrations, new_names): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        for (position, names) in new_names.into_iter().enumerate() {
            for (named, word) in names {
                _ = self.is_declared(&named.after(&migrations[position + 1..]), &word);
            }
        }
        migrations
    }

    fn migration(&mut self, manifest: &Manifest, entry: &Entry) -> Checked<Read> {
        let version = (entry.key.text != ADDED).then(|| self.version_of(manifest, &entry.key)).transpose();
        let key = format!("{}/{}", manifest.id.text, entry.key.text).into();
        let actor = Actor { key, ..actor(ActorKind::Migration, &entry.key) };
        self.in_record(RecordEnv { actor: Some(actor.clone()), ..RecordEnv::default() }, |checker| {
            let mut entries = checker.reader.open(entry)?;
            let listed = checker.reader.take(&mut entries, "renamed");
            let listed = listed.and_then(|it| checker.reader.open(&it).ok()).map(|it| it.rest);
            let (mut renamed, mut new_names) = (Renames::default(), Vec::new());
            for (old, new) in checker.each_once(&listed.unwrap_or_default(), Self::rename) {
                renamed.0.insert(old.clone(), new.text.clone());
                new_names.push((old.with_name(new.text.clone()), new));
            }
            let effect = checker.take_effect(&mut entries, "effect", TableId::GLOBAL);
            checker.reader.close(entries, "a migration");
            let (actor, mod_id) = (actor.clone(), manifest.id.text.clone());
            Ok((Migration { actor, mod_id, version: version.clone()?, renamed, effect: effect? }, new_names))
        })
    }

    fn version_of(&mut self, manifest: &Manifest, word: &Word) -> Checked<semver::Version> {
        match word.text.parse::<semver::Version>() {
            Ok(version) if version.cmp_precedence(&manifest.version).is_le() => Ok(version),
            Ok(_) => {
                let message = format!(
                    "{word} is later than this mod's `version`, {}, so this would run at every load",
                    manifest.version
                );
                self.fail(Code::OutOfRange, word.span, message)
            }
            Err(_) => {
                let message = format!("{word} is neither a version, as in \"1.1.0\", nor `{ADDED}`");
                self.fail(Code::Malformed, word.span, message)
            }
        }
    }

    /// `nation = country`, `country.gold = treasury` or `good:iron = steel`.
    fn rename(&mut self, entry: &Entry) -> Checked<(Named, Word)> {
        let (old, new) = (&entry.key.text, self.reader.word(&entry.value)?);
        let (named, table) = match (old.split_once(':'), old.split_once('.')) {
            (Some((table, key)), _) => (Named::Record(table.into(), key.into()), &old[..=table.len()]),
            (_, Some((table, field))) => (Named::Field(table.into(), field.into()), &old[..=table.len()]),
            _ => (Named::Table(old.clone()), ""),
        };
        // The table may be written on both sides.
        let new = new.part(new.text.strip_prefix(table).unwrap_or(&new.text), &self.reader.sources);
        Ok((named, new))
    }

    /// A misspelt new name would lose the very data that the migration is there to keep.
    fn is_declared(&mut self, named: &Named, word: &Word) -> Checked<()> {
        let (schema, library) = (self.schema, self.library);
        let built_in = [("event", Kind::Event), ("hook", Kind::Hook), ("modifier", Kind::Modifier)];
        let (Named::Table(owner) | Named::Field(owner, _) | Named::Record(owner, _)) = named;
        let built_in = built_in.into_iter().find(|kind| kind.0 == owner).map(|kind| kind.1);
        let (name, table) = (named.name(), schema.table(owner));
        let is_deleted = |kind| library.deleted(kind, name).is_some();
        // Any mod may delete a record. A save that uses it is told so when it loads.
        let (what, known, exists): (_, Box<dyn Iterator<Item = &Name>>, _) = match (named, table, built_in) {
            (Named::Field(..), Some(table), _) => {
                let fields = &schema[table].fields;
                (format!("field `{owner}.{name}`"), Box::new(fields.keys()), fields.contains_key(name))
            }
            (Named::Record(..), Some(table), _) => {
                let keys = &schema[table].keys;
                let exists = keys.contains(name) || is_deleted(Kind::Rows(table));
                (format!("{owner} `{name}`"), Box::new(keys.iter()), exists)
            }
            (Named::Record(..), _, Some(kind)) => {
                let all = library.signatures(kind);
                (
                    format!("{owner} `{name}`"),
                    Box::new(all.keys()),
                    all.contains_key(name) || is_deleted(kind),
                )
            }
            (Named::Record(..), ..) if owner == "flag" => return Ok(()),
            _ => (
                format!("table `{owner}`"),
                Box::new(schema.tables.iter().map(|it| &it.name)),
                table.is_some(),
            ),
        };
        if exists {
            return Ok(());
        }
        Err(self.reader.unknown(
            Code::UnknownName,
            word,
            format!("there is no {what} to rename this to"),
            known,
        ))
    }
}
