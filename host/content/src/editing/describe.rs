//! Says what a symbol is, in plain text.

use bsm_syntax::Value;
use itertools::Itertools;

use super::help::help;
use super::{Analysis, Game, Meaning, Mention, Symbol};
use crate::mods::Kind;
use crate::{FieldId, FieldKind, Form, Name, Schema, Span, TableId, TableKind, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Table,
    Field,
    /// A named condition, formula or effect.
    Script,
    Record,
    Text,
    Flag,
    Constant,
    Variable,
    Keyword,
}

#[derive(Debug, Default)]
pub struct Description {
    /// What the author wrote beside it.
    pub comment: Option<String>,
    /// Such as `("default", "5")`.
    pub facts: Vec<(&'static str, String)>,
    /// Its text, or its title's, by language.
    pub texts: Vec<(Name, String)>,
    /// The mod that defines it, and then each that patches it.
    pub mods: Vec<Name>,
}

/// A word that scripts can use.
pub struct Keyword<'a> {
    pub word: &'a str,
    pub help: &'static str,
    /// What generates it, or the word itself.
    pub symbol: Symbol,
}

impl Symbol {
    pub fn category(&self) -> Category {
        match self.0 {
            Meaning::Table(_) => Category::Table,
            Meaning::Field(_) | Meaning::Reverse(_) => Category::Field,
            Meaning::Record(Kind::Script(_) | Kind::Interface, _) => Category::Script,
            Meaning::Record(..) => Category::Record,
            Meaning::Text(_) => Category::Text,
            Meaning::Flag(_) => Category::Flag,
            Meaning::Constant(_) => Category::Constant,
            Meaning::Variable(..) => Category::Variable,
            Meaning::BuiltIn(_) => Category::Keyword,
        }
    }
}

impl Analysis {
    /// The table that a symbol is, or is a field or a row of.
    pub fn table_of(&self, symbol: &Symbol) -> Option<TableId> {
        match symbol.0 {
            Meaning::Table(table) | Meaning::Record(Kind::Rows(table), _) => Some(table),
            Meaning::Field(field) => Some(self.schema()?[field].table),
            Meaning::Reverse(link) => self.schema()?[link].kind.target(),
            _ => None,
        }
    }

    /// In a few words: `event`, `link to province`.
    pub fn type_of(&self, symbol: &Symbol) -> String {
        let Some(schema) = self.schema() else { return String::new() };
        match &symbol.0 {
            Meaning::Table(table) if schema[*table].kind == TableKind::Content => "content type".into(),
            Meaning::Table(_) => "table".into(),
            Meaning::Field(field) => field_type(schema, schema[*field].kind),
            Meaning::Reverse(link) => format!("reverse of {}", schema.qualified(*link)),
            Meaning::Record(kind, _) => kind.name(schema).into(),
            Meaning::Text(_) => "localization key".into(),
            Meaning::Flag(_) => "flag".into(),
            Meaning::Constant(_) => "constant".into(),
            Meaning::Variable(_, of) => value_type(schema, *of),
            Meaning::BuiltIn(_) => "keyword".into(),
        }
    }

    /// `country.gold`, `@rate`, `famine`.
    pub fn full_name(&self, symbol: &Symbol) -> String {
        match (&symbol.0, self.schema().zip(self.table_of(symbol))) {
            (Meaning::Field(_) | Meaning::Reverse(_), Some((schema, table))) => {
                format!("{}.{}", schema[table].name, self.name(symbol))
            }
            (Meaning::Constant(name), _) => format!("@{name}"),
            (Meaning::Variable(word, _), _) => word.to_string(),
            _ => self.name(symbol).into(),
        }
    }

    /// One line on the keyword that `word` is on a table.
    pub fn help(&self, table: TableId, word: &str) -> Option<&'static str> {
        let keyword = self.game.as_ref()?.context.keyword(table, word)?;
        Some(help(keyword)).filter(|help| {
            !help.is_empty() && !matches!(keyword, crate::declare::keywords::Keyword::Field(_))
        })
    }

    /// Each word that can be a key in that form of script on a table, or without a form, a value.
    pub fn keywords(&self, table: TableId, form: Option<Form>) -> impl Iterator<Item = Keyword<'_>> {
        let words = self.game.iter().flat_map(move |game| game.context.words(table, form));
        words.map(|(word, keyword)| Keyword {
            word,
            help: help(keyword),
            symbol: Symbol(Meaning::of(word, keyword)),
        })
    }

    /// Each entry that defines or patches a record or text, in load order.
    pub fn entries(&self, symbol: &Symbol) -> Vec<Span> {
        self.game.iter().flat_map(|game| game.writes(&symbol.0)).map(|write| write.entry).collect()
    }

    pub fn describe(&self, mention: &Mention) -> Description {
        let Some(game) = &self.game else { return Description::default() };
        let (sources, schema) = (self.sources(), &game.context.schema);
        let (definitions, entries) = (self.definitions(mention), self.entries(&mention.symbol));
        let mut description = Description {
            comment: definitions.iter().rev().find_map(|it| sources.file(it.file).tree.comment_on(it.extent)),
            ..Description::default()
        };
        match &mention.symbol.0 {
            Meaning::Field(field) => description.facts = self.field_facts(game, *field),
            Meaning::Record(kind, key) => {
                let settings = self.settings(&entries);
                let setting =
                    |name: &str| settings.iter().rev().find(|it| it.0 == name).map(|it| it.1.clone());
                let scope = game.context.scope_of(*kind, key).map(|table| schema[table].name.to_string());
                let is_rule = !matches!(kind, Kind::Rows(_));
                let written = |name| setting(name).filter(|_| is_rule);
                description.facts.extend(scope.or_else(|| written("scope")).map(|it| ("scope", it)));
                description.facts.extend(written("pulse").map(|it| ("pulse", it)));
                let typed = |(name, of): (String, Option<Type>)| {
                    of.map_or(name.clone(), |of| format!("{name} ({})", value_type(schema, of)))
                };
                let inputs = game.context.inputs_of(*kind, key).into_iter().map(typed).join(", ");
                description.facts.extend(Some(("takes", inputs)).filter(|it| !it.1.is_empty()));
                let title = setting("title").or_else(|| setting("name"));
                description.texts = translations(game, title.as_deref().unwrap_or(key));
            }
            Meaning::Text(key) => description.texts = translations(game, key),
            Meaning::Constant(_) => {
                let holding = definitions.iter().rfind(|it| it.extent.start <= mention.span.extent.start);
                let mut all = sources.file(mention.span.file).tree.all_entries();
                let entry =
                    holding.and_then(|key| all.find(|entry| entry.extent().start == key.extent.start));
                if let Some(Value::Token(value)) = entry.map(|entry| entry.value()) {
                    description.facts.push(("value", value.raw.into()));
                }
                return description;
            }
            Meaning::Flag(_) | Meaning::Variable(..) => return Description::default(),
            Meaning::Table(_) | Meaning::Reverse(_) | Meaning::BuiltIn(_) => {}
        }
        let places = if entries.is_empty() { definitions } else { entries };
        description.mods = places.into_iter().map(|place| sources.owner(place).clone()).dedup().collect();
        description
    }

    fn field_facts(&self, game: &Game, field: FieldId) -> Vec<(&'static str, String)> {
        let (declared, calendar) =
            (&game.context.declarations[field.index()], game.context.settings.calendar);
        let written = |term: &Option<crate::read::Term>| {
            term.as_ref().map(|it| self.sources().text(it.span()).split_whitespace().join(" "))
        };
        let bound = |bound: bsm_core::Fixed, none| match declared.kind {
            _ if bound == none => None,
            FieldKind::Value(Type::Date) | FieldKind::PerKey { of: Type::Date, .. } => {
                Some(calendar.civil(bound.into()).to_string())
            }
            _ => Some(bound.to_string()),
        };
        let facts = [
            ("default", written(&declared.default)),
            ("base", written(&declared.base)),
            ("from", written(&declared.from)),
            ("min", bound(declared.bounds.min, crate::Bounds::NONE.min)),
            ("max", bound(declared.bounds.max, crate::Bounds::NONE.max)),
            ("reverse", declared.reverse.as_ref().map(|it| it.text.to_string())),
            ("required", declared.required.then(|| "yes".into())),
        ];
        facts.into_iter().filter_map(|(name, fact)| Some((name, fact?))).collect()
    }

    /// The one-word settings that these entries give a record, in order.
    fn settings(&self, entries: &[Span]) -> Vec<(String, String)> {
        let setting = |entry: bsm_syntax::Entry| match entry.value() {
            Value::Token(value) => {
                Some((entry.key()?.text().rsplit('.').next()?.to_owned(), value.text().into_owned()))
            }
            _ => None,
        };
        let of_entry = |&span: &Span| {
            let tree = bsm_syntax::Tree::parse(self.sources().text(span).as_bytes());
            let whole = |entry: bsm_syntax::Entry| match entry.value() {
                Value::Block(block) => block.entries().filter_map(setting).collect_vec(),
                _ => Vec::from_iter(setting(entry)),
            };
            tree.root().entries().flat_map(whole).collect_vec()
        };
        entries.iter().flat_map(of_entry).collect()
    }
}

fn translations(game: &Game, key: &str) -> Vec<(Name, String)> {
    let texts = game.context.library.localization.by_language(key);
    texts.map(|(language, text)| (language.clone(), text.text.to_string())).collect()
}

fn value_type(schema: &Schema, of: Type) -> String {
    match of {
        Type::Link(table) => format!("link to {}", schema[table].name),
        _ => crate::declare::VALUE_TYPES.iter().find(|it| it.1 == of).map_or("", |it| it.0).into(),
    }
}

fn field_type(schema: &Schema, kind: FieldKind) -> String {
    match kind {
        FieldKind::Value(of) => value_type(schema, of),
        FieldKind::Set(table) => format!("set of {}", schema[table].name),
        FieldKind::PerKey { key, of } => format!("{} per {}", value_type(schema, of), schema[key].name),
        FieldKind::Stat => "stat".into(),
        FieldKind::Script(form, on) => format!("{} on {}", form.name(), schema[on].name),
        FieldKind::Modifier(on) => format!("modifier for {}", schema[on].name),
    }
}
