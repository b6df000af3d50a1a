//! What authors write beside their entries.

use crate::lexer::{Lexeme, Lexer};
use crate::{Extent, Tree};

/// The comment on one line of a file, from its `#` on.
pub fn comment_in(line: &str) -> Option<&str> {
    let (mut lexer, mut end) = (Lexer::new(line, false), 0);
    while let (lexeme, at) = lexer.next()
        && lexeme != Lexeme::End
    {
        end = at.end as usize;
    }
    line[end..].find('#').map(|start| &line[end + start..])
}

impl Tree {
    /// For a key that starts its line: the comment lines right above it, or else the comment after it.
    pub fn comment_on(&self, key: Extent) -> Option<String> {
        let (text, own) = (self.text(), self.line_at(key.start));
        if !text[own.start as usize..key.start as usize].trim().is_empty() {
            return None;
        }
        let earlier = |line: &Extent| line.start.checked_sub(1).map(|end| self.line_at(end));
        let above = std::iter::successors(earlier(&own), earlier).map(|line| text[line.range()].trim());
        let mut lines: Vec<&str> = above.take_while(|line| line.starts_with('#')).collect();
        lines.reverse();
        let said = |lines: Vec<&str>| {
            let words = lines.into_iter().map(|line| line.trim_start_matches('#').trim());
            let said = words.filter(|line| !line.starts_with("allow(")).collect::<Vec<_>>().join("\n");
            Some(said.trim().to_owned()).filter(|said| !said.is_empty())
        };
        said(lines).or_else(|| said(Vec::from_iter(comment_in(&text[own.range()]))))
    }
}
