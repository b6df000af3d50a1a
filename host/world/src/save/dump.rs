//! A save as one document, which is made as it is written.

use bsm_core::Fixed;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::format::{Holds, Waiting};
use super::show::Field;
use super::{QUEUES, Save, SavedTable};
use crate::Row;

/// Serializes as the document that `bsm dump` prints.
pub struct Dump<'a>(pub &'a Save);

/// Serializes as a list of what the function gives, which is never held whole.
pub struct Streamed<F>(pub F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Streamed<F> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0())
    }
}

struct Object<F>(F);

impl<F: Fn() -> I, I: Iterator<Item = (K, V)>, K: Serialize, V: Serialize> Serialize for Object<F> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0())
    }
}

impl Serialize for Dump<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (save, mut out) = (self.0, out.serialize_map(None)?);
        out.serialize_entry("date", &save.show_date(save.time.date.0))?;
        out.serialize_entry("step", &save.time.step)?;
        out.serialize_entry("calendar", &save.calendar.to_string())?;
        out.serialize_entry("start_date", &save.show_date(save.time.start.0))?;
        // As text, since many readers of JSON round a number past 2^53.
        out.serialize_entry("seed", &save.seed.to_string())?;
        out.serialize_entry("digest", &save.origin.digest)?;
        out.serialize_entry("mods", &Object(|| save.origin.mods.iter().map(|it| (&it.id, &it.version))))?;

        let tables = || {
            save.state_tables().map(|table| {
                (
                    &table.shape.name,
                    Streamed(move || table.existing.rows().map(move |row| DumpedRow(save, table, row))),
                )
            })
        };
        out.serialize_entry("tables", &Object(tables))?;
        let retired = save.state_tables().flat_map(|table| {
            let rows = table.existing.rows().filter(|&row| table.is_retired(row));
            rows.map(|row| format!("{}:{}", table.shape.name, table.label(row)))
        });
        out.serialize_entry("retired", &retired.collect::<Vec<_>>())?;
        let marks = || {
            save.state_tables().flat_map(|table| {
                table.marks.marks.iter().map(|mark| {
                    let entries = [
                        ("on", format!("{}:{}", table.shape.name, table.label(mark.row))),
                        ("mark", table.mark_name(mark)),
                        ("ends", save.show_date(mark.ends).to_string()),
                        ("multiplier", Fixed::from_raw(mark.multiplier).to_string()),
                    ];
                    Object(move || entries.clone().into_iter())
                })
            })
        };
        out.serialize_entry("marks", &Streamed(marks))?;
        for ((_, name), all) in QUEUES.iter().zip(&save.queues) {
            out.serialize_entry(name, &Streamed(|| all.iter().map(|waiting| DumpedWaiting(save, waiting))))?;
        }
        let players =
            || save.players.iter().map(|(player, it)| (player.to_string(), save.named(it.table, it.row)));
        out.serialize_entry("players", &Object(players))?;
        out.end()
    }
}

struct DumpedRow<'a>(&'a Save, &'a SavedTable, Row);

impl Serialize for DumpedRow<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (&Self(save, table, row), mut out) = (self, out.serialize_map(None)?);
        out.serialize_entry("row", &table.label(row).to_string())?;
        for field @ Field { name, holds, .. } in save.fields(table) {
            out.serialize_key(if name == "row" { "field:row" } else { name })?;
            if let Holds::PerKey(..) = holds {
                let entries =
                    || field.entries(row).map(|(key, value)| (key.to_string(), field.show_number(value)));
                out.serialize_value(&Object(entries))?;
            } else {
                out.serialize_value(&field.show(row))?;
            }
        }
        out.end()
    }
}

struct DumpedWaiting<'a>(&'a Save, &'a Waiting);

impl Serialize for DumpedWaiting<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (Self(save, Waiting { key, due, on, recipient, scopes }), mut out) =
            (self, out.serialize_map(None)?);
        out.serialize_entry("key", key)?;
        out.serialize_entry("on", &save.named(on.table, on.row))?;
        out.serialize_entry("due", &save.show_date(*due))?;
        out.serialize_entry("recipient", &recipient.map(|it| save.named(it.table, it.row)))?;
        out.serialize_entry(
            "scopes",
            &Object(|| scopes.iter().map(|(name, it)| (name, save.show_scope(it)))),
        )?;
        out.end()
    }
}
