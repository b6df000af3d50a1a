//! Rust's names and types for those of the content.

use std::collections::BTreeSet;

use bsm_content::ir::Slot;
use bsm_content::{Schema, TableId, Type};
use heck::ToUpperCamelCase;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

/// What `use game::*` brings beside the tables, and what it must not hide.
const TAKEN_TYPES: [&str; 15] = [
    "Date", "Draw", "Fixed", "Groups", "Row", "Rows", "Box", "Err", "None", "Ok", "Option", "Result", "Some",
    "String", "Vec",
];

/// The methods of `Row` and `Rows`. One of two methods of a name would hide the other without a word.
pub(crate) const TAKEN_METHODS: [&str; 25] = [
    "all",
    "all_with_retired",
    "are_retired",
    "chunks",
    "clone",
    "create",
    "create_many",
    "default",
    "destroy",
    "draw",
    "draws",
    "find",
    "from",
    "from_iter",
    "from_slot",
    "is_empty",
    "is_retired",
    "iter",
    "key",
    "keys",
    "len",
    "push",
    "retire",
    "slot",
    "those",
];

/// The nearest name that Rust allows: `harvest.0001` gives `harvest_0001`, and `where` gives `where_`.
pub(crate) fn ident(name: &str) -> Ident {
    let fits = |it: char| syn::parse_str::<Ident>(&format!("a{it}a")).is_ok();
    let name: String = name.chars().map(|it| if fits(it) { it } else { '_' }).collect();
    // `syn` does not know that the 2024 edition reserves `gen`.
    let plain = syn::parse_str(&name).ok().filter(|_| name != "gen");
    plain.or_else(|| syn::parse_str(&format!("{name}_")).ok()).unwrap_or_else(|| format_ident!("_{name}"))
}

/// Gives out names, each once: a second that would be alike gets a `_` at its end.
pub(crate) struct Namespace(BTreeSet<Ident>);

impl Namespace {
    pub fn without(taken: &[&str]) -> Self {
        Self(taken.iter().map(|name| ident(name)).collect())
    }

    pub fn claim(&mut self, name: &str) -> Ident {
        let mut name = ident(name);
        while !self.0.insert(name.clone()) {
            name = format_ident!("{name}_");
        }
        name
    }
}

/// By table: the type of a row, and the trait that gives `Rows` of it the same methods.
pub(crate) struct Types(Vec<(Ident, Ident)>);

impl Types {
    pub fn new(schema: &Schema) -> Self {
        let mut names = Namespace::without(&TAKEN_TYPES);
        let rows: Vec<_> =
            schema.tables.iter().map(|table| names.claim(&table.name.to_upper_camel_case())).collect();
        Self(rows.into_iter().map(|row| (row.clone(), names.claim(&format!("{row}Rows")))).collect())
    }

    pub fn row(&self, table: TableId) -> &Ident {
        &self.0[table.index()].0
    }

    pub fn rows_trait(&self, table: TableId) -> &Ident {
        &self.0[table.index()].1
    }

    pub fn rows(&self, table: TableId) -> TokenStream {
        let row = self.row(table);
        quote!(::bsm_guest::Rows<#row>)
    }

    pub fn value(&self, of: Type) -> TokenStream {
        match of {
            Type::Fixed => quote!(::bsm_guest::Fixed),
            Type::Int => quote!(i64),
            Type::Bool => quote!(bool),
            Type::Date => quote!(::bsm_guest::Date),
            Type::Text | Type::Loc => quote!(::std::string::String),
            Type::Link(table) => {
                let row = self.row(table);
                quote!(::std::option::Option<#row>)
            }
        }
    }

    /// Unlike an argument, a scope of any type may be empty.
    pub fn scope(&self, slot: &Slot) -> TokenStream {
        let value = self.value(slot.of);
        if matches!(slot.of, Type::Link(_)) { value } else { quote!(::std::option::Option<#value>) }
    }
}
