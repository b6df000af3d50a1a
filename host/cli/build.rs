//! Lists the files of the guest SDK, which `bsm` carries for the projects that it makes.
//!
//! `sdk/` links to them, so that they are in this crate's package too.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    // `include_dir!` does not tell Cargo what it reads.
    println!("cargo::rerun-if-changed=templates");
    let mut list = String::from("&[");
    add(&env::current_dir()?.join("sdk"), "", &mut list)?;
    fs::write(PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("sdk.rs"), list + "]")
}

fn add(folder: &Path, prefix: &str, list: &mut String) -> io::Result<()> {
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut names =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.sort();
    for name in names {
        let (mut path, name) = (folder.join(&name), name.to_string_lossy());
        // Git on Windows checks a link out as a file that holds its target.
        if let Some(target) = fs::read_to_string(&path).ok().filter(|text| text.starts_with("../")) {
            path = folder.join(target);
        }
        if path.is_dir() {
            add(&path, &format!("{prefix}{name}/"), list)?;
        } else if !name.starts_with('.') {
            // Cargo would leave a folder that has a `Cargo.toml` out of the package.
            let name = format!("{prefix}{}", name.trim_end_matches(".in"));
            _ = writeln!(list, "({name:?}, include_bytes!({path:?})),");
        }
    }
    Ok(())
}
