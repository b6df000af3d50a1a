//! The guest's one export, which calls the function of each entry in its manifest.

use bsm_content::Content;
use bsm_content::ir::{GuestEntry, Role};
use proc_macro2::TokenStream;
use quote::quote;

use crate::names::{Types, ident};

pub(crate) fn generate(content: &Content, types: &Types, entries: &[&GuestEntry]) -> TokenStream {
    let arms = entries.iter().map(|entry| {
        let (name, function) = (entry.name.as_str(), ident(&entry.name));
        let arguments = arguments(content, types, entry.role);
        quote!(#name => crate::#function(#arguments),)
    });
    quote! {
        struct __Guest;

        impl __wit::exports::bsm::guest::entry::Guest for __Guest {
            fn run(name: ::std::string::String, subject: ::std::vec::Vec<__wit::types::Value>) {
                __glue::report_panics();
                let _subject = &mut subject.into_iter();
                match name.as_str() {
                    #(#arms)*
                    _ => panic!("this Wasm is older than its manifest: build it again"),
                }
            }
        }

        #[cfg(target_family = "wasm")]
        __wit::export!(__Guest);
    }
}

fn arguments(content: &Content, types: &Types, role: Role) -> Option<TokenStream> {
    let (table, slots) = role.subject(&content.rules)?;
    let (row, names) = (types.row(table), Vec::from_iter(slots.iter().map(|it| it.name.as_str())));
    let values =
        slots.iter().map(|it| if let Role::Hook(_) = role { types.scope(it) } else { types.value(it.of) });
    Some(quote! {
        __glue::next::<#row>(_subject).expect("a handler is given its row"),
        #(__glue::given::<#values>(#names).unwrap_or_default(),)*
    })
}
