//! A type for each table, with every method in two forms: for one row and for many.

use std::collections::BTreeSet;

use bsm_content::ir::GuestEntry;
use bsm_content::{Content, TableId};
use proc_macro2::TokenStream;
use quote::quote;

use crate::methods::{self, Method};
use crate::names::{Namespace, TAKEN_METHODS, Types};

pub(crate) fn generate(content: &Content, types: &Types, entries: &[&GuestEntry]) -> TokenStream {
    let tables = content.schema.table_ids().filter(|&id| id != TableId::LOCAL);
    tables.map(|id| table(content, types, id, methods_of(content, types, id, entries))).collect()
}

fn methods_of(content: &Content, types: &Types, id: TableId, entries: &[&GuestEntry]) -> Vec<Method> {
    let (table, mut all) = (&content.schema[id], Vec::new());
    for &field in table.fields.values() {
        let (readers, writers) = methods::of_field(content, types, field);
        all.extend(readers);
        all.extend(writers.into_iter().filter(|_| table.kind.is_shared_state()));
    }
    let reverses = table.reverses.iter().filter(|&(_, &link)| content.schema[link].table != TableId::LOCAL);
    all.extend(reverses.map(|(name, &link)| methods::of_reverse(content, types, name, link)));

    let calls =
        entries.iter().flat_map(|entry| &entry.calls).filter(|call| call.target.scope(&content.rules) == id);
    // Several entries may declare the same call.
    let mut seen = BTreeSet::new();
    all.extend(
        calls.map(|call| methods::of_call(content, types, call)).filter(|it| seen.insert(it.doc.clone())),
    );
    all
}

fn table(content: &Content, types: &Types, id: TableId, methods: Vec<Method>) -> TokenStream {
    let (name, row, rows_trait) = (content.schema[id].name.as_str(), types.row(id), types.rows_trait(id));
    let mut names = Namespace::without(&TAKEN_METHODS);
    let (mut singles, mut signatures, mut bodies) = (vec![], vec![], vec![]);
    for Method { name, doc, open, shared, each, gives, body } in methods {
        let name = names.claim(&name);
        let (shared, shared_types): (Vec<_>, Vec<_>) = shared.into_iter().unzip();
        // As lists of one or none, so that `quote!` can leave them out.
        let each: Vec<_> = each.into_iter().collect();
        let (one, many): (Vec<_>, Vec<_>) = gives.into_iter().map(|it| (it.one, it.many)).unzip();
        let value = each.first().map(|_| quote!(&[value.into()]));
        let only = one.first().map(|_| quote!(__glue::Answers::only));
        let shared_parameters = quote!(#(#shared: impl ::std::convert::Into<#shared_types>,)*);
        singles.push(quote! {
            #[doc = #doc]
            pub fn #name(self, #shared_parameters #(value: impl ::std::convert::Into<#each>)*) #(-> #one)* {
                #only(#rows_trait::#name(&::bsm_guest::Rows::from(self), #(#shared,)* #value))
            }
        });
        signatures.push(quote! {
            #[doc = #doc]
            fn #name(&self, #shared_parameters #(values: &[#each])*) #(-> #many)*
        });
        let handle = opened_once(open);
        bodies.push(quote! {{
            let (handle, rows) = (#handle, __glue::spans(self));
            #(let #shared: #shared_types = #shared.into();)*
            #body
        }});
    }
    let (handle, rows) = (opened_once(quote!(__wit::tables::open(#name))), types.rows(id));
    let (doc, rows_doc) =
        (format!("A row of `{name}`."), format!("The methods of [`{row}`], for many rows at once."));
    let only_row = (id == TableId::GLOBAL).then(|| quote!(pub const GLOBAL: #row = #row(0);));
    quote! {
        #[doc = #doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct #row(u32);

        #only_row

        impl ::bsm_guest::Row for #row {
            fn table() -> u32 { #handle }
            fn from_slot(slot: u32) -> Self { Self(slot) }
            fn slot(self) -> u32 { self.0 }
        }

        impl #row { #(#singles)* }

        #[doc = #rows_doc]
        pub trait #rows_trait { #(#signatures;)* }

        impl #rows_trait for #rows { #(#signatures #bodies)* }
    }
}

fn opened_once(open: TokenStream) -> TokenStream {
    quote!({
        static HANDLE: ::std::sync::OnceLock<u32> = ::std::sync::OnceLock::new();
        *HANDLE.get_or_init(|| #open)
    })
}
