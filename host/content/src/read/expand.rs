//! Turns a block into its items, and fills in constants and parameters.

use bsm_syntax::{Op, TokenKind, Value};

use super::constants::is_defined_by;
use super::{Block, Body, Entry, Item, Reader, Term, Word};
use crate::diagnostic::Checked;
use crate::limits::MAX_WORD_SIZE;
use crate::{Code, Diagnostic, Name, Span};

impl Reader {
    /// A block's items as written, less the definitions of constants and the `if_mod` of absent mods.
    pub fn raw(&mut self, block: &Block) -> Vec<Item> {
        let id = match &block.body {
            Body::Edited(edited) => {
                self.items_read += edited.len() as u64;
                return edited.to_vec();
            }
            Body::Written(id) => *id,
        };
        let file = block.span.file;
        let entries = self.sources.file(file).tree.block(id).entries();
        let count = entries.clone().count();
        self.items_read += count as u64;
        let mut written = Vec::with_capacity(count);
        let kept = entries.filter(|&entry| !entry.key().is_some_and(|key| is_defined_by(entry, key)));
        written.extend(kept.map(|entry| Item::of(entry, file)));
        if self.present.is_none() || !written.iter().any(|item| item.has_key("if_mod")) {
            return written;
        }
        let present = |item: Item| {
            if item.has_key("if_mod") { self.if_mod(&item).unwrap_or_default() } else { vec![item] }
        };
        written.into_iter().flat_map(present).collect()
    }

    fn if_mod(&mut self, item: &Item) -> Checked<Vec<Item>> {
        let block = self.block(&item.value)?;
        let mut inner = self.raw(block);
        let Some(at) = inner.iter().position(|item| item.has_key("id")) else {
            return self.fail(Code::MissingSetting, item.span, "`if_mod` needs the `id` of a mod");
        };
        let id = self.expanded(inner.remove(at).value);
        let id = self.word(&id)?;
        Ok(if self.present.as_ref().is_some_and(|present| present.contains(&id.text)) {
            inner
        } else {
            Vec::new()
        })
    }

    /// A block's items, for the call that is being expanded.
    pub fn items(&mut self, block: &Block) -> Vec<Item> {
        let raw = self.raw(block);
        let needs_work = |item: &Item| match &item.value {
            Term::Word(word) if !is_plain(word) => true,
            Term::IfPassed { .. } => true,
            _ => item.key.as_ref().is_some_and(|key| !is_plain(key)),
        };
        if !raw.iter().any(needs_work) {
            return raw;
        }
        let mut items = Vec::with_capacity(raw.len());
        for Item { key, op, value, span } in raw {
            if let Term::IfPassed { parameter, passed, body } = &value {
                match self.calls.last() {
                    Some(call) if call.parameters.iter().any(|it| it.0 == *parameter) != *passed => {}
                    Some(_) => items.extend(self.items(body)),
                    None => drop(self.fail::<()>(
                        Code::BadParameter,
                        span,
                        "`[[NAME] ... ]` is only for named scripts",
                    )),
                }
            } else if let Ok(key) = key.map(|key| self.expand_word(key)).transpose() {
                items.push(Item { key, op, value: self.expanded(value), span });
            }
        }
        items
    }

    /// A block of `key op value`.
    pub fn entries(&mut self, block: &Block) -> Vec<Entry> {
        self.plain_entries(block).unwrap_or_else(|| {
            let items = self.items(block);
            self.entries_of(items)
        })
    }

    /// Two words that stand alone on a line are one mistake: an entry that lacks its `=`.
    pub fn entries_of(&mut self, items: Vec<Item>) -> Vec<Entry> {
        let (mut entries, mut items) = (Vec::with_capacity(items.len()), items.into_iter().peekable());
        while let Some(item) = items.next() {
            if let (None, Term::Word(key)) = (&item.key, &item.value)
                && let Some(value) =
                    items.next_if(|next| next.key.is_none() && self.follows_on_line(key.span, next.span))
            {
                let key = self.lacking_sign(key, "value");
                entries.push(Entry { key, op: Op::Assign, value: Term::Broken(value.span), span: item.span });
            } else {
                entries.extend(self.entry(item));
            }
        }
        entries
    }

    fn follows_on_line(&self, first: Span, next: Span) -> bool {
        let text = self.sources.file(first.file).tree.text();
        let between = text.get(first.extent.end as usize..next.extent.start as usize);
        first.file == next.file
            && between.is_some_and(|it| it.bytes().all(|byte| byte == b' ' || byte == b'\t'))
    }

    /// Most blocks have nothing to fill in, leave out or report.
    #[inline]
    fn plain_entries(&mut self, block: &Block) -> Option<Vec<Entry>> {
        let (Body::Written(id), file) = (&block.body, block.span.file) else { return None };
        let written = self.sources.file(file).tree.block(*id).entries();
        let count = written.clone().try_fold(0, |count, entry| entry.is_plain().then_some(count + 1))?;
        let mut entries = Vec::with_capacity(count);
        for entry in written {
            let (key, op, value) = (entry.key()?, entry.op()?, entry.value());
            let is_long = matches!(value, Value::Token(word) if word.raw.len() > MAX_WORD_SIZE);
            if is_long || key.raw.len() > MAX_WORD_SIZE || key.raw == "if_mod" {
                return None;
            }
            let (key, value) = (Word::of(key, file), Term::of(value, file));
            entries.push(Entry { key, op, value, span: file.at(entry.extent()) });
        }
        self.items_read += count as u64;
        Some(entries)
    }

    fn entry(&mut self, item: Item) -> Checked<Entry> {
        let Item { key, op, value, span } = item;
        let Some(key) = key else {
            let message = match &value {
                Term::Word(word) => format!("{word} stands alone, where `key = value` is expected"),
                Term::Broken(_) => return Err(crate::diagnostic::Reported),
                _ => "this block has no key".into(),
            };
            return self.fail(Code::Malformed, span, message);
        };
        let key = if op.is_none() { self.lacking_sign(&key, "block") } else { key };
        Ok(Entry { key, op: op.unwrap_or(Op::Assign), value, span })
    }

    /// Reports it, and gives the key without any `:` that was meant for the sign.
    fn lacking_sign(&mut self, key: &Word, what: &str) -> Word {
        let key =
            key.text.strip_suffix(':').map_or_else(|| key.clone(), |name| key.part(name, &self.sources));
        self.report(Diagnostic::new(
            Code::Malformed,
            key.span,
            format!("{key} needs an `=` before its {what}"),
        ));
        key
    }

    /// A block of bare words: `{ en tr }`.
    pub fn words(&mut self, term: &Term) -> Vec<Word> {
        let items = self.block(term).map(|block| self.items(block)).unwrap_or_default();
        let word = |item: Item| match item.key {
            None => self.word(&item.value).ok().cloned(),
            Some(_) => self.fail(Code::Malformed, item.span, "this is a list of names: write `{ a b }`").ok(),
        };
        items.into_iter().filter_map(word).collect()
    }

    pub fn expanded(&mut self, term: Term) -> Term {
        let Term::Word(word) = term else { return term };
        let span = word.span;
        self.expand_word(word).map_or(Term::Broken(span), Term::Word)
    }

    pub(super) fn expand_word(&mut self, mut word: Word) -> Checked<Word> {
        if is_plain(&word) {
            return Ok(word);
        }
        if !word.is_quoted() && word.text.len() > MAX_WORD_SIZE {
            return self.too_long(word.span);
        }
        if word.kind == TokenKind::Expression {
            return self.compute(&word).map(|number| Word::new(number.to_string(), word.span));
        }
        // In the text of anything but a named script, `$` is only a dollar.
        if word.text.contains('$') && !(word.is_quoted() && self.calls.is_empty()) {
            word = self.fill_in(word)?;
        }
        match word.text.strip_prefix('@') {
            Some(name) if !word.is_quoted() => self.constant(name, &word),
            _ => Ok(word),
        }
    }

    fn fill_in(&mut self, word: Word) -> Checked<Word> {
        let (mut filled, mut copied) = (String::new(), 0);
        for Placeholder { range, name, default } in placeholders(&word.text) {
            let Some(call) = self.calls.last() else {
                return self.fail(
                    Code::BadParameter,
                    word.span,
                    format!("`${name}$` is a parameter, and only named scripts have them"),
                );
            };
            let passed = call.parameters.iter().find(|it| it.0 == name).map(|it| &it.1);
            if let Some(passed) = passed.filter(|_| range.len() == word.text.len() && !word.is_quoted()) {
                return Ok(passed.clone());
            }
            let Some(text) = passed.map(|it| it.text.as_str()).or(default) else {
                return self.fail(
                    Code::BadParameter,
                    word.span,
                    format!("`{}` needs the parameter `{name}`", call.name),
                );
            };
            filled.extend([&word.text[copied..range.start], text]);
            copied = range.end;
            if filled.len() > MAX_WORD_SIZE {
                return self.too_long(word.span);
            }
        }
        Ok(Word { text: Name::new(filled + &word.text[copied..]), ..word })
    }

    fn too_long<T>(&mut self, span: Span) -> Checked<T> {
        self.fail(
            Code::LoadLimit,
            span,
            format!("this is longer than the limit of {MAX_WORD_SIZE} bytes for a word or a filled-in text"),
        )
    }

    /// Shows `visit` every word of a term at any depth, as written, and the name of each `[[NAME]`.
    pub fn each_word(&self, term: &Term, visit: &mut impl FnMut(&str)) {
        let block = match term {
            Term::Word(word) => return visit(&word.text),
            Term::Earlier(earlier, _) => return self.each_word(earlier, visit),
            Term::Tagged(_) | Term::Broken(_) => return,
            Term::Block(block) => block,
            Term::IfPassed { parameter, body, .. } => {
                visit(&format!("${parameter}$"));
                body
            }
        };
        // An `if_mod` is an ordinary block here, whose parameters count like any others.
        let items = match &block.body {
            Body::Written(id) => {
                return each_written_word(self.sources.file(block.span.file).tree.block(*id), visit);
            }
            Body::Edited(items) => items,
        };
        for item in items.iter() {
            item.key.as_ref().inspect(|key| visit(&key.text));
            self.each_word(&item.value, visit);
        }
    }
}

fn each_written_word(block: bsm_syntax::Block, visit: &mut impl FnMut(&str)) {
    for entry in block.entries().filter(|&entry| !entry.key().is_some_and(|key| is_defined_by(entry, key))) {
        entry.key().inspect(|key| visit(&key.text()));
        match entry.value() {
            Value::Token(word) => visit(&word.text()),
            Value::Block(block) => each_written_word(block, visit),
            Value::Tagged(..) => {}
            Value::IfPassed { parameter, body, .. } => {
                visit(&format!("${}$", parameter.text()));
                each_written_word(body, visit);
            }
        }
    }
}

#[inline]
fn is_plain(word: &Word) -> bool {
    word.kind != TokenKind::Expression
        && word.text.len() <= MAX_WORD_SIZE
        && !word.text.bytes().any(|byte| matches!(byte, b'$' | b'@'))
}

/// `$NAME$` or `$NAME|default$`.
pub(crate) struct Placeholder<'a> {
    range: std::ops::Range<usize>,
    pub name: &'a str,
    default: Option<&'a str>,
}

pub(crate) fn placeholders(text: &str) -> impl Iterator<Item = Placeholder<'_>> {
    let mut dollars = text.match_indices('$').map(|(at, _)| at).peekable();
    std::iter::from_fn(move || {
        loop {
            let (open, close) = (dollars.next()?, *dollars.peek()?);
            let inside = &text[open + 1..close];
            let (name, default) =
                inside.split_once('|').map_or((inside, None), |(name, default)| (name, Some(default)));
            if !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_') {
                dollars.next();
                return Some(Placeholder { range: open..close + 1, name, default });
            }
        }
    })
}
