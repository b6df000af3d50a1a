//! What two players must share to play together, as one hash and as the parts behind it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

use bsm_core::Stride;
use bsm_syntax::{Symbol, Token, TokenKind, Tree, Value};
use serde::{Deserialize, Serialize};

use crate::mods::OpenMod;
use crate::{Content, FileId, Sources};

/// Rises with any change to the engine that can alter a result.
pub const SIMULATION_VERSION: u32 = 1;

/// Shows as its hash. Serialized, it is the breakdown that another machine can compare itself with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest {
    pub engine: String,
    /// The calendar, start date, step and every limit.
    pub settings: BTreeMap<String, String>,
    /// In load order.
    pub mods: Vec<ModDigest>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModDigest {
    pub id: String,
    pub version: String,
    pub wasm: Option<String>,
    /// The hash of each simulation file's tokens, by path.
    pub files: BTreeMap<String, String>,
}

impl Content {
    /// `guest_engine` names the exact libraries that run Wasm.
    pub fn digest(&self, guest_engine: &str) -> Digest {
        let settings = &self.settings;
        let stride = match settings.stride {
            Stride::Day => "day",
            Stride::Week => "week",
            Stride::Month => "month",
        };
        let time = [
            ("calendar", settings.calendar.to_string()),
            ("start_date", settings.calendar.civil(settings.start_date).to_string()),
            ("step", stride.into()),
        ];
        let limits = settings
            .limits
            .named()
            .into_iter()
            .map(|(name, limit)| (format!("limits.{name}"), limit.to_string()));
        Digest {
            engine: format!("simulation {SIMULATION_VERSION}, {guest_engine}"),
            settings: time.into_iter().map(|(name, value)| (name.into(), value)).chain(limits).collect(),
            mods: self.mods.iter().filter_map(|loaded| loaded.digest.as_deref().cloned()).collect(),
        }
    }
}

/// Hashing waits until it is asked for, since a check has no use for it.
pub type LazyDigest = LazyLock<ModDigest, Box<dyn FnOnce() -> ModDigest + Send>>;

impl ModDigest {
    pub(crate) fn of(open: &OpenMod, sources: &Arc<Sources>) -> LazyDigest {
        let (manifest, sources) = (&open.manifest, sources.clone());
        let counted = open.files.iter().filter(|(_, kind)| kind.is_simulation());
        let files: Vec<FileId> = counted.map(|(file, _)| *file).chain([manifest.file]).collect();
        let (id, version) = (manifest.id.text.to_string(), manifest.version.to_string());
        let wasm = manifest.wasm.as_ref().map(|_| blake3::hash(&open.wasm).to_string());
        LazyLock::new(Box::new(move || {
            let files = files.into_iter().map(|file| sources.file(file));
            let files = files.map(|file| (file.path.clone(), hash_tokens(&file.tree).to_string())).collect();
            Self { id, version, wasm, files }
        }))
    }
}

impl Digest {
    pub fn hash(&self) -> blake3::Hash {
        let mut out = Encoder::default();
        out.text(&self.engine);
        out.map(&self.settings);
        for ModDigest { id, version, wasm, files } in &self.mods {
            [id, version, wasm.as_ref().unwrap_or(&String::new())]
                .into_iter()
                .for_each(|text| out.text(text));
            out.map(files);
        }
        blake3::hash(&out.0)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hash().fmt(out)
    }
}

#[derive(Default)]
struct Encoder(Vec<u8>);

impl Encoder {
    #[inline]
    fn text(&mut self, text: &str) {
        self.0.extend((text.len() as u32).to_le_bytes());
        self.0.extend(text.as_bytes());
    }

    fn map(&mut self, map: &BTreeMap<String, String>) {
        self.0.extend((map.len() as u32).to_le_bytes());
        map.iter().flat_map(|(key, value)| [key, value]).for_each(|text| self.text(text));
    }

    #[inline]
    fn token(&mut self, token: Token) {
        self.0.push(match token.kind {
            TokenKind::Word => b'w',
            TokenKind::Text => b't',
            TokenKind::Expression => b'e',
        });
        if token.kind != TokenKind::Expression {
            return self.text(&token.text());
        }
        let spaced = |symbol| match symbol {
            Symbol::Sign(sign) => format!("{sign} "),
            Symbol::Name(name) => format!("{name} "),
        };
        self.text(&bsm_syntax::symbols(&token.text()).map(spaced).collect::<String>());
    }

    fn block(&mut self, block: bsm_syntax::Block) {
        self.0.push(b'{');
        for entry in block.entries() {
            entry.key().into_iter().for_each(|key| self.token(key));
            self.0.extend(
                entry.op().map_or(if entry.key().is_some() { ":" } else { ";" }, |op| op.symbol()).as_bytes(),
            );
            match entry.value() {
                Value::Token(token) => self.token(token),
                Value::Block(block) => self.block(block),
                Value::Tagged(tag, block) => self.marked(b'#', tag, block),
                Value::IfPassed { parameter, passed, body } => {
                    self.marked(if passed { b'[' } else { b']' }, parameter, body)
                }
            }
        }
        self.0.push(b'}');
    }

    fn marked(&mut self, mark: u8, token: Token, block: bsm_syntax::Block) {
        self.0.push(mark);
        self.token(token);
        self.block(block);
    }
}

/// Blind to comments, spacing, line ends and a byte-order mark.
fn hash_tokens(tree: &Tree) -> blake3::Hash {
    let mut out = Encoder(Vec::with_capacity(tree.text().len() * 2));
    out.block(tree.root());
    blake3::hash(&out.0)
}
