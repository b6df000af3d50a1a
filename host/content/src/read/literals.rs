//! Reads a term as the kind of value that is expected there.

use bsm_core::{Calendar, Date, Fixed};

use super::{Block, Reader, Term, Word};
use crate::diagnostic::{Checked, Reported};
use crate::{Code, Diagnostic};

/// Whether a word is meant as a number or a date, right or wrong.
pub(crate) fn looks_numeric(text: &str) -> bool {
    let digits = text.trim_start_matches(['+', '-']);
    digits.bytes().all(|byte| byte == b'.' || byte.is_ascii_digit())
        && digits.bytes().any(|byte| byte.is_ascii_digit())
}

pub(crate) fn yes_or_no(text: &str) -> Option<bool> {
    [("yes", true), ("no", false)].into_iter().find(|it| text.eq_ignore_ascii_case(it.0)).map(|it| it.1)
}

impl Reader {
    pub fn word<'t>(&mut self, term: &'t Term) -> Checked<&'t Word> {
        match term {
            Term::Word(word) => Ok(word),
            _ => Err(self.expected("a single value", term)),
        }
    }

    pub fn block<'t>(&mut self, term: &'t Term) -> Checked<&'t Block> {
        match term {
            Term::Block(block) => Ok(block),
            _ => Err(self.expected("a block `{ }`", term)),
        }
    }

    pub fn expected(&mut self, what: &str, found: &Term) -> Reported {
        let found_text = match found {
            Term::Broken(_) => return Reported,
            Term::Word(word) => word.to_string(),
            Term::Tagged(_) => "a word followed by a block".into(),
            Term::Block(_) | Term::IfPassed { .. } | Term::Earlier(..) => "a block".into(),
        };
        self.report(Diagnostic::new(
            Code::Malformed,
            found.span(),
            format!("expected {what}, found {found_text}"),
        ))
    }

    #[inline]
    pub fn number(&mut self, word: &Word) -> Checked<Fixed> {
        match Fixed::parse_literal(&word.text) {
            Ok(literal) => {
                if literal.rounded {
                    let message =
                        format!("{word} is rounded to {}: numbers keep five decimals", literal.value);
                    self.warn(Diagnostic::new(Code::Rounded, word.span, message));
                }
                Ok(literal.value)
            }
            Err(error) => self.fail(Code::BadNumber, word.span, format!("{word} {error}")),
        }
    }

    pub fn written_number(&mut self, term: &Term) -> Checked<Fixed> {
        let word = self.word(term)?;
        self.number(word)
    }

    pub fn whole(&mut self, term: &Term, range: std::ops::RangeInclusive<u64>) -> Checked<u64> {
        let word = self.word(term)?;
        match word.text.parse().ok().filter(|whole| range.contains(whole)) {
            Some(whole) => Ok(whole),
            None => {
                let message = format!(
                    "expected a whole number from {} to {}, found {word}",
                    range.start(),
                    range.end()
                );
                self.fail(Code::OutOfRange, word.span, message)
            }
        }
    }

    pub fn date(&mut self, word: &Word, calendar: Calendar) -> Checked<Date> {
        calendar
            .parse(&word.text)
            .or_else(|error| self.fail(Code::BadDate, word.span, format!("{word} {error}")))
    }

    pub fn yes_no(&mut self, term: &Term) -> Checked<bool> {
        let word = self.word(term)?;
        self.sink.notebook.offer_at([word], ["yes", "no"]);
        yes_or_no(&word.text).map_or_else(
            || self.fail(Code::WrongType, word.span, format!("expected `yes` or `no`, found {word}")),
            Ok,
        )
    }

    /// For keywords that take nothing but `yes`.
    pub fn yes(&mut self, term: &Term) -> Checked<()> {
        match term {
            Term::Word(word) if yes_or_no(&word.text) == Some(true) => Ok(()),
            Term::Word(word) => {
                self.sink.notebook.offer_at([word], ["yes"]);
                Err(self.expected("`yes`", term))
            }
            _ => Err(self.expected("`yes`", term)),
        }
    }

    /// One of a few words.
    pub fn choice<T: Copy>(&mut self, term: &Term, choices: &[(&str, T)]) -> Checked<T> {
        let word = self.word(term)?;
        choices.iter().find(|choice| choice.0 == word.text).map(|choice| choice.1).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
            self.unknown(
                Code::UnknownName,
                word,
                format!("expected one of `{}`, found {word}", names.join("`, `")),
                names,
            )
        })
    }

    /// A name that paths and patches can carry.
    pub fn name(&mut self, word: &Word) -> Checked<()> {
        let odd = |letter: char| {
            letter.is_whitespace() || letter.is_control() || ".:()[]|$@/\\{}=<>#\";,".contains(letter)
        };
        if word.text.is_empty() || word.text.contains(odd) || looks_numeric(&word.text) {
            return self.fail(
                Code::BadName,
                word.span,
                format!("{word} can't be a name: use letters, digits and `_`"),
            );
        }
        Ok(())
    }
}
