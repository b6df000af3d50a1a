//! Sorts all that a game defines into pages.

use std::collections::HashMap;

use bsm::content::editing::{Analysis, Category, Mention, Symbol};
use bsm::content::{Schema, TableId, TableKind};
use itertools::Itertools;

/// A browser is slow to show more on one page.
const RECORDS_ON_PAGE: usize = 500;

pub struct Site<'a> {
    pub analysis: &'a Analysis,
    pub schema: &'a Schema,
    pub tables: Vec<TablePage>,
    /// The records of one kind may take several pages, which follow each other.
    pub lists: Vec<ListPage>,
    /// Where each table, field and record is described.
    pub links: HashMap<Symbol, String>,
}

pub struct TablePage {
    pub file: String,
    pub table: TableId,
    /// Absent for `global` and `local`, which no one declares.
    pub declared: Option<Mention>,
    pub fields: Vec<Mention>,
}

pub struct ListPage {
    pub file: String,
    /// `event`, or the name of a table or a content type.
    pub kind: String,
    pub table: Option<TableId>,
    /// From 0, among the pages of its kind.
    pub number: usize,
    pub records: Vec<Mention>,
}

impl<'a> Site<'a> {
    pub fn of(analysis: &'a Analysis, schema: &'a Schema) -> Self {
        let [mut declared, mut fields, mut records] = [const { Vec::<Mention>::new() }; 3];
        for mention in analysis.symbols() {
            match mention.symbol.category() {
                Category::Table => declared.push(mention),
                Category::Field => fields.push(mention),
                Category::Script | Category::Record => records.push(mention),
                _ => {}
            }
        }
        let mut fields = fields.into_iter().into_group_map_by(|it| analysis.table_of(&it.symbol));
        let is_shown =
            |&table: &TableId| !matches!(schema[table].kind, TableKind::Events(_) | TableKind::Modifiers(_));
        let mut names = FileNames::default();
        let tables = schema.table_ids().filter(is_shown).map(|table| TablePage {
            file: names.fresh("table", &schema[table].name),
            table,
            declared: declared.iter().find(|it| analysis.table_of(&it.symbol) == Some(table)).cloned(),
            fields: fields.remove(&Some(table)).unwrap_or_default(),
        });
        let tables = tables.collect_vec();

        let kinds = records
            .into_iter()
            .into_group_map_by(|it| (analysis.table_of(&it.symbol), analysis.type_of(&it.symbol)));
        let mut lists = Vec::new();
        for ((table, kind), mut records) in kinds.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
            records.sort_by_cached_key(|it| analysis.name(&it.symbol));
            lists.extend(records.chunks(RECORDS_ON_PAGE).enumerate().map(|(number, records)| ListPage {
                file: names.fresh("list", &kind),
                kind: kind.clone(),
                table,
                number,
                records: records.to_vec(),
            }));
        }

        let link = |file: &str, it: &Mention| {
            (it.symbol.clone(), format!("{file}#{}", anchor(&analysis.name(&it.symbol))))
        };
        let mut links: HashMap<_, _> =
            lists.iter().flat_map(|page| page.records.iter().map(|it| link(&page.file, it))).collect();
        for page in &tables {
            links.extend(page.fields.iter().map(|it| link(&page.file, it)));
            links.extend(page.declared.iter().map(|it| (it.symbol.clone(), page.file.clone())));
        }
        Self { analysis, schema, tables, lists, links }
    }
}

/// An id in a page. It is the same in a URL, and no name can take one of the page's own.
pub fn anchor(name: &str) -> String {
    let plain = |byte: u8| {
        if byte.is_ascii_alphanumeric() || byte == b'_' {
            char::from(byte).into()
        } else {
            format!("-{byte:02x}")
        }
    };
    format!("k-{}", name.bytes().map(plain).join(""))
}

/// Names that are valid, and differ, on every file system.
#[derive(Default)]
struct FileNames(HashMap<String, usize>);

impl FileNames {
    fn fresh(&mut self, prefix: &str, name: &str) -> String {
        let plain: String =
            name.chars().filter(|it| it.is_ascii_alphanumeric() || *it == '_').take(60).collect();
        let stem = format!("{prefix}-{}", plain.to_lowercase());
        match self.0.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => format!("{stem}.html"),
            count => format!("{stem}-{count}.html"),
        }
    }
}
