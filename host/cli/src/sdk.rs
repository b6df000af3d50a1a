//! The guest SDK and the WIT, which `bsm` writes into a project so that it builds with nothing else at hand.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::saved::cannot;

/// Hidden, so it is neither loaded nor packed.
pub const FOLDER: &str = ".bsm/sdk";
pub const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));

/// The versions of libraries that the SDK was tested with.
pub fn lock_file() -> &'static [u8] {
    FILES.iter().find(|file| file.0 == "Cargo.lock").map_or(&[], |file| file.1)
}

/// Makes the SDK this `bsm`'s own, if the crate in `project` takes it from [`FOLDER`].
pub fn refresh(project: &Path) -> Result<()> {
    if !fs::read_to_string(project.join("Cargo.toml")).is_ok_and(|manifest| manifest.contains(FOLDER)) {
        return Ok(());
    }
    for &(name, bytes) in FILES {
        let path = project.join(FOLDER).join(name);
        // Cargo builds again whatever is touched.
        if fs::read(&path).ok().as_deref() != Some(bytes) {
            let folder = path.parent().unwrap_or(project);
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(&path, bytes))
                .with_context(|| cannot("write", &path))?;
        }
    }
    Ok(())
}
