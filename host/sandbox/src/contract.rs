//! The contract in `wit/`, and the names that a core module knows it by.

use wit_component::{ComponentEncoder, StringEncoding};
use wit_parser::Resolve;

const PACKAGE: &str = "bsm:guest";
pub(crate) const VERSION: &str = "0.1.0";

/// The import that [`crate::rewrite`] adds.
pub(crate) const STACK_EXHAUSTED: &str = "stack-exhausted";

/// `bsm:guest/tables@0.1.0`.
pub(crate) fn interface(name: &str) -> String {
    format!("{PACKAGE}/{name}@{VERSION}")
}

/// The version in the name of an import or export, if that belongs to the contract.
pub(crate) fn version_in(name: &str) -> Option<&str> {
    let (_, version) = name.strip_prefix(PACKAGE)?.strip_prefix('/')?.split_once('@')?;
    version.split('#').next()
}

/// All that a guest must export. The host drops any other export.
pub(crate) fn exports() -> [String; 3] {
    [format!("{}#run", interface("entry")), "memory".into(), "cabi_realloc".into()]
}

/// Wraps a rewritten module as a component. The types are the host's own, never those that the guest embeds.
pub(crate) fn component(mut module: Vec<u8>) -> Result<Vec<u8>, String> {
    let mut wrap = || {
        let mut resolve = Resolve::new();
        let package = resolve.push_str("guest.wit", bsm_wit::GUEST)?;
        let world = resolve.select_world(&[package], Some("loaded-guest"))?;
        wit_component::embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
        ComponentEncoder::default().module(&module)?.encode()
    };
    wrap().map_err(|error| format!("it does not fit the contract: {error:#}"))
}
