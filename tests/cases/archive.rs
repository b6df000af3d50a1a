//! Reads a case, or a page of the manual, into files and commands. See `README.md`.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;

#[derive(Default)]
pub struct Archive {
    pub header: BTreeMap<String, String>,
    /// By path, in order of appearance.
    pub files: Vec<(String, String)>,
    pub commands: Vec<Shell>,
}

pub struct Shell {
    pub arguments: Vec<String>,
    /// Where the archive's text holds its output.
    pub output: Range<usize>,
}

enum Section {
    Prose,
    File(usize),
    Output,
}

impl Archive {
    pub fn of_case(text: &str) -> Self {
        let (mut archive, mut section) = (Self::default(), Section::Prose);
        for (line, end) in lines(text) {
            match line.strip_prefix("-- ").and_then(|it| it.strip_suffix(" --")) {
                Some(title) => section = archive.open(title, end),
                None => archive.add(&section, line, end),
            }
        }
        let header = text.lines().take_while(|line| !line.starts_with("-- ")).skip(1);
        archive.header =
            header.filter_map(|line| line.split_once(": ")).map(|(k, v)| (k.into(), v.into())).collect();
        archive
    }

    pub fn of_page(text: &str) -> Self {
        let (mut archive, mut section, mut in_console) = (Self::default(), Section::Prose, false);
        for (line, end) in lines(text) {
            if let Some(fence) = line.strip_prefix("```") {
                in_console = fence == "console";
                section = fence.strip_prefix("bsm ").map_or(Section::Prose, |path| archive.open(path, end));
            } else if in_console && line.starts_with("$ ") {
                section = archive.open(line, end);
            } else {
                archive.add(&section, line, end);
            }
        }
        archive
    }

    fn open(&mut self, title: &str, end: usize) -> Section {
        if let Some(line) = title.strip_prefix("$ bsm") {
            let words = line.split('\'').enumerate().flat_map(|(position, part)| {
                if position % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }
            });
            self.commands.push(Shell { arguments: words.map(String::from).collect(), output: end..end });
            return Section::Output;
        }
        Section::File(self.files.iter().position(|(path, _)| path == title).unwrap_or_else(|| {
            self.files.push((title.into(), String::new()));
            self.files.len() - 1
        }))
    }

    fn add(&mut self, section: &Section, line: &str, end: usize) {
        match *section {
            Section::Prose => {}
            Section::File(file) => self.files[file].1.extend([line, "\n"]),
            Section::Output => self.commands.last_mut().unwrap().output.end = end,
        }
    }

    /// Gives it the files of `base` that it lacks, unless it brings its own game.
    pub fn on(mut self, base: Self) -> Self {
        if !self.has("game/project.bsm") {
            let missing = base.files.into_iter().filter(|(path, _)| !self.has(path)).collect_vec();
            self.files.extend(missing);
        }
        self
    }

    fn has(&self, wanted: &str) -> bool {
        self.files.iter().any(|(path, _)| path == wanted)
    }

    pub fn bytes(&self) -> impl Iterator<Item = (&str, Vec<u8>)> {
        let on_windows = self.header.get("saved-as").is_some_and(|it| it == "windows");
        self.files.iter().map(move |(path, text)| {
            let text =
                if on_windows { format!("\u{feff}{}", text.replace('\n', "\r\n")) } else { text.clone() };
            let mut parts = text.split("<0x");
            let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
            for part in parts {
                let (digits, rest) = part.split_once('>').unwrap_or_default();
                bytes.extend(u8::from_str_radix(digits, 16).into_iter().chain(rest.bytes()));
            }
            (path.as_str(), bytes)
        })
    }

    /// `game`, and a `--mod` for each mod.
    pub fn game_arguments(&self) -> Vec<String> {
        let mods = self.files.iter().filter_map(|(path, _)| path.strip_prefix("mods/")?.split('/').next());
        let flags = mods.unique().flat_map(|name| ["--mod".into(), format!("mods/{name}")]);
        std::iter::once("game".into()).chain(flags).collect()
    }
}

/// Each line, and where the next begins.
fn lines(text: &str) -> impl Iterator<Item = (&str, usize)> {
    text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((line.trim_end_matches('\n'), *end))
    })
}
