//! The language server. It knows the protocol and which files are open, and nothing of the language: every
//! answer comes from an [`Analysis`](bsm::content::editing::Analysis).

mod completion;
mod diagnostics;
mod documents;
mod edits;
mod hover;
mod navigation;
mod project;
mod server;

use lsp_server::Connection;
use lsp_types::{
    CodeActionKind, CodeActionOptions, CompletionOptions, InitializeParams, OneOf, RenameOptions,
    ServerCapabilities, TextDocumentSyncKind,
};
use serde_json::json;

use crate::server::Server;

pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// Speaks on standard input and output until the editor leaves. False if it left without `shutdown`.
pub fn serve() -> Result<bool, Error> {
    let (connection, threads) = Connection::stdio();
    let (id, params) = connection.initialize_start()?;
    let params: InitializeParams = serde_json::from_value(params)?;
    let about = json!({ "name": "bsm", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": capabilities(), "serverInfo": about }))?;
    let was_shut_down = Server::new(connection, params).run()?;
    threads.join()?;
    Ok(was_shut_down)
}

fn capabilities() -> ServerCapabilities {
    let quick_fixes =
        CodeActionOptions { code_action_kinds: Some(vec![CodeActionKind::QUICKFIX]), ..Default::default() };
    ServerCapabilities {
        text_document_sync: Some(TextDocumentSyncKind::INCREMENTAL.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some([".", ":", "@", "(", "["].map(String::from).into()),
            ..Default::default()
        }),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Right(RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
        })),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        code_action_provider: Some(quick_fixes.into()),
        ..Default::default()
    }
}
