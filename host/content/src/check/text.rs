//! Localization keys, and the values that their texts show in square brackets.

use std::sync::Arc;

use super::{Checker, Env, RecordEnv, Scope};
use crate::diagnostic::{Checked, Reported};
use crate::editing::Meaning;
use crate::ir::{Phrase, Piece, Plural, Slot, Style, VaryingText};
use crate::mods::Kind;
use crate::read::{Call, Entries, Entry, Term, Word};
use crate::{Code, TableId, Type};

const PLURALS: [(&str, Plural); 6] = [
    ("zero", Plural::Zero),
    ("one", Plural::One),
    ("two", Plural::Two),
    ("few", Plural::Few),
    ("many", Plural::Many),
    ("other", Plural::Other),
];

impl Checker<'_> {
    /// A key whose text is shown in the current scope.
    pub(super) fn phrase(&mut self, term: &Term) -> Checked<Arc<Phrase>> {
        let key = self.reader.word(term)?;
        let (scopes, record) = (self.env.scopes.iter().map(|scope| scope.table).collect(), &self.record);
        let phrase = Phrase {
            key: key.text.clone(),
            scopes,
            saved: record.saved.clone(),
            arguments: record.arguments.clone(),
        };
        self.check_phrase(key, &phrase).map(|()| Arc::new(phrase))
    }

    pub(super) fn take_phrase(
        &mut self,
        entries: &mut Entries,
        name: &'static str,
        scope: TableId,
    ) -> Checked<Option<Arc<Phrase>>> {
        self.reader
            .take(entries, name)
            .map(|entry| self.within(scope, |checker| checker.phrase(&entry.value)))
            .transpose()
    }

    /// A key that is stored in a field of `holder`.
    pub(super) fn check_text_on(&mut self, key: &Word, holder: TableId, arguments: Vec<Slot>) -> Checked<()> {
        self.note(key, || Meaning::Text(key.text.clone()));
        let known = (holder, key.text.clone());
        if arguments.is_empty() && self.usage.texts.contains(&known) {
            return Ok(());
        }
        let is_plain = arguments.is_empty();
        self.check_phrase(
            key,
            &Phrase { key: key.text.clone(), scopes: vec![holder], saved: Vec::new(), arguments },
        )?;
        self.usage.texts.extend(is_plain.then_some(known));
        Ok(())
    }

    /// Checks a key's text in every language. A mistake is reported where the key is used.
    fn check_phrase(&mut self, key: &Word, phrase: &Phrase) -> Checked<()> {
        let localization = &self.library.localization;
        if !localization.reference().contains_key(&key.text) {
            let language = localization.languages().next().ok_or(Reported)?;
            let message = format!("{key} has no text in the reference language, `{language}`");
            return Err(self.reader.unknown(
                Code::MissingText,
                key,
                message,
                localization.reference().keys(),
            ));
        }
        self.note(key, || Meaning::Text(key.text.clone()));
        let mut outcome = Ok(());
        for text in localization.translations(&key.text).filter(|text| text.text.contains('[')) {
            self.reader.calls.push(Call {
                name: key.text.clone(),
                site: key.span,
                callee: text.span,
                parameters: Vec::new(),
            });
            outcome = outcome.and(self.pieces(text, phrase).map(drop));
            self.reader.calls.pop();
        }
        outcome
    }

    pub(super) fn pieces(&mut self, text: &Word, phrase: &Phrase) -> Checked<Vec<Piece>> {
        let (saved, arguments, read) =
            (phrase.saved.clone(), phrase.arguments.clone(), self.reader.items_read);
        let scopes = phrase.scopes.iter().map(|&table| Scope { table, destroyed: None }).collect();
        let env = std::mem::replace(&mut self.env, Env { scopes, first_item: read, ..Env::default() });
        let record = std::mem::replace(
            &mut self.record,
            RecordEnv { is_local: true, saved, arguments, ..RecordEnv::default() },
        );
        let pieces = self.split_text(text);
        // Text is no part of the simulation, so it must not add to the weight of the script that shows it.
        (self.env, self.reader.items_read) = (env, read);
        self.record = RecordEnv { missed_saved: record.missed_saved || self.record.missed_saved, ..record };
        pieces
    }

    fn split_text(&mut self, text: &Word) -> Checked<Vec<Piece>> {
        let (mut pieces, mut rest) = (Vec::new(), text.text.as_str());
        while let Some((words, after)) = rest.split_once('[') {
            pieces.push(Ok(Piece::Words(words.into())));
            let piece;
            (piece, rest) = match (after.strip_prefix('['), after.split_once(']')) {
                (Some(after), _) => (Ok(Piece::Words("[".into())), after),
                (None, Some((inside, after))) => (self.shown_value(inside, text), after),
                (None, None) => {
                    return self.fail(
                        Code::Malformed,
                        text.span,
                        "a `[` in this text is never closed; write `[[` for a bracket",
                    );
                }
            };
            pieces.push(piece);
        }
        pieces.into_iter().chain([Ok(Piece::Words(rest.into()))]).collect()
    }

    /// `owner.gold|+1`.
    fn shown_value(&mut self, inside: &str, text: &Word) -> Checked<Piece> {
        let mut depth = 0;
        let mut parts = inside.split(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == '|' && depth == 0
        });
        let word = self.path_in_text(parts.next().unwrap_or(inside).trim(), text);
        let style = parts.try_fold(Style::default(), |style, part| styled(style, part).ok_or(part));
        let style = style.or_else(|part| {
            self.fail(Code::Malformed, text.span, format!("`{part}` is not a format: write `+`, a number of decimals, or a plural such as `one=child`"))
        })?;
        if !style.plurals.is_empty() && style.plurals.iter().all(|(plural, _)| *plural != Plural::Other) {
            return self.fail(
                Code::MissingSetting,
                text.span,
                format!("the plurals of {word} need an `other=`"),
            );
        }
        let located = self.deeper(text.span, |checker| checker.locate(&word))?;
        let row = self.row_of(&located);
        let varying = located.rest.as_ref().map(|it| &it.name).filter(|name| {
            self.library.texts.contains_key(&name.text) && self.keyword(row.table, name).is_none()
        });
        let piece = match varying {
            Some(name) => {
                Piece::Varying(row.clone(), self.signed_for(Kind::Text, name, row.table)?.0 as usize)
            }
            None => self.read(located).map(|(value, of)| Piece::Value(value, of, style.clone()))?,
        };
        match piece {
            Piece::Value(_, Type::Fixed | Type::Int, _) => Ok(piece),
            _ if style == Style::default() => Ok(piece),
            _ => self.fail(
                Code::WrongType,
                text.span,
                format!("{word} is not a number, so it takes no format"),
            ),
        }
    }

    /// A slice of a text as a word, with its own place where no escape has moved it.
    fn path_in_text(&self, path: &str, text: &Word) -> Word {
        let (sources, mut span) = (&self.reader.sources, text.span);
        let Some(start) = sources.text(span).rfind(text.text.as_str()) else { return Word::new(path, span) };
        span.extent.start += (start + path.as_ptr().addr()).wrapping_sub(text.text.as_ptr().addr()) as u32;
        span.extent.end = span.extent.start + path.len() as u32;
        Word::new(path, span)
    }

    /// A record of `common/texts`.
    pub(super) fn varying_text(&mut self, record: &Entry) -> Checked<VaryingText> {
        self.in_record(RecordEnv { is_local: true, ..super::records::own_record(None) }, |checker| {
            let (signature, mut entries) = checker.reopen(Kind::Text, record)?;
            let case = |entry: Entry| -> Checked<_> {
                let mut case = checker.open(&entry)?;
                let trigger = checker.take_trigger(&mut case, "trigger", signature.scope);
                let key = checker
                    .reader
                    .require(&mut case, "key")
                    .and_then(|key| checker.within(signature.scope, |checker| checker.phrase(&key.value)));
                checker.reader.close(case, "a `text`");
                Ok((trigger?, key?))
            };
            let cases = entries.take_all("text").into_iter().flat_map(case).collect();
            checker.reader.close(entries, "a varying text");
            Ok(VaryingText { scope: signature.scope, cases })
        })
    }
}

fn styled(mut style: Style, format: &str) -> Option<Style> {
    if let Some((category, words)) = format.split_once('=') {
        style.plurals.push((PLURALS.iter().find(|it| it.0 == category.trim())?.1, words.into()));
        return Some(style);
    }
    let decimals = format.trim().strip_prefix('+').inspect(|_| style.sign = true).unwrap_or(format.trim());
    if !decimals.is_empty() {
        style.decimals = Some(decimals.parse().ok().filter(|&decimals| decimals <= 5)?);
    }
    Some(style)
}
