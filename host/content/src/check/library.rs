//! What a script can refer to by name. It outlives loading, so that more scripts can be checked later.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::declare::keywords::Keywords;
use crate::diagnostic::Checked;
use crate::ir::{Parameter, Slot};
use crate::localization::Localization;
use crate::mods::Kind;
use crate::read::{Constants, Term, Word};
use crate::{Form, NameMap, NameSet, Span, TableId};

#[derive(Debug, Default)]
pub(crate) struct Library {
    pub(super) keywords: Keywords,
    pub localization: Localization,
    pub(super) constants: Arc<Constants>,
    pub(super) present: Option<Arc<NameSet>>,
    /// By form.
    pub(super) scripts: [NameMap<Checked<NamedScript>>; 3],
    /// Each is among `scripts` too, unless a named script has its name.
    pub(super) interface: Vec<(Form, NamedScript)>,
    pub(super) events: NameMap<Checked<Signature>>,
    pub(super) hooks: NameMap<Checked<Signature>>,
    pub(super) commands: NameMap<Checked<Signature>>,
    pub(super) modifiers: NameMap<Checked<Signature>>,
    pub(super) texts: NameMap<Checked<Signature>>,
    /// The name of every option of every event.
    pub(super) options: NameSet,
    pub(super) deleted: FxHashMap<Kind, NameMap<Span>>,
}

/// It is kept as written, since it is checked at each call.
#[derive(Clone, Debug)]
pub(super) struct NamedScript {
    pub key: Word,
    /// Without its `scope` and `args`.
    pub body: Term,
    pub scope: Option<TableId>,
    pub arguments: Vec<Parameter>,
    /// Every `$NAME$` that it mentions.
    pub parameters: NameSet,
    /// It is in `interface/`, and only what may read `local` can call it.
    pub is_local: bool,
}

/// What a caller must know of an event, hook, command, modifier or varying text.
#[derive(Debug)]
pub(super) struct Signature {
    pub scope: TableId,
    pub scopes: Vec<Slot>,
    pub arguments: Vec<Parameter>,
    pub span: Span,
}

impl Library {
    pub(super) fn scripts(&self, form: Form) -> &NameMap<Checked<NamedScript>> {
        &self.scripts[form as usize]
    }

    pub(super) fn signatures(&self, kind: Kind) -> &NameMap<Checked<Signature>> {
        match kind {
            Kind::Event => &self.events,
            Kind::Hook => &self.hooks,
            Kind::Command => &self.commands,
            Kind::Modifier => &self.modifiers,
            _ => &self.texts,
        }
    }

    pub(super) fn signatures_mut(&mut self, kind: Kind) -> &mut NameMap<Checked<Signature>> {
        match kind {
            Kind::Event => &mut self.events,
            Kind::Hook => &mut self.hooks,
            Kind::Command => &mut self.commands,
            Kind::Modifier => &mut self.modifiers,
            _ => &mut self.texts,
        }
    }

    pub fn forget_constants(&mut self) {
        self.constants = Arc::default();
    }

    pub(super) fn deleted(&self, kind: Kind, key: &str) -> Option<Span> {
        self.deleted.get(&kind)?.get(key).copied()
    }
}
