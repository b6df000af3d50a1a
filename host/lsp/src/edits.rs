//! What changes the user's text: renaming, formatting and quick fixes.

use bsm::content::editing::{Analysis, Mention};
use itertools::Itertools;
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, CodeActionResponse, DocumentFormattingParams,
    PrepareRenameResponse, RenameParams, TextDocumentPositionParams, TextEdit, WorkspaceEdit,
};

use crate::documents::{path_of, range, range_in};
use crate::server::{Answer, Server};

impl Server {
    pub fn prepare_rename(&mut self, params: TextDocumentPositionParams) -> Answer<PrepareRenameResponse> {
        let Some((analysis, mentions, _)) = self.mentions(&params, false) else { return Ok(None) };
        let name = analysis.renamable(only(analysis, &mentions)?)?;
        Ok(Some(PrepareRenameResponse::Range(range_in(analysis, name))))
    }

    pub fn rename(&mut self, params: RenameParams) -> Answer<WorkspaceEdit> {
        let path = path_of(&params.text_document_position.text_document.uri);
        self.analysis(&path, true);
        if self.is_broken(&path) {
            return Err("a manifest has errors, so not all uses can be found".into());
        }
        let (analysis, mentions, documents) =
            self.mentions(&params.text_document_position, true).ok_or("there is no name here")?;
        let places = analysis.rename(only(analysis, &mentions)?, &params.new_name)?;
        let places = places.into_iter().filter_map(|span| documents.location(analysis, span));
        let edits = places.map(|place| (place.uri, TextEdit::new(place.range, params.new_name.clone())));
        Ok(Some(WorkspaceEdit::new(edits.into_group_map())))
    }

    pub fn format(&mut self, params: DocumentFormattingParams) -> Answer<Vec<TextEdit>> {
        let tree =
            self.documents.open.get(&path_of(&params.text_document.uri)).map(|document| document.parse());
        Ok(tree.and_then(|tree| {
            let changed = Some(tree.formatted()?).filter(|formatted| formatted != tree.text());
            Some(Vec::from_iter(changed.map(|text| TextEdit::new(range(&tree, tree.root().extent()), text))))
        }))
    }

    pub fn quick_fixes(&mut self, params: CodeActionParams) -> Answer<CodeActionResponse> {
        let (url, lines) = (params.text_document.uri, params.range.start.line..=params.range.end.line);
        let shown = self.published.get(&path_of(&url)).into_iter().flatten();
        let fix = |diagnostic: &lsp_types::Diagnostic| {
            let edit: TextEdit = serde_json::from_value(diagnostic.data.clone()?).ok()?;
            let action = CodeAction {
                title: format!("Change to `{}`", edit.new_text),
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![diagnostic.clone()]),
                edit: Some(WorkspaceEdit::new([(url.clone(), vec![edit])].into())),
                is_preferred: Some(true),
                ..Default::default()
            };
            Some(action.into())
        };
        Ok(Some(shown.filter(|it| lines.contains(&it.range.start.line)).filter_map(fix).collect()))
    }
}

fn only<'m>(analysis: &Analysis, mentions: &'m [Mention]) -> Result<&'m Mention, String> {
    let mut written_out = mentions.iter().filter(|mention| analysis.renamable(mention).is_ok());
    match (written_out.next(), written_out.next()) {
        (Some(first), Some(second)) => {
            let [first, second] = [first, second].map(|it| analysis.full_name(&it.symbol));
            Err(format!("this stands for both `{first}` and `{second}`"))
        }
        (only, _) => Ok(only.unwrap_or(&mentions[0])),
    }
}
