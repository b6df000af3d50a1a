//! The macros of `bsm-guest`. They read content with the host's own loader, so the two cannot disagree.

mod entries;
mod methods;
mod names;
mod tables;

use std::path::PathBuf;

use bsm_content::Loader;
use bsm_content::ir::GuestEntry;
use bsm_core::Fixed;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Error, LitStr, Token};

use crate::names::Types;

/// Makes the module `game` for the manifest beside this crate's `Cargo.toml`, and exports its entries.
///
/// A game writes `bindings!()`. A mod names the folder of the game, and then of any mods that it requires,
/// relative to its own: `bindings!("../../game")`.
#[proc_macro]
pub fn bindings(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let folders = Punctuated::<LitStr, Token![,]>::parse_terminated.parse(input);
    folders.and_then(|folders| generate(folders.iter())).unwrap_or_else(Error::into_compile_error).into()
}

/// A `Fixed` constant, read as content reads it: `fixed!(0.25)`.
#[proc_macro]
pub fn fixed(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let text = input.to_string().replace([' ', '_'], "");
    match Fixed::parse_literal(&text) {
        Ok(literal) if literal.rounded => error("a `Fixed` has five decimals").into_compile_error(),
        Ok(literal) => {
            let raw = literal.value.raw();
            quote!(::bsm_guest::Fixed::from_raw(#raw))
        }
        Err(why) => error(why).into_compile_error(),
    }
    .into()
}

fn error(message: impl std::fmt::Display) -> Error {
    Error::new(Span::call_site(), message)
}

fn generate<'a>(required: impl Iterator<Item = &'a LitStr>) -> syn::Result<TokenStream> {
    let own =
        PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").ok_or_else(|| error("build this with Cargo"))?);
    let mut folders: Vec<PathBuf> = required.map(|folder| own.join(folder.value())).collect();
    folders.push(own);
    let loader = Loader::new(&folders[0]).with_mods(&folders[1..]).without_wasm();
    let content =
        loader.load().map_err(|report| error(format!("the content has errors\n{}", report.render(false))))?;

    let rules = &content.rules;
    let is_own = |mod_id| content.mods.last().is_some_and(|last| last.id == mod_id);
    let guest = rules.guests.iter().position(|guest| is_own(guest.mod_id.clone()));
    let guest =
        guest.ok_or_else(|| error("the manifest has no `wasm`, or names a mod that loads after this one"))?;
    let entries: Vec<&GuestEntry> = rules.guest_entries.iter().filter(|entry| entry.guest == guest).collect();

    let types = Types::new(&content.schema);
    let tables = tables::generate(&content, &types, &entries);
    let export = entries::generate(&content, &types, &entries);
    let watched = watched_files(&content, &folders);
    Ok(quote! {
        /// The tables, fields and scripts of the manifests.
        #[allow(dead_code, unused_imports, unused_parens, non_camel_case_types, non_snake_case, clippy::all)]
        mod game {
            pub use ::bsm_guest::{Date, Draw, Fixed, Groups, Row, Rows, fixed};
            use ::bsm_guest::{glue as __glue, wit as __wit};

            #tables
            #export
            #(const _: &[u8] = include_bytes!(#watched);)*
        }
    })
}

/// The files whose change must rebuild the guest.
fn watched_files(content: &bsm_content::Content, folders: &[PathBuf]) -> Vec<String> {
    let paths = content.sources.files().flat_map(|file| folders.iter().map(|folder| folder.join(&file.path)));
    // A game or mod may be given as its zip.
    let paths = paths.chain(folders.iter().cloned());
    paths.filter(|path| path.is_file()).filter_map(|path| path.into_os_string().into_string().ok()).collect()
}
