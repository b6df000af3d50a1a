//! Times the language server, through the protocol, beside a whole `bsm check` of the same generated game.
//!
//! `cargo run --release --example latency -- target/release/bsm [FILES]`
//!
//! Each edit is to another file, puts a mistake in it, and is timed until a diagnostic for that version names
//! the mistake. Each completion is asked for right after such an edit.

use std::io::BufReader;
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use itertools::Itertools;
use lsp_server::{Message, Notification, Request};
use lsp_types::Url;
use serde_json::{Value, json};

const ROUNDS: usize = 15;
const RECORDS_IN_FILE: usize = 10;

const PROJECT: &str = "id = large version = \"1.0.0\"
tables = {
    country = { gold = fixed unrest = fixed capital = { link = province } known = { set = technology } }
    province = { people = fixed owner = { link = country reverse = land } }
}
types = { technology = { folder = \"common/technologies\" fields = { name = loc cost = { formula = country } } } }";

/// Each folder with its record, in which `%` is the record's number. A sixth of the files are in each.
const FOLDERS: [(&str, &str); 6] = [
    (
        "events",
        "event_% = {\n scope = country\n pulse = yearly\n title = text_%\n trigger = { is_rich_% = yes any_land = { people > % } }\n \
         option = {\n  name = text_%\n  ai_chance = { value = income_% multiply = 2 }\n  effect = { if = { limit = { gold > 5 } pay_% = { N = 3 } } }\n }\n}\n",
    ),
    ("common/conditions", "is_rich_% = {\n gold > %\n OR = { has_known = tech_% capital.people > 100 }\n}\n"),
    (
        "common/formulas",
        "income_% = {\n value = unrest\n sum_land = { value = people multiply = 0.1 }\n if = { limit = { gold > 0 } add = % }\n}\n",
    ),
    (
        "common/effects",
        "pay_% = {\n subtract_gold = $N$\n if = { limit = { gold > % } every_land = { add_people = 1 } }\n}\n",
    ),
    (
        "common/technologies",
        "tech_% = {\n name = name_%\n cost = { value = % if = { limit = { gold > 9 } multiply = 2 } }\n}\n",
    ),
    (
        "localization",
        "en = {\n name_% = \"Technology %\"\n text_% = \"We have [gold] gold, and reason % to spend it.\"\n}\n",
    ),
];

fn file(folder: usize, number: usize) -> (String, String) {
    let (name, record) = FOLDERS[folder];
    let records =
        (0..RECORDS_IN_FILE).map(|at| record.replace('%', &(number * RECORDS_IN_FILE + at).to_string()));
    (format!("{name}/{number}.bsm"), records.collect())
}

struct Server(ChildStdin, BufReader<ChildStdout>);

impl Server {
    /// The time until a message that `is_answer`.
    fn time(&mut self, sent: impl Into<Message>, is_answer: impl Fn(&Value) -> bool) -> Duration {
        let began = Instant::now();
        sent.into().write(&mut self.0).unwrap();
        loop {
            let (message, took) = (Message::read(&mut self.1).unwrap().unwrap(), began.elapsed());
            if is_answer(&json!(message)) {
                return took;
            }
        }
    }

    fn ask(&mut self, method: &str, params: Value, expected: &str) -> Duration {
        self.time(Request::new(0.into(), method.into(), params), |it| {
            assert!(it["id"] != 0 || it["result"].to_string().contains(expected), "{it}");
            it["id"] == 0
        })
    }

    fn show(&mut self, method: &str, params: Value, expected: &str) -> Duration {
        let document = params["textDocument"].clone();
        self.time(Notification::new(format!("textDocument/{method}"), params), |it| {
            let params = &it["params"];
            ["uri", "version"].iter().all(|key| params[key] == document[key])
                && params["diagnostics"].to_string().contains(expected)
        })
    }
}

fn main() {
    let bsm = std::env::args().nth(1).expect("give the path of bsm");
    let in_folder = std::env::args().nth(2).map_or(3000, |files| files.parse().unwrap()) / FOLDERS.len();
    let game = tempfile::TempDir::new().unwrap();
    let files =
        (0..FOLDERS.len()).cartesian_product(0..in_folder).map(|(folder, number)| file(folder, number));
    let mut size = 0;
    for (name, text) in files.chain([("project.bsm".into(), PROJECT.into())]) {
        std::fs::create_dir_all(game.path().join(&name).parent().unwrap()).unwrap();
        std::fs::write(game.path().join(name), &text).unwrap();
        size += text.len();
    }
    println!("{} files, {} kB", in_folder * FOLDERS.len(), size / 1000);
    let check = |_| {
        let began = Instant::now();
        assert!(Command::new(&bsm).arg("check").arg(game.path()).output().unwrap().status.success());
        began.elapsed()
    };
    report("bsm check", (0..7).map(check).collect());
    edit(&bsm, game.path(), in_folder);
}

fn edit(bsm: &str, game: &Path, in_folder: usize) {
    let mut process =
        Command::new(bsm).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut server = Server(process.stdin.take().unwrap(), BufReader::new(process.stdout.take().unwrap()));
    server.ask("initialize", json!({ "capabilities": {} }), "capabilities");
    Message::from(Notification::new("initialized".into(), json!({}))).write(&mut server.0).unwrap();

    let (mut opened, mut completed) = (Vec::new(), Vec::new());
    for (folder, (name, _)) in FOLDERS.iter().enumerate() {
        let mut edited = Vec::new();
        for round in 0..ROUNDS.min(in_folder) {
            let (path, text) = file(folder, round * in_folder / ROUNDS.min(in_folder));
            let uri = Url::from_file_path(game.join(path)).unwrap();
            let document = json!({ "uri": uri, "languageId": "bsm", "version": 1, "text": text });
            opened.push(server.show("didOpen", json!({ "textDocument": document }), ""));
            let change = |version, text: &str| json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "text": text }] });
            let at = text.find("gold >").or(text.find("gold]")).unwrap();
            edited.push(server.show(
                "didChange",
                change(2, &format!("{}glod{}", &text[..at], &text[at + 4..])),
                "`glod`",
            ));

            let position = json!({ "line": text[..at].matches('\n').count(), "character": text[..at].rsplit('\n').next().unwrap().len() });
            completed.push(server.ask(
                "textDocument/completion",
                json!({ "textDocument": { "uri": uri }, "position": position }),
                "\"gold\"",
            ));
            server.show("didChange", change(3, &text), "[]");
        }
        report(&format!("edit in {name}"), edited);
    }
    report("completion", completed);
    report("first file opened", opened[..1].to_vec());

    // The first file of events is open, and calls the first condition.
    let ([(events, _), (conditions, text)], version) = ([0, 1].map(|folder| file(folder, 0)), 4);
    let [events, uri] = [events, conditions].map(|path| Url::from_file_path(game.join(path)).unwrap());
    let renamed = |round: usize| {
        let (name, is_wrong) =
            if round.is_multiple_of(2) { ("is_poor_0", true) } else { ("is_rich_0", false) };
        let change = json!({ "textDocument": { "uri": uri, "version": version + round }, "contentChanges": [{ "text": text.replace("is_rich_0", name) }] });
        server.time(Notification::new("textDocument/didChange".into(), change), |it| {
            let params = &it["params"];
            params["uri"] == json!(events)
                && params["diagnostics"].to_string().contains("is_rich_0") == is_wrong
        })
    };
    report("its effect on an open file", (0..2 * ROUNDS).map(renamed).collect());

    let uri = Url::from_file_path(game.join("project.bsm")).unwrap();
    server.show(
        "didOpen",
        json!({ "textDocument": { "uri": uri, "languageId": "bsm", "version": 1, "text": PROJECT } }),
        "",
    );
    let manifest = |version| {
        let text =
            PROJECT.replace("unrest = fixed", &format!("unrest = {{ type = fixed default = x{version} }}"));
        server.show("didChange", json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "text": text }] }), &format!("x{version}"))
    };
    report("edit in project.bsm", (2..2 + ROUNDS).map(manifest).collect());
    drop(server);
    process.wait().unwrap();
}

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort();
    println!("{what:<30} median {:>9.2?}  most {:>9.2?}", times[times.len() / 2], times[times.len() - 1]);
}
