//! What a new project holds. The files are in `templates/`, with `{{name}}` where a value goes.

use include_dir::{Dir, DirEntry, include_dir};

use crate::sdk;

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// By their paths in the project.
pub type Files = Vec<(String, Vec<u8>)>;

/// The game that a mod is for.
pub struct Parent {
    pub id: String,
    pub version: String,
    /// From the mod's folder.
    pub path: String,
}

pub fn game(id: &str, wasm: bool) -> Files {
    project("game", id, wasm, &[])
}

pub fn game_mod(id: &str, game: &Parent, wasm: bool) -> Files {
    // Content and Rust escape alike.
    let path = game.path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    let field = if wasm { format!("\n    {id}_steps = int") } else { String::new() };
    let values =
        [("wasm_field", &field), ("game", &game.id), ("game_version", &game.version), ("game_path", &path)];
    project("mod", id, wasm, &values.map(|(name, value)| (name, value.as_str())))
}

/// With `wasm`, the folder `KIND-wasm` adds to the files of `KIND`, at their ends.
fn project(kind: &str, id: &str, wasm: bool, values: &[(&str, &str)]) -> Files {
    let package = format!("{}-wasm", id.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"));
    let own = [("id", id), ("package", &package), ("sdk", sdk::FOLDER)];
    let fill = |text: &str| {
        own.iter()
            .chain(values)
            .fold(text.to_owned(), |text, (name, value)| text.replace(&format!("{{{{{name}}}}}"), value))
    };
    let mut files = Files::new();
    let layers = [kind, &format!("{kind}-wasm"), "wasm"];
    for layer in layers.into_iter().take(if wasm { layers.len() } else { 1 }) {
        for file in TEMPLATES.get_dir(layer).into_iter().flat_map(files_in) {
            // As they are named here, neither Git nor Cargo takes them for its own.
            let name =
                file.path().to_string_lossy()[layer.len() + 1..].trim_end_matches(".in").replace("dot-", ".");
            let (name, text) = (name.replace("ID", id), fill(file.contents_utf8().unwrap_or_default()));
            match files.iter_mut().find(|file| file.0 == name) {
                Some((_, earlier)) => earlier.extend(text.bytes()),
                None => files.push((name, text.into())),
            }
        }
    }
    if wasm {
        files.push(("Cargo.lock".into(), sdk::lock_file().into()));
        files.extend(
            sdk::FILES.iter().map(|&(name, bytes)| (format!("{}/{name}", sdk::FOLDER), bytes.into())),
        );
    }
    files
}

fn files_in(folder: &'static Dir) -> Vec<&'static include_dir::File<'static>> {
    let inner = |entry: &'static DirEntry| match entry {
        DirEntry::Dir(folder) => files_in(folder),
        DirEntry::File(file) => vec![file],
    };
    folder.entries().iter().flat_map(inner).collect()
}
