//! Edits inside a record. Each edit gives the places of what it took away.

use std::sync::Arc;

use bsm_syntax::Op;
use rustc_hash::FxHashMap;

use super::split_key;
use crate::declare::keywords::{Keyword, built_in};
use crate::diagnostic::Checked;
use crate::limits::MAX_PATH_LENGTH;
use crate::read::{Block, Body, Entry, Item, Reader, Term, Word};
use crate::{Code, Diagnostic, Name, Span};

/// Applies `patch` to the field that `path` names inside `record`. `default` is what that field holds if it
/// is left out.
pub(super) fn at_path(
    reader: &mut Reader,
    record: &mut Term,
    path: &str,
    patch: &Entry,
    default: Option<&Term>,
) -> Checked<Vec<Span>> {
    if path.split('.').count() > MAX_PATH_LENGTH {
        return reader.fail(
            Code::LoadLimit,
            patch.key.span,
            format!("a path has at most {MAX_PATH_LENGTH} parts"),
        );
    }
    let Term::Block(block) = record else {
        return reader.fail(
            Code::BadPatch,
            patch.key.span,
            format!("there is no block here to hold `{path}`"),
        );
    };
    let items = editable(reader, block);
    let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
    // Inside a field, `v.0001` is one key unless `v` is a block there.
    let is_field = split_key(&patch.key.text).1 == Some(path);
    let is_block = || items.iter().any(|item| item.has_key(name) && matches!(item.value, Term::Block(_)));
    let (name, rest) = if is_field || is_block() { (name, rest) } else { split_key(path) };
    let key = patch.key.part(name, &reader.sources);
    if path == "option" && patch.op == Op::Append {
        items.push(Item::assign(key, patch.value.clone(), patch.span));
        return Ok(Vec::new());
    }
    reader.items_read += items.len() as u64;
    let (chosen, rest): (Vec<usize>, _) = match rest {
        Some(rest) if name == "option" => {
            option_named(reader, items, &patch.key.part(rest, &reader.sources.clone()), rest)?
        }
        _ => ((0..items.len()).filter(|&index| items[index].has_key(name)).collect(), rest),
    };
    match (chosen.last().copied(), rest) {
        (None, None) if patch.value.is_bare("delete") => {
            return reader.fail(Code::BadPatch, key.span, format!("there is no {key} to delete"));
        }
        (None, None) if patch.op == Op::Assign => {
            let left_out = default.cloned().unwrap_or(Term::Block(Block::edited(Vec::new(), key.span)));
            let extended = with_super(reader, &patch.value, &Arc::new(left_out));
            items.push(Item::assign(key, extended.unwrap_or_else(|| patch.value.clone()), patch.span))
        }
        (None, _) => {
            let start = default.filter(|_| rest.is_none()).cloned();
            let mut value = start.unwrap_or(Term::Block(Block::edited(Vec::new(), key.span)));
            match rest {
                Some(rest) => at_path(reader, &mut value, rest, patch, default)?,
                None => combine(reader, &mut value, patch)?,
            };
            // Not the patch's own span: what is only appended to may still be set by the same mod.
            items.push(Item { op: Some(Op::Assign), ..Item::assign(key.clone(), value, key.span) });
        }
        (Some(last), Some(rest)) => return at_path(reader, &mut items[last].value, rest, patch, default),
        (Some(last), None) if patch.op != Op::Assign => {
            return combine(reader, &mut items[last].value, patch);
        }
        (Some(_), None) => return replace(reader, items, &chosen, key, patch),
    }
    Ok(Vec::new())
}

fn replace(
    reader: &mut Reader,
    items: &mut Vec<Item>,
    chosen: &[usize],
    key: Word,
    patch: &Entry,
) -> Checked<Vec<Span>> {
    let first = &items[chosen[0]];
    let same_mod = reader.sources.owner(first.span) == reader.sources.owner(patch.span);
    if same_mod
        && reader.sources.text(first.span).trim_start_matches('"').starts_with(patch.key.text.as_str())
    {
        return Err(reader.twice(&patch.key, first.span));
    }
    let (extended, lost) = extend_field(reader, &patch.value, first, &default_of_setting).unzip();
    let mut everything = Vec::new();
    for &index in chosen.iter().rev() {
        spans_within(&items.remove(index), &mut everything);
    }
    if !patch.value.is_bare("delete") {
        items.insert(
            chosen[0],
            Item::assign(key, extended.unwrap_or_else(|| patch.value.clone()), patch.span),
        );
    }
    Ok(lost.unwrap_or(everything))
}

/// The option whose name begins `path`, and the rest of the path. A name may hold dots.
fn option_named<'p>(
    reader: &mut Reader,
    items: &[Item],
    word: &Word,
    path: &'p str,
) -> Checked<(Vec<usize>, Option<&'p str>)> {
    let mut names = Vec::new();
    for (index, item) in items.iter().enumerate().filter(|(_, item)| item.has_key("option")) {
        names.extend(option_name(reader, item).map(|name| (index, name)));
    }
    let rests = names.iter().filter_map(|(index, name)| Some((*index, path.strip_prefix(name.as_str())?)));
    match rests
        .filter(|(_, rest)| rest.is_empty() || rest.starts_with('.'))
        .min_by_key(|(_, rest)| rest.len())
    {
        Some((index, rest)) => Ok((vec![index], rest.strip_prefix('.'))),
        None => {
            let name = Word::new(path.split('.').next().unwrap_or(path), word.span);
            Err(reader.unknown(
                Code::BadPatch,
                &name,
                format!("there is no option named {name}"),
                names.iter().map(|it| &it.1),
            ))
        }
    }
}

fn option_name(reader: &mut Reader, item: &Item) -> Option<Name> {
    let (Term::Block(option), true) = (&item.value, item.has_key("option")) else { return None };
    match reader.raw(option).into_iter().find(|it| it.has_key("name"))?.value {
        Term::Word(name) => Some(name.text),
        _ => None,
    }
}

/// `+=` and `-=`.
pub(super) fn combine(reader: &mut Reader, target: &mut Term, patch: &Entry) -> Checked<Vec<Span>> {
    let given = reader.block(&patch.value)?;
    let given = reader.raw(given);
    if let Term::Word(word) = &*target {
        // Only a formula can be both a bare value and a block.
        let step = Item::assign(Word::new("value", word.span), target.clone(), word.span);
        *target = Term::Block(Block::edited(vec![step], patch.value.span()));
    }
    let Term::Block(block) = target else { return Ok(Vec::new()) };
    let items = editable(reader, block);
    if patch.op == Op::Append {
        let first = given.first().and_then(|item| item.key.as_ref());
        if let Some(key) =
            first.filter(|key| matches!(built_in(&key.text), Some((Keyword::Else | Keyword::ElseIf, _))))
        {
            let message =
                format!("what is appended may not begin with {key}: it would attach to another mod's `if`");
            return reader.fail(Code::BadPatch, key.span, message);
        }
        items.extend(given);
        return Ok(Vec::new());
    }
    reader.items_read += items.len() as u64;
    let members = reader.words(&patch.value);
    let mut found: FxHashMap<&Name, bool> = members.iter().map(|member| (&member.text, false)).collect();
    let is_member = |item: &mut Item| match (&item.key, &item.value) {
        (None, Term::Word(word)) => found.get_mut(&word.text).map(|found| *found = true).is_some(),
        _ => false,
    };
    let displaced = items.extract_if(.., is_member).map(|item| item.span).collect();
    // Only a warning, since another mod may have taken it out first.
    for member in members.iter().filter(|member| !found[&member.text]) {
        reader.report(Diagnostic::new(
            Code::NothingToRemove,
            member.span,
            format!("{member} is not there to remove"),
        ));
    }
    Ok(displaced)
}

/// A named script's replacement with `super = yes` bound to `earlier`, if it has any. It keeps the earlier
/// `scope` and `args` unless it gives its own.
pub(super) fn extend_script(reader: &mut Reader, replacement: &Term, earlier: &Term) -> Option<Term> {
    let (mut earlier, mut settings) = (earlier.clone(), Vec::new());
    if let Term::Block(block) = &mut earlier {
        settings.extend(
            editable(reader, block).extract_if(.., |item| item.has_key("scope") || item.has_key("args")),
        );
    }
    let mut extended = with_super(reader, replacement, &Arc::new(earlier))?;
    if let Term::Block(block) = &mut extended {
        let items = editable(reader, block);
        settings.retain(|kept| {
            !items.iter().any(|item| kept.key.as_ref().is_some_and(|key| item.has_key(&key.text)))
        });
        items.splice(..0, settings);
    }
    Some(extended)
}

/// A record's or an option's replacement, with `super = yes` in each field bound to what that field held, and
/// the places of what is lost. `None` if it has no `super`.
pub(super) fn extend_record(
    reader: &mut Reader,
    replacement: &Term,
    earlier: &Term,
    default: &dyn Fn(&Word) -> Option<Term>,
) -> Option<(Term, Vec<Span>)> {
    let (Term::Block(new), Term::Block(old)) = (replacement, earlier) else { return None };
    if !mentions_super(reader, new) {
        return None;
    }
    let (mut items, mut lost, mut found) = (reader.raw(new), Vec::new(), false);
    let identity = |reader: &mut Reader, item: &Item| {
        (item.key.as_ref().map(|key| key.text.clone()), option_name(reader, item))
    };
    let places: FxHashMap<_, usize> = items.iter().map(|item| identity(reader, item)).zip(0..).collect();
    let mut left_out = vec![true; items.len()];
    for old in reader.raw(old) {
        let same = places.get(&identity(reader, &old)).inspect(|&&at| left_out[at] = false);
        let Some(item) = same.map(|&at| &mut items[at]) else {
            spans_within(&old, &mut lost);
            continue;
        };
        if let Some((value, inner)) = extend_field(reader, &item.value, &old, default) {
            (item.value, found) = (value, true);
            lost.extend(inner);
        } else if !matches!((&item.value, &old.value), (Term::Word(a), Term::Word(b)) if a.text == b.text) {
            spans_within(&old, &mut lost);
        }
    }
    for (item, _) in items.iter_mut().zip(left_out).filter(|(item, left_out)| *left_out && !has_fields(item))
    {
        let held =
            item.key.as_ref().and_then(default).unwrap_or(Term::Block(Block::edited(Vec::new(), item.span)));
        if let Some(value) = with_super(reader, &item.value, &Arc::new(held)) {
            (item.value, found) = (value, true);
        }
    }
    found.then(|| (Term::Block(Block::edited(items, new.span)), lost))
}

/// Of an event, an option or a command's `ai`, where it is not empty.
pub(super) fn default_of_setting(name: &Word) -> Option<Term> {
    let number = match name.text.rsplit('.').next()? {
        "chance" => "100",
        "ai_chance" | "weight" => "1",
        _ => return None,
    };
    Some(Term::Word(Word::new(number, name.span)))
}

fn has_fields(item: &Item) -> bool {
    item.has_key("option") || item.has_key("ai")
}

fn extend_field(
    reader: &mut Reader,
    replacement: &Term,
    earlier: &Item,
    default: &dyn Fn(&Word) -> Option<Term>,
) -> Option<(Term, Vec<Span>)> {
    if has_fields(earlier) {
        extend_record(reader, replacement, &earlier.value, default)
    } else {
        with_super(reader, replacement, &Arc::new(earlier.value.clone())).map(|term| (term, Vec::new()))
    }
}

fn mentions_super(reader: &Reader, block: &Block) -> bool {
    reader.sources.text(block.span).contains("super")
}

/// `None` if the term has no `super = yes` at any depth.
fn with_super(reader: &mut Reader, term: &Term, earlier: &Arc<Term>) -> Option<Term> {
    let (Term::Block(block) | Term::IfPassed { body: block, .. }) = term else { return None };
    if !mentions_super(reader, block) {
        return None;
    }
    let (mut items, mut found) = (reader.raw(block), false);
    for item in &mut items {
        let is_call = item.has_key("super")
            && matches!(&item.value, Term::Word(word) if word.text.eq_ignore_ascii_case("yes"));
        let bound = if is_call {
            Some(Term::Earlier(earlier.clone(), item.value.span()))
        } else {
            with_super(reader, &item.value, earlier)
        };
        if let Some(bound) = bound {
            (item.value, found) = (bound, true);
        }
    }
    let body = Block::edited(items, block.span);
    found.then(|| match term {
        Term::IfPassed { parameter, passed, .. } => {
            Term::IfPassed { parameter: parameter.clone(), passed: *passed, body }
        }
        _ => Term::Block(body),
    })
}

fn editable<'b>(reader: &mut Reader, block: &'b mut Block) -> &'b mut Vec<Item> {
    if let Body::Written(_) = block.body {
        block.body = Body::Edited(Arc::new(reader.raw(block)));
    }
    let Body::Edited(items) = &mut block.body else { unreachable!("it was just made so") };
    Arc::make_mut(items)
}

/// The item's place, and those of whatever other mods put into it.
fn spans_within(item: &Item, spans: &mut Vec<Span>) {
    spans.push(item.span);
    if let Term::Block(Block { body: Body::Edited(items), .. }) = &item.value {
        items.iter().for_each(|item| spans_within(item, spans));
    }
}
