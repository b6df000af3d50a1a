//! What the indentation says about braces that don't match.

use crate::{Block, Extent, Tree, Value};

impl Tree {
    /// The `{` and `}` of each block whose `}` starts a line, and not below the start of the line of its `{`.
    /// They are in the order of their ends.
    pub fn misaligned_blocks(&self) -> Vec<[Extent; 2]> {
        let mut found = Vec::new();
        collect(self.text(), self.root(), &mut found);
        found
    }
}

fn collect(text: &str, block: Block, found: &mut Vec<[Extent; 2]>) {
    for entry in block.entries() {
        if let Value::Block(inner) = entry.value() {
            collect(text, inner, found);
            let Extent { start, end } = inner.extent();
            if is_misaligned(text, start as usize, end as usize) {
                found.push([Extent { start, end: start + 1 }, Extent { start: end - 1, end }]);
            }
        }
    }
}

fn is_misaligned(text: &str, start: usize, end: usize) -> bool {
    const BLANKS: [char; 2] = [' ', '\t'];
    const BREAKS: [char; 2] = ['\r', '\n'];
    let Some(inside) = text.get(..end).and_then(|it| it.strip_suffix('}')) else { return false };
    let last_lines = inside.trim_end_matches(BLANKS);
    last_lines.ends_with(BREAKS) && {
        let first_line = &text[text[..start].rfind(BREAKS).map_or(0, |at| at + 1)..];
        first_line.len() - first_line.trim_start_matches(BLANKS).len() != inside.len() - last_lines.len()
    }
}
