//! Definitions, references and symbols.

use bsm::content::editing::{Category, Likeness, is_manifest};
use bsm_syntax::{Entries, Entry, Tree, Value};
use itertools::Itertools;
use lsp_types::{
    DocumentSymbol, DocumentSymbolParams, DocumentSymbolResponse, GotoDefinitionParams,
    GotoDefinitionResponse, Location, ReferenceParams, SymbolInformation, SymbolKind, WorkspaceSymbolParams,
    WorkspaceSymbolResponse,
};

use crate::documents::{path_of, range};
use crate::server::{Answer, Server};

const MAX_FOUND: usize = 200;

impl Server {
    pub fn definition(&mut self, params: GotoDefinitionParams) -> Answer<GotoDefinitionResponse> {
        Ok(self.mentions(&params.text_document_position_params, false).map(
            |(analysis, mentions, documents)| {
                let spans = mentions.iter().flat_map(|mention| analysis.definitions(mention));
                spans.filter_map(|span| documents.location(analysis, span)).collect_vec().into()
            },
        ))
    }

    pub fn references(&mut self, params: ReferenceParams) -> Answer<Vec<Location>> {
        Ok(self.mentions(&params.text_document_position, true).map(|(analysis, mentions, documents)| {
            let unwanted = mentions.iter().filter(|_| !params.context.include_declaration);
            let unwanted = unwanted.flat_map(|mention| analysis.definitions(mention)).collect_vec();
            let spans = mentions.iter().flat_map(|mention| analysis.occurrences(mention)).unique();
            spans
                .filter(|span| !unwanted.contains(span))
                .filter_map(|span| documents.location(analysis, span))
                .collect()
        }))
    }

    pub fn outline(&mut self, params: DocumentSymbolParams) -> Answer<DocumentSymbolResponse> {
        let path = path_of(&params.text_document.uri);
        // Down to a manifest's fields, and else to a record's settings or a language's texts.
        let depth = if is_manifest(&path) { 4 } else { 2 };
        let tree = self.documents.open.get(&path).map(|document| document.parse());
        Ok(tree.map(|tree| outline(&tree, tree.root().entries(), depth, SymbolKind::OBJECT).into()))
    }

    #[allow(deprecated, reason = "the field `deprecated` must be given")]
    pub fn search(&mut self, params: WorkspaceSymbolParams) -> Answer<WorkspaceSymbolResponse> {
        let all = self
            .projects
            .iter()
            .flat_map(|project| project.analysis.symbols().map(|it| (&project.analysis, it)));
        let alike = all.filter_map(|(analysis, it)| {
            Some((Likeness::of(&analysis.full_name(&it.symbol), &params.query)?, analysis, it))
        });
        let found = alike.sorted_by_key(|it| it.0).take(MAX_FOUND).filter_map(|(_, analysis, mention)| {
            Some(SymbolInformation {
                name: analysis.full_name(&mention.symbol),
                kind: match mention.symbol.category() {
                    Category::Table => SymbolKind::STRUCT,
                    Category::Field => SymbolKind::FIELD,
                    Category::Script => SymbolKind::FUNCTION,
                    Category::Text => SymbolKind::STRING,
                    _ => SymbolKind::OBJECT,
                },
                location: self.documents.location(analysis, mention.span)?,
                container_name: Some(analysis.type_of(&mention.symbol)),
                tags: None,
                deprecated: None,
            })
        });
        Ok(Some(WorkspaceSymbolResponse::Flat(found.collect())))
    }
}

#[allow(deprecated, reason = "the field `deprecated` must be given")]
fn outline(tree: &Tree, entries: Entries, depth: u32, kind: SymbolKind) -> Vec<DocumentSymbol> {
    let symbol = |entry: Entry| {
        let key = entry.key()?;
        let (detail, children) = match entry.value() {
            Value::Token(value) => (Some(value.raw.into()), None),
            Value::Block(block) if depth > 1 => {
                (None, Some(outline(tree, block.entries(), depth - 1, SymbolKind::PROPERTY)))
            }
            _ => (None, None),
        };
        Some(DocumentSymbol {
            name: key.raw.into(),
            kind: if key.raw.starts_with('@') { SymbolKind::CONSTANT } else { kind },
            range: range(tree, entry.extent()),
            selection_range: range(tree, key.at),
            detail,
            children,
            tags: None,
            deprecated: None,
        })
    };
    entries.filter_map(symbol).collect()
}
