//! Hover.

use bsm::content::TableId;
use bsm::content::editing::{Analysis, Category, Description, Mention};
use itertools::Itertools;
use lsp_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};

use crate::documents::range_in;
use crate::server::{Answer, Server};

impl Server {
    pub fn hover(&mut self, params: HoverParams) -> Answer<Hover> {
        Ok(self.mentions(&params.text_document_position_params, false).map(|(analysis, mentions, _)| {
            let value = mentions.iter().map(|mention| markdown(analysis, mention)).join("\n\n---\n\n");
            Hover {
                contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
                range: Some(range_in(analysis, mentions[0].span)),
            }
        }))
    }
}

fn markdown(analysis: &Analysis, mention: &Mention) -> String {
    let (symbol, word) = (&mention.symbol, analysis.sources().text(mention.span));
    let Description { comment, facts, texts, mods } = analysis.describe(mention);
    let mut paragraphs =
        vec![format!("{}: {}", code(&analysis.full_name(symbol)), escaped(&analysis.type_of(symbol)))];
    if matches!(symbol.category(), Category::Table | Category::Field | Category::Keyword) {
        paragraphs.extend(analysis.help(mention.scope.unwrap_or(TableId::GLOBAL), word).map(String::from));
    }
    paragraphs.extend(comment.map(|comment| comment.lines().map(escaped).join("\n")));
    let list = |items: Vec<String>| {
        Some(items.iter().map(|item| format!("- {item}")).join("\n")).filter(|it| !it.is_empty())
    };
    paragraphs.extend(list(
        texts.iter().map(|(language, text)| format!("{}: {}", escaped(language), code(text))).collect(),
    ));
    let here = mention
        .scope
        .zip(analysis.schema())
        .map(|(table, schema)| ("current scope", schema[table].name.to_string()));
    paragraphs.extend(list(
        facts.into_iter().chain(here).map(|(name, fact)| format!("{name}: {}", code(&fact))).collect(),
    ));
    paragraphs.extend(mods.split_first().map(|(first, later)| match later {
        [] => format!("From {}.", code(first)),
        _ => format!("From {}, patched by {}.", code(first), later.iter().map(|id| code(id)).join(", ")),
    }));
    paragraphs.join("\n\n")
}

/// A mod's text must not become a link, an image or markup.
fn escaped(text: &str) -> String {
    let is_markup = |letter: char| "\\`*_[]<>#|&~!:@-+=".contains(letter);
    text.chars().flat_map(|letter| is_markup(letter).then_some('\\').into_iter().chain([letter])).collect()
}

fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "'").replace(char::is_control, " "))
}
