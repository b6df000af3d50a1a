//! The panels of `interface/`.

use std::sync::Arc;

use bsm_core::Fixed;

use super::rules::actor;
use super::{Checker, RecordEnv};
use crate::diagnostic::{Checked, Reported};
use crate::ir::{
    ActorKind, CommandId, Emphasis, Format, Group, List, Listing, Map, Panel, Path, Phrase, Place, Press,
    Reading, Scalar, Script, Series, Widget, WidgetId, WidgetKind,
};
use crate::limits::MAX_LISTED;
use crate::mods::Kind;
use crate::read::{Entries, Entry, Term};
use crate::{Code, FieldId, FieldKind, KeyId, TableId, TableKind, Type};

const WIDGETS: [&str; 8] = ["row", "column", "label", "bar", "chart", "map", "list", "button"];
/// Members that a list or a chart shows if it has no `max`.
const USUALLY_LISTED: usize = 50;

impl Checker<'_> {
    /// Whether a record of `interface/` is a panel, and not a condition or a formula.
    pub(super) fn is_panel(&mut self, record: &Entry) -> bool {
        matches!(&record.value, Term::Block(block) if self.reader.raw(block).iter().any(|it| it.has_key("panel")))
    }

    pub(super) fn panel(&mut self, record: &Entry) -> Checked<Panel> {
        self.in_record(RecordEnv { is_local: true, ..RecordEnv::default() }, |checker| {
            let mut entries = checker.reader.open(record)?;
            let scope = checker.reader.require(&mut entries, "scope");
            let Ok(scope) = scope.and_then(|scope| checker.scope_table(&scope, true)) else {
                checker.reader.rest(entries);
                return Err(Reported);
            };
            let places =
                [("top", Place::Top), ("main", Place::Main), ("side", Place::Side), ("start", Place::Start)];
            let place = checker.take_choice(&mut entries, "place", &places);
            let on = checker.within(TableId::GLOBAL, |checker| {
                checker.take_nested(&mut entries, "on", |checker, term| checker.row(term, scope))
            });
            let (mut widgets, title) = (Vec::new(), checker.take_phrase(&mut entries, "title", scope));
            let (visible, outermost) = checker.within(scope, |checker| {
                let visible = checker.take_nested(&mut entries, "visible", Self::condition);
                let body = checker.reader.require(&mut entries, "panel").and_then(|it| checker.open(&it));
                (visible, body.and_then(|body| checker.children(body, &mut widgets)))
            });
            checker.reader.close(entries, "a panel");
            Ok(Panel {
                actor: actor(ActorKind::Query, &record.key),
                scope,
                place: place?.unwrap_or(Place::Side),
                title: title?,
                on: on?,
                visible: visible?,
                widgets,
                outermost: outermost?,
            })
        })
    }

    /// Whatever is left of a block once its settings are taken.
    fn children(&mut self, entries: Entries, widgets: &mut Vec<Widget>) -> Checked<Vec<WidgetId>> {
        let children = self.reader.rest(entries);
        let child = |entry: &Entry| {
            let widget = self.deeper(entry.key.span, |checker| checker.widget(entry, widgets))?;
            widgets.push(widget);
            Ok(WidgetId(widgets.len() as u32 - 1))
        };
        every(children.iter().map(child))
    }

    fn widget(&mut self, entry: &Entry, widgets: &mut Vec<Widget>) -> Checked<Widget> {
        let name = self.reader.choice(&Term::Word(entry.key.clone()), &WIDGETS.map(|name| (name, name)))?;
        let scopes = self.env.scopes.iter().map(|scope| scope.table).collect();
        if let ("label", Term::Word(_)) = (name, &entry.value) {
            self.reader.assignment(entry)?;
            let (text, kind) = (Some(self.phrase(&entry.value)?), WidgetKind::Label(None, Emphasis::Plain));
            return Ok(Widget { scopes, text, tooltip: None, visible: None, kind });
        }
        let mut entries = self.open(entry)?;
        let [text, tooltip] = ["text", "tooltip"].map(|name| self.take_text(&mut entries, name));
        let visible = self.take_nested(&mut entries, "visible", Self::condition);
        let kind = match name {
            "row" => self.group(entries, widgets).map(WidgetKind::Row),
            "column" => self.group(entries, widgets).map(WidgetKind::Column),
            "list" => self.list_widget(entries, widgets).map(WidgetKind::List),
            leaf => {
                let kind = match leaf {
                    "label" => self.label_widget(&mut entries),
                    "bar" => self.bar(&mut entries),
                    "chart" => self.chart(&mut entries),
                    "map" => self.map(&mut entries),
                    _ => self.button(&mut entries),
                };
                self.reader.close(entries, &format!("a `{leaf}`"));
                kind
            }
        };
        Ok(Widget { scopes, text: text?, tooltip: tooltip?, visible: visible?, kind: kind? })
    }

    fn group(&mut self, mut entries: Entries, widgets: &mut Vec<Widget>) -> Checked<Group> {
        let on = self.take_nested(&mut entries, "on", Self::path_to_any_row)?;
        let children = match &on {
            Some(on) => self.within(on.body.table, |checker| checker.children(entries, widgets)),
            None => self.children(entries, widgets),
        };
        Ok(Group { on, children: children? })
    }

    fn list_widget(&mut self, mut entries: Entries, widgets: &mut Vec<Widget>) -> Checked<List> {
        let of = self.reader.require(&mut entries, "of");
        let listing = of.and_then(|of| self.listing(&of, &mut entries, USUALLY_LISTED));
        let Ok(listing) = listing else {
            self.reader.rest(entries);
            return Err(Reported);
        };
        let keys = self.reader.take(&mut entries, "headings").map(|it| self.reader.words(&it.value));
        let headings = every(keys.into_iter().flatten().map(|key| self.phrase(&Term::Word(key))));
        let children = self.within(listing.body.members.table, |checker| checker.children(entries, widgets));
        Ok(List { listing, headings: headings?, children: children? })
    }

    /// Takes `limit`, `order_by`, `max` and `retired`.
    fn listing(&mut self, of: &Entry, entries: &mut Entries, usual: usize) -> Checked<Script<Listing>> {
        let max = self.reader.take(entries, "max").map(|it| self.reader.whole(&it.value, 1..=MAX_LISTED));
        let retired = self.reader.take_yes_no(entries, "retired");
        let [limit, order_by] = ["limit", "order_by"].map(|name| self.reader.take(entries, name));
        self.nested(&of.value, |checker, term| {
            let (owner, collection) = checker.reader.word(term).and_then(|it| checker.collection(it))?;
            let mut members = checker.members_of(collection);
            let (limit, order_by) = checker.within(members.table, |checker| {
                let limit = limit.map(|it| checker.condition(&it.value)).transpose();
                (limit, order_by.map(|it| checker.number(&it.value)).transpose())
            });
            (members.limit, members.retired) = (limit?, retired);
            let max = max.transpose()?.map_or(usual, |max| max as usize);
            Ok(Listing { owner, members, order_by: order_by?, max })
        })
    }

    fn label_widget(&mut self, entries: &mut Entries) -> Checked<WidgetKind> {
        use Emphasis::{Bad, Faint, Good, Plain, Strong};
        let styles = [("strong", Strong), ("faint", Faint), ("good", Good), ("bad", Bad)];
        let style = self.take_choice(entries, "style", &styles);
        let value = self.reader.take(entries, "value").map(|value| self.reading(Ok(value), entries, false));
        Ok(WidgetKind::Label(value.transpose()?, style?.unwrap_or(Plain)))
    }

    fn bar(&mut self, entries: &mut Entries) -> Checked<WidgetKind> {
        let value = self.reader.require(entries, "value");
        let reading = self.reading(value, entries, true);
        let [min, max] = [("min", Fixed::ZERO), ("max", Fixed::HUNDRED)].map(|(name, usual)| {
            let usual =
                Script { body: Scalar::Literal(usual), scope: self.here(), span: entries.owner, weight: 1 };
            self.take_nested(entries, name, Self::number).map(|end| end.unwrap_or(usual))
        });
        Ok(WidgetKind::Bar(reading?, Box::new([min?, max?])))
    }

    fn chart(&mut self, entries: &mut Entries) -> Checked<WidgetKind> {
        let listing = self.reader.take(entries, "of").map(|of| self.listing(&of, entries, USUALLY_LISTED));
        let lines = self.one_or_more(entries, "line");
        let listing = listing.transpose()?;
        let check = |checker: &mut Self| every(lines?.iter().map(|line| checker.series(line, true)));
        let lines = match &listing {
            Some(listing) => self.within(listing.body.members.table, check),
            None => check(self),
        };
        Ok(WidgetKind::Chart(listing, lines?))
    }

    fn map(&mut self, entries: &mut Entries) -> Checked<WidgetKind> {
        let of = self.reader.require(entries, "of");
        let listing = of.and_then(|of| self.listing(&of, entries, usize::MAX));
        // Without its table, nothing else in it can be judged.
        let listing = listing.inspect_err(|_| entries.rest.clear())?;
        self.within(listing.body.members.table, |checker| {
            let [x, y] = ["x", "y"].map(|name| checker.take_nested(entries, name, Self::number));
            let border = checker.take_nested(entries, "border", Self::path_to_any_row);
            let layers = checker.one_or_more(entries, "layer");
            let layers = layers.and_then(|all| every(all.iter().map(|layer| checker.series(layer, false))));
            let press = checker.press(entries);
            let position = match (x?, y?) {
                (Some(x), Some(y)) => Some([x, y]),
                (None, None) => None,
                _ => checker.fail(
                    Code::MissingSetting,
                    entries.owner,
                    "a map needs both `x` and `y`, or neither",
                )?,
            };
            let map = Map { listing, position, border: border?, layers: layers?, press: press? };
            Ok(WidgetKind::Map(Box::new(map)))
        })
    }

    fn series(&mut self, entry: &Entry, is_line: bool) -> Checked<Series> {
        let mut entries = self.open(entry)?;
        let (text, value) =
            (self.take_text(&mut entries, "text"), self.reader.require(&mut entries, "value"));
        let reading = self.reading(value, &mut entries, is_line);
        let colors = match (self.reader.take(&mut entries, "colors"), &reading) {
            (Some(colors), Ok(reading)) => self.colors(&colors, reading.of),
            _ => Ok(Vec::new()),
        };
        self.reader.close(entries, &format!("a {}", entry.key));
        Ok(Series { text: text?, reading: reading?, colors: colors? })
    }

    /// `{ plains = "#b5c77a" }`.
    fn colors(&mut self, entry: &Entry, of: Type) -> Checked<Vec<(KeyId, u32)>> {
        let Type::Link(table) = of else {
            return self.fail(Code::WrongType, entry.key.span, "`colors` needs a `value` that is a row");
        };
        let colors = self.open(entry)?.rest;
        Ok(self.each_once(&colors, |checker, entry| {
            let (key, word) = (checker.key(table, &entry.key), checker.reader.word(&entry.value)?);
            let digits = word.text.strip_prefix('#').filter(|it| it.len() == 6 && !it.starts_with('+'));
            match digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()) {
                Some(color) => Ok((key?, color)),
                None => checker.fail(
                    Code::Malformed,
                    word.span,
                    format!("{word} is not a color like \"#b5c77a\""),
                ),
            }
        }))
    }

    fn button(&mut self, entries: &mut Entries) -> Checked<WidgetKind> {
        match self.press(entries)? {
            Some(press) => Ok(WidgetKind::Button(press)),
            None => self.fail(
                Code::MissingSetting,
                entries.owner,
                "this needs a `command`, `set_local` or `play`",
            ),
        }
    }

    fn press(&mut self, entries: &mut Entries) -> Checked<Option<Press>> {
        let given = ["command", "set_local", "play"].map(|name| self.reader.take(entries, name));
        Ok(Some(match given {
            [None, None, None] => return Ok(None),
            [Some(command), None, None] => self.command_press(&command)?,
            [None, Some(writes), None] => {
                let writes = self.open(&writes)?.rest;
                Press::SetLocal(self.each_once(&writes, Self::local_write))
            }
            [None, None, Some(row)] => Press::Play(self.nested(&row.value, |checker, term| {
                let row = checker.path_to_any_row(term)?;
                match checker.schema[row.table].kind {
                    TableKind::State | TableKind::Global => Ok(row),
                    _ => checker.fail(Code::WrongType, term.span(), "only a row of a table can be played"),
                }
            })?),
            _ => self.fail(
                Code::Duplicate,
                entries.owner,
                "this takes one of `command`, `set_local` and `play`",
            )?,
        }))
    }

    /// `{ name = build args = { where = this } }`, or the name alone.
    fn command_press(&mut self, entry: &Entry) -> Checked<Press> {
        let (name, mut entries) = match &entry.value {
            Term::Word(_) => (Ok(entry.clone()), Entries::new(Vec::new(), entry.key.span)),
            _ => self.open(entry).map(|mut it| (self.reader.require(&mut it, "name"), it))?,
        };
        let name = name.and_then(|it| self.reader.word(&it.value).cloned());
        let Ok((id, signature)) = name.and_then(|name| self.signed(Kind::Command, &name)) else {
            self.reader.rest(entries);
            return Err(Reported);
        };
        let given = self.given_arguments(&mut entries, &signature.arguments);
        self.reader.close(entries, "a button's `command`");
        let values = signature.arguments.iter().zip(given).map(|(declared, given)| match given {
            Some(term) => self.nested(&term, |checker, term| checker.argument_value(declared, term)),
            None => self.nested(&entry.value, |checker, _| checker.default_value(declared, entry.key.span)),
        });
        Ok(Press::Command(CommandId(id), every(values)?))
    }

    fn local_write(&mut self, entry: &Entry) -> Checked<(FieldId, Script<crate::ir::Value>)> {
        let (schema, name) = (self.schema, &entry.key);
        let fields = &schema[TableId::LOCAL].fields;
        match fields.get(&name.text).map(|&field| (field, schema[field].kind)) {
            Some((field, FieldKind::Value(of))) => {
                Ok((field, self.nested(&entry.value, |checker, term| checker.assigned(term, of))?))
            }
            Some(_) => {
                self.fail(Code::WrongType, name.span, format!("{name} is not one value that can be set"))
            }
            None => Err(self.reader.unknown(
                Code::UnknownName,
                name,
                format!("`local` has no field {name}"),
                fields.keys(),
            )),
        }
    }

    /// A `value`, with the `decimals`, `sign` and `percent` beside it.
    fn reading(&mut self, value: Checked<Entry>, entries: &mut Entries, is_number: bool) -> Checked<Reading> {
        let decimals = self.reader.take(entries, "decimals").map(|it| self.reader.whole(&it.value, 0..=5));
        let [sign, percent] = ["sign", "percent"].map(|name| self.reader.take_yes_no(entries, name));
        let mut of = Type::Fixed;
        let script = self.nested(&value?.value, |checker, term| {
            if is_number {
                return checker.typed(term, of);
            }
            checker.any_value(term).map(|typed| (of = typed.1, typed.0).1)
        })?;
        let decimals = decimals.transpose()?.map(|decimals| decimals as u8);
        Ok(Reading { script, of, format: Format { decimals, sign, percent } })
    }

    /// A script of its own that sees the scopes around it.
    fn nested<T>(
        &mut self,
        term: &Term,
        check: impl FnOnce(&mut Self, &Term) -> Checked<T>,
    ) -> Checked<Script<T>> {
        let scopes = self.env.scopes.clone();
        self.script(self.here(), term.span(), |checker| {
            checker.env.scopes = scopes;
            check(checker, term)
        })
    }

    fn take_nested<T>(
        &mut self,
        entries: &mut Entries,
        name: &'static str,
        check: impl FnOnce(&mut Self, &Term) -> Checked<T>,
    ) -> Checked<Option<Script<T>>> {
        self.reader.take(entries, name).map(|entry| self.nested(&entry.value, check)).transpose()
    }

    fn take_text(&mut self, entries: &mut Entries, name: &'static str) -> Checked<Option<Arc<Phrase>>> {
        self.reader.take(entries, name).map(|entry| self.phrase(&entry.value)).transpose()
    }

    fn take_choice<T: Copy>(
        &mut self,
        entries: &mut Entries,
        name: &'static str,
        choices: &[(&str, T)],
    ) -> Checked<Option<T>> {
        self.reader.take(entries, name).map(|entry| self.reader.choice(&entry.value, choices)).transpose()
    }

    /// A setting that is given once or more.
    fn one_or_more(&mut self, entries: &mut Entries, name: &'static str) -> Checked<Vec<Entry>> {
        match entries.take_all(name) {
            all if all.is_empty() => self.reader.require(entries, name).map(|_| all),
            all => Ok(all),
        }
    }

    fn path_to_any_row(&mut self, term: &Term) -> Checked<Path> {
        self.reader.word(term).and_then(|word| self.any_row(word))
    }
}

/// Goes on past a mistake, so that all are reported.
fn every<T>(checked: impl Iterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    checked.collect::<Vec<_>>().into_iter().collect()
}
