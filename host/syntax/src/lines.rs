//! Turns byte offsets into lines and columns.

use crate::Extent;

/// Both count from 1; the column is in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// Characters are counted ahead at this interval, so a column costs the same on a line of any length.
const MILESTONE: usize = 512;

#[derive(Debug)]
pub(crate) struct Lines {
    starts: Vec<u32>,
    characters_before_milestone: Vec<u32>,
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let bytes = text.as_bytes();
        let ends_line =
            |&at: &usize| bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        let starts = std::iter::once(0).chain((0..bytes.len()).filter(ends_line).map(|at| at as u32 + 1));
        let counts = bytes.chunks(MILESTONE).scan(0, |total, chunk| {
            *total += characters(chunk);
            Some(*total)
        });
        Self {
            starts: starts.collect(),
            characters_before_milestone: std::iter::once(0).chain(counts).collect(),
        }
    }

    pub fn position(&self, text: &str, offset: u32) -> Position {
        let before = |offset: u32| {
            let milestone = offset as usize / MILESTONE;
            self.characters_before_milestone[milestone]
                + characters(&text.as_bytes()[milestone * MILESTONE..offset as usize])
        };
        let line = self.line_number(offset);
        Position { line: line as u32, column: before(offset) - before(self.starts[line - 1]) + 1 }
    }

    pub fn line_at(&self, text: &str, offset: u32) -> Extent {
        let line = self.line_number(offset);
        let start = self.starts[line - 1] as usize;
        let end = self.starts.get(line).map_or(text.len(), |&next| next as usize);
        Extent::new(start, start + text[start..end].trim_end_matches(['\r', '\n']).len())
    }

    fn line_number(&self, offset: u32) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }
}

fn characters(utf8: &[u8]) -> u32 {
    utf8.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u32
}
