//! Completion.

use bsm::content::TableId;
use bsm::content::editing::{Category, Completion, Offer};
use bsm_syntax::Extent;
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionList, CompletionParams, CompletionResponse, Documentation,
    TextEdit,
};

use crate::documents::{offset, path_of, range};
use crate::server::{Answer, Server};

/// With more, the editor asks again as more is typed.
const MAX_OFFERS: usize = 100;

impl Server {
    pub fn complete(&mut self, params: CompletionParams) -> Answer<CompletionResponse> {
        let (path, position) = (
            path_of(&params.text_document_position.text_document.uri),
            params.text_document_position.position,
        );
        let Some(tree) = self.documents.open.get(&path).map(|document| document.parse()) else {
            return Ok(None);
        };
        let Some(analysis) = self.analysis(&path, false) else { return Ok(None) };
        let cursor = offset(tree.text(), position);
        let Completion { replaced, offers } = analysis.complete(&path, tree.text(), cursor, MAX_OFFERS + 1);
        let range = range(&tree, Extent { start: replaced.start as u32, end: replaced.end as u32 });

        let is_incomplete = offers.len() > MAX_OFFERS;
        let item = |(place, Offer { word, symbol }): (usize, Offer)| {
            let table =
                symbol.as_ref().and_then(|symbol| analysis.table_of(symbol)).unwrap_or(TableId::GLOBAL);
            let help = symbol
                .as_ref()
                .filter(|it| it.category() != Category::Script)
                .and_then(|_| analysis.help(table, &word));
            CompletionItem {
                kind: Some(
                    symbol.as_ref().map_or(CompletionItemKind::VALUE, |symbol| kind(symbol.category())),
                ),
                detail: symbol
                    .as_ref()
                    .map(|it| format!("{}: {}", analysis.full_name(it), analysis.type_of(it))),
                documentation: help.map(|help| Documentation::String(help.into())),
                sort_text: Some(format!("{place:03}")),
                text_edit: Some(TextEdit::new(range, word.to_string()).into()),
                label: word.into(),
                ..Default::default()
            }
        };
        let items = offers.into_iter().take(MAX_OFFERS).enumerate().map(item).collect();
        Ok(Some(CompletionList { is_incomplete, items }.into()))
    }
}

fn kind(category: Category) -> CompletionItemKind {
    match category {
        Category::Table => CompletionItemKind::STRUCT,
        Category::Field => CompletionItemKind::FIELD,
        Category::Script => CompletionItemKind::FUNCTION,
        Category::Record | Category::Flag => CompletionItemKind::ENUM_MEMBER,
        Category::Text => CompletionItemKind::TEXT,
        Category::Constant => CompletionItemKind::CONSTANT,
        Category::Variable => CompletionItemKind::VARIABLE,
        Category::Keyword => CompletionItemKind::KEYWORD,
    }
}
