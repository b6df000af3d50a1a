//! Speaks to `bsm lsp` as an editor does.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request};
use lsp_types::Url;
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(30);

pub struct Editor {
    root: PathBuf,
    server: Child,
    input: ChildStdin,
    messages: Receiver<Value>,
    count: i32,
    texts: BTreeMap<String, String>,
    /// The latest of each file, by URL.
    pub published: BTreeMap<String, Value>,
}

impl Editor {
    pub fn start(root: &Path) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bsm"));
        let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut output) =
            (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                _ = sender.send(json!(message));
            }
        });
        let (root, (texts, published)) = (root.canonicalize().unwrap(), Default::default());
        let mut editor = Self { root, server, input, messages, count: 0, texts, published };
        editor.request("initialize", json!({ "capabilities": {}, "rootUri": editor.url("") })).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn url(&self, file: &str) -> String {
        Url::from_file_path(self.root.join(file)).unwrap().into()
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(&mut self.input).unwrap();
    }

    /// The result, or the error's message.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.count += 1;
        Message::from(Request::new(self.count.into(), method.into(), params)).write(&mut self.input).unwrap();
        loop {
            let message = self.receive();
            if message["id"] == self.count {
                return message["error"]["message"]
                    .as_str()
                    .map_or(Ok(message["result"].clone()), |it| Err(it.into()));
            }
        }
    }

    fn receive(&mut self) -> Value {
        let message = self
            .messages
            .recv_timeout(PATIENCE)
            .unwrap_or_else(|_| panic!("nothing after {:#?}", self.published));
        if message["method"] == "textDocument/publishDiagnostics" {
            self.published
                .insert(message["params"]["uri"].as_str().unwrap().into(), message["params"].clone());
        }
        message
    }

    /// As the editor has it.
    pub fn text(&self, file: &str) -> String {
        self.texts
            .get(file)
            .cloned()
            .unwrap_or_else(|| std::fs::read_to_string(self.root.join(file)).unwrap())
    }

    /// Opens the file if need be, and saves nothing. Gives the first diagnostics for this very text.
    pub fn type_in(&mut self, file: &str, text: &str) -> Vec<Value> {
        self.count += 1;
        let (uri, version) = (self.url(file), self.count);
        match self.texts.insert(file.into(), text.into()) {
            None => self.notify("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "languageId": "bsm", "version": version, "text": text } })),
            Some(_) => self.notify("textDocument/didChange", json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "text": text }] })),
        }
        while self.published.get(&uri).is_none_or(|it| it["version"] != version) {
            self.receive();
        }
        self.published[&uri]["diagnostics"].as_array().unwrap().clone()
    }

    pub fn replace(&mut self, file: &str, old: &str, new: &str) -> Vec<Value> {
        let text = self.text(file);
        assert!(text.contains(old), "no {old:?} in {text}");
        self.type_in(file, &text.replacen(old, new, 1))
    }

    /// Waits until a file has this many diagnostics.
    pub fn await_diagnostics(&mut self, file: &str, count: usize) -> Vec<Value> {
        loop {
            match self.published.get(&self.url(file)).and_then(|it| it["diagnostics"].as_array()) {
                Some(found) if found.len() == count => return found.clone(),
                _ => self.receive(),
            };
        }
    }

    /// A request at the `^` of `place`, which without it is a piece of the file.
    pub fn ask(&mut self, method: &str, file: &str, place: &str, mut params: Value) -> Result<Value, String> {
        let text = self.text(file);
        if !self.texts.contains_key(file) {
            self.type_in(file, &text);
        }
        let start = text.find(&place.replace('^', "")).unwrap_or_else(|| panic!("no {place:?} in {text}"));
        let before = &text[..start + place.find('^').unwrap()];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        params["textDocument"] = json!({ "uri": self.url(file) });
        params["position"] = json!({ "line": before.matches('\n').count(), "character": column });
        params["range"] = json!({ "start": params["position"], "end": params["position"] });
        self.request(&format!("textDocument/{method}"), params)
    }

    pub fn file_of(&self, url: &str) -> String {
        let path = Url::parse(url).unwrap().to_file_path().unwrap();
        path.strip_prefix(&self.root).unwrap_or(&path).to_str().unwrap().into()
    }

    /// Each as `file:line text`.
    pub fn shown(&self, locations: &Value) -> Vec<String> {
        let shown = |location: &Value| {
            let (file, range) = (self.file_of(location["uri"].as_str().unwrap()), &location["range"]);
            format!("{file}:{} {}", range["start"]["line"].as_u64().unwrap() + 1, self.marked(&file, range))
        };
        locations.as_array().unwrap().iter().map(shown).collect()
    }

    pub fn marked(&self, file: &str, range: &Value) -> String {
        let text = self.text(file);
        text[offset(&text, &range["start"])..offset(&text, &range["end"])].into()
    }

    pub fn edited(&self, file: &str, edits: &Value) -> String {
        let mut text = self.text(file);
        let mut edits: Vec<_> = edits
            .as_array()
            .unwrap()
            .iter()
            .map(|it| (["start", "end"].map(|end| offset(&text, &it["range"][end])), it))
            .collect();
        edits.sort_by_key(|it| std::cmp::Reverse(it.0));
        edits
            .into_iter()
            .for_each(|([start, end], it)| text.replace_range(start..end, it["newText"].as_str().unwrap()));
        text
    }

    /// Applies a workspace edit to the disk.
    pub fn save_with(&self, edit: &Value) {
        for (url, edits) in edit["changes"].as_object().unwrap() {
            let file = self.file_of(url);
            std::fs::write(self.root.join(&file), self.edited(&file, edits)).unwrap();
        }
    }

    pub fn leave(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, units] = ["line", "character"].map(|name| position[name].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    start + String::from_utf16(&text[start..].encode_utf16().take(units).collect::<Vec<_>>()).unwrap().len()
}
