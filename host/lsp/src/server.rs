//! Takes the editor's messages one by one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bsm::content::editing::{Analysis, Mention, WORKSPACE_FILE, Workspace, root_of};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{InitializeParams, PublishDiagnosticsParams, TextDocumentPositionParams};

use crate::documents::{Document, Documents, offset, path_of};
use crate::project::{Project, workspace_of, workspaces_in};
use crate::{Error, diagnostics};

/// How often background work and the disk are looked at.
const BUSY_TICK: Duration = Duration::from_millis(5);
const IDLE_TICK: Duration = Duration::from_millis(100);

/// A refusal is shown to the user.
pub type Answer<T> = Result<Option<T>, String>;

pub struct Server {
    connection: Connection,
    folders: Vec<PathBuf>,
    pub documents: Documents,
    pub projects: Vec<Project>,
    /// Why an open file's mod has no game.
    gameless: BTreeMap<PathBuf, String>,
    /// By the folder of each game or mod with a file that was opened, what it was last seen to need.
    settings: BTreeMap<PathBuf, Workspace>,
    /// Files whose latest change only a whole analysis can answer.
    waiting: BTreeSet<PathBuf>,
    /// What the editor shows now.
    pub published: BTreeMap<PathBuf, Vec<lsp_types::Diagnostic>>,
}

impl Server {
    pub fn new(connection: Connection, params: InitializeParams) -> Self {
        #[allow(deprecated, reason = "editors without workspace folders send only this")]
        let root = params.root_uri;
        let folders = params.workspace_folders.into_iter().flatten().map(|folder| folder.uri).chain(root);
        let folders = folders.map(|url| path_of(&url)).collect();
        let (documents, projects, gameless, settings, waiting, published) = Default::default();
        Self { connection, folders, documents, projects, gameless, settings, waiting, published }
    }

    /// True if the editor said `shutdown` before it left.
    pub fn run(mut self) -> Result<bool, Error> {
        loop {
            let tick = if self.projects.iter().any(Project::is_busy) { BUSY_TICK } else { IDLE_TICK };
            match self.connection.receiver.recv_timeout(tick) {
                Ok(Message::Request(request)) if self.connection.handle_shutdown(&request)? => {
                    return Ok(true);
                }
                Ok(Message::Request(request)) => {
                    let response = self.respond(request);
                    self.connection.sender.send(response.into())?;
                }
                Ok(Message::Notification(it)) if it.method == notification::Exit::METHOD => return Ok(false),
                Ok(Message::Notification(it)) => {
                    self.notice(it)
                        .unwrap_or_else(|error| tracing::warn!("a malformed notification: {error}"));
                }
                Err(error) if error.is_disconnected() => return Ok(false),
                // This waits for a quiet moment, so that it delays no completion.
                Err(_) => self.follow_edits(),
                Ok(Message::Response(_)) => {}
            }
            if self.projects.iter_mut().fold(false, |any, project| project.poll(&self.documents) | any) {
                self.follow_settings();
                self.publish_all();
            }
        }
    }

    fn respond(&mut self, request: Request) -> Response {
        match request.method.as_str() {
            request::Completion::METHOD => self.answer::<request::Completion>(request, Self::complete),
            request::HoverRequest::METHOD => self.answer::<request::HoverRequest>(request, Self::hover),
            request::GotoDefinition::METHOD => {
                self.answer::<request::GotoDefinition>(request, Self::definition)
            }
            request::References::METHOD => self.answer::<request::References>(request, Self::references),
            request::DocumentSymbolRequest::METHOD => {
                self.answer::<request::DocumentSymbolRequest>(request, Self::outline)
            }
            request::WorkspaceSymbolRequest::METHOD => {
                self.answer::<request::WorkspaceSymbolRequest>(request, Self::search)
            }
            request::PrepareRenameRequest::METHOD => {
                self.answer::<request::PrepareRenameRequest>(request, Self::prepare_rename)
            }
            request::Rename::METHOD => self.answer::<request::Rename>(request, Self::rename),
            request::Formatting::METHOD => self.answer::<request::Formatting>(request, Self::format),
            request::CodeActionRequest::METHOD => {
                self.answer::<request::CodeActionRequest>(request, Self::quick_fixes)
            }
            other => Response::new_err(
                request.id,
                ErrorCode::MethodNotFound as i32,
                format!("no method `{other}`"),
            ),
        }
    }

    fn answer<R: request::Request>(
        &mut self,
        Request { id, params, .. }: Request,
        handle: fn(&mut Self, R::Params) -> Result<R::Result, String>,
    ) -> Response {
        match serde_json::from_value(params).map(|params| handle(self, params)) {
            Ok(Ok(result)) => Response::new_ok(id, result),
            Ok(Err(refusal)) => Response::new_err(id, ErrorCode::RequestFailed as i32, refusal),
            Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
        }
    }

    fn notice(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        match method.as_str() {
            notification::DidOpenTextDocument::METHOD => {
                let item =
                    serde_json::from_value::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document;
                let path = path_of(&item.uri);
                self.documents.open.insert(path.clone(), Document::new(item.uri, item.version, &item.text));
                self.find_project(&path);
                self.changed(&path);
            }
            notification::DidChangeTextDocument::METHOD => {
                let change: lsp_types::DidChangeTextDocumentParams = serde_json::from_value(params)?;
                let path = path_of(&change.text_document.uri);
                if let Some(document) = self.documents.open.get_mut(&path) {
                    *document = document.changed(change.text_document.version, change.content_changes);
                    self.find_project(&path);
                    self.changed(&path);
                }
            }
            notification::DidCloseTextDocument::METHOD => {
                let closed: lsp_types::DidCloseTextDocumentParams = serde_json::from_value(params)?;
                let path = path_of(&closed.text_document.uri);
                let unsaved = self
                    .documents
                    .open
                    .get(&path)
                    .filter(|it| std::fs::read(&path).ok().as_deref() != Some(it.text.as_bytes()));
                match self.project_of(&path) {
                    Some(index) if unsaved.is_some() => self.projects[index].outdate(Duration::ZERO),
                    Some(_) => {}
                    None => self.publish(&path, Vec::new()),
                }
                self.documents.open.remove(&path);
            }
            _ => {}
        }
        Ok(())
    }

    /// Makes sure that some project loads the file, if any can.
    fn find_project(&mut self, path: &Path) {
        self.gameless.remove(path);
        let own = match root_of(path).map(workspace_of) {
            Some(Ok(own)) => own,
            // A mod that another's workspace lists needs no setting of its own.
            Some(Err(_)) if self.project_of(path).is_some() => return,
            Some(Err(report)) => {
                return drop(self.gameless.insert(path.into(), diagnostics::no_game(&report)));
            }
            None => return,
        };
        self.settings.extend(root_of(path).map(|root| (root.into(), own.clone())));
        if let Some(project) = self.projects.iter_mut().find(|it| it.all.game == own.game && it.serves(&own))
        {
            project.own = own;
            return;
        }
        let roots = self.documents.open.keys().filter_map(|path| root_of(path));
        let mut others: Vec<Workspace> = workspaces_in(&self.folders);
        others.extend(roots.filter_map(|root| workspace_of(root).ok()));
        self.projects.retain(|project| project.all.game != own.game);
        self.projects.insert(0, Project::new(Project::gather(&own, &others), own, &self.documents));
        self.publish_all();
    }

    /// Starts anew if a workspace's file has changed.
    fn follow_settings(&mut self) {
        if self.settings.iter().any(|(root, seen)| workspace_of(root).is_ok_and(|now| now != *seen)) {
            (self.projects, self.settings) = Default::default();
            Vec::from_iter(self.documents.open.keys().cloned())
                .iter()
                .for_each(|path| self.find_project(path));
        }
    }

    fn changed(&mut self, path: &Path) {
        let document = &self.documents.open[path];
        let project = self.project_of(path).map(|index| &mut self.projects[index]);
        let found = match project.map(|project| (project.edit(path, &document.text), project)) {
            Some((true, project)) => diagnostics::of_file(&project.analysis, &self.documents, path),
            // The next analysis is already due.
            Some((false, _)) => {
                self.waiting.insert(path.into());
                return;
            }
            None => diagnostics::of_syntax(document, self.gameless.get(path)),
        };
        self.publish(path, found);
    }

    fn follow_edits(&mut self) {
        let mut renewed = Vec::new();
        for project in &mut self.projects {
            for path in project.follow_edits(&self.documents) {
                renewed
                    .push((path.to_owned(), diagnostics::of_file(&project.analysis, &self.documents, path)));
            }
        }
        for (path, found) in renewed {
            if self.published.get(&path) != Some(&found) {
                self.publish(&path, found);
            }
        }
    }

    fn project_of(&self, path: &Path) -> Option<usize> {
        self.projects
            .iter()
            .position(|project| project.holds(path))
            .filter(|_| !path.ends_with(WORKSPACE_FILE))
    }

    /// The analysis that knows a file. With `exact`, it has taken in every change to every file.
    pub fn analysis(&mut self, path: &Path, exact: bool) -> Option<&mut Analysis> {
        let index = self.project_of(path)?;
        let project = &mut self.projects[index];
        if (exact || project.analysis.file(path).is_none()) && project.catch_up(&self.documents) {
            self.publish_all();
        }
        Some(&mut self.projects[index].analysis)
    }

    /// What the word at a position stands for. It is never empty.
    pub fn mentions(
        &mut self,
        at: &TextDocumentPositionParams,
        exact: bool,
    ) -> Option<(&Analysis, Vec<Mention>, &Documents)> {
        let path = path_of(&at.text_document.uri);
        self.analysis(&path, exact)?;
        let analysis = &self.projects[self.project_of(&path)?].analysis;
        let file = analysis.file(&path)?;
        let text = analysis.sources().file(file).tree.text();
        self.documents.open.get(&path).is_none_or(|document| *document.text == *text).then_some(())?;
        let mentions = analysis.mentions_at(file, offset(text, at.position) as u32);
        (!mentions.is_empty()).then_some((analysis, mentions, &self.documents))
    }

    pub fn is_broken(&self, path: &Path) -> bool {
        self.project_of(path).is_some_and(|index| self.projects[index].reporting().schema().is_none())
    }

    fn publish_all(&mut self) {
        let is_renewed = |path: &&PathBuf| {
            self.project_of(path).is_some_and(|index| self.projects[index].reports_on(path))
                || !self.documents.open.contains_key(*path)
        };
        let shown = self.published.keys().chain(&self.waiting).filter(is_renewed);
        let mut all: BTreeMap<PathBuf, _> = shown.map(|path| (path.clone(), Vec::new())).collect();
        for project in self.projects.iter().rev() {
            all.extend(diagnostics::of_all(project.reporting(), &self.documents));
        }
        for (path, found) in all {
            if self.published.get(&path) != Some(&found) || self.waiting.contains(&path) {
                self.publish(&path, found);
            }
        }
    }

    fn publish(&mut self, path: &Path, diagnostics: Vec<lsp_types::Diagnostic>) {
        self.waiting.remove(path);
        self.published.insert(path.into(), diagnostics.clone());
        if let Some(uri) = self.documents.url(path) {
            let version = self.documents.open.get(path).map(|document| document.version);
            let params = PublishDiagnosticsParams { uri, diagnostics, version };
            // An editor that has gone ends the loop.
            _ = self
                .connection
                .sender
                .send(Notification::new(notification::PublishDiagnostics::METHOD.into(), params).into());
        }
    }
}
