//! The pages. `maud` escapes every value, and nothing from a mod is put into a page in another way.

use bsm::content::editing::{Category, Description, Keyword, Mention};
use bsm::content::{Form, TableId, TableKind};
use itertools::Itertools;
use maud::{DOCTYPE, Markup, html};
use rayon::prelude::*;
use serde_json::json;

use super::site::{ListPage, Site, TablePage, anchor};

const ASSETS: [(&str, &str); 2] =
    [("style.css", include_str!("style.css")), ("search.js", include_str!("search.js"))];
const FORMS: [(Option<Form>, &str); 4] = [
    (None, "Values"),
    (Some(Form::Condition), "Conditions"),
    (Some(Form::Formula), "Formula steps"),
    (Some(Form::Effect), "Effects"),
];

/// Each file's name and text.
pub fn render(site: &Site) -> Vec<(String, String)> {
    let page = |file: &str, title: &str, body| (file.to_owned(), frame(site, title, body).into_string());
    let mut files =
        vec![page("index.html", "Overview", overview(site)), ("entries.js".into(), search_index(site))];
    files.extend(ASSETS.map(|(name, text)| (name.into(), text.into())));
    files.par_extend(
        site.tables.par_iter().map(|it| page(&it.file, &site.schema[it.table].name, table(site, it))),
    );
    files.par_extend(site.lists.par_iter().map(|it| page(&it.file, &list_title(site, it), list(site, it))));
    files
}

fn frame(site: &Site, title: &str, body: Markup) -> Markup {
    let game = site.analysis.mods().next().map_or("", |game| game.0);
    let tables = |is_content| {
        site.tables.iter().filter(move |it| (site.schema[it.table].kind == TableKind::Content) == is_content)
    };
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " – " (game) }
                link rel="stylesheet" href="style.css";
                script defer src="search.js" {}
            }
            body {
                nav {
                    a.game href="index.html" { (game) }
                    input #search type="search" placeholder="Search (press /)" aria-label="Search" autocomplete="off";
                    @for (heading, is_content) in [("Tables", false), ("Content types", true)] {
                        h2 { (heading) }
                        @for page in tables(is_content) { a href=(page.file) { (site.schema[page.table].name) } }
                    }
                    h2 { "Rules" }
                    @for page in site.lists.iter().filter(|it| it.table.is_none() && it.number == 0) {
                        a href=(page.file) { (list_title(site, page)) }
                    }
                }
                section #found hidden aria-live="polite" {}
                main { h1 { (title) } (body) }
            }
        }
    }
}

fn overview(site: &Site) -> Markup {
    html! {
        h2 { "Load order" }
        ol { @for (id, version) in site.analysis.mods() { li { code { (id) } " " (version) } } }
        h2 { "Tables and content types" }
        table {
            @for page in &site.tables {
                tr {
                    td { a href=(page.file) { code { (site.schema[page.table].name) } } }
                    td { (page.declared.as_ref().map_or("one row".into(), |it| site.analysis.type_of(&it.symbol))) }
                    td.comment { (page.declared.as_ref().and_then(|it| site.analysis.describe(it).comment).unwrap_or_default()) }
                }
            }
        }
        h2 { "Records" }
        table {
            @for pages in site.lists.chunk_by(|_, next| next.number > 0) {
                tr {
                    td { a href=(pages[0].file) { (list_title(site, &pages[0])) } }
                    td { (pages.iter().map(|page| page.records.len()).sum::<usize>()) }
                }
            }
        }
    }
}

fn table(site: &Site, page: &TablePage) -> Markup {
    let analysis = site.analysis;
    html! {
        @if let Some(declared) = &page.declared { (description(analysis.describe(declared))) }
        p.contents {
            @for list in site.lists.iter().filter(|it| it.table == Some(page.table) && it.number == 0) {
                a href=(list.file) { (list_title(site, list)) }
            }
            @for (_, heading) in forms(page.table) { a href={ "#" (anchor(heading)) "-" } { (heading) } }
        }
        h2 { "Fields" }
        table {
            @for field in &page.fields {
                @let name = analysis.name(&field.symbol);
                tr id=(anchor(&name)) {
                    td { code { (name) } }
                    td { (analysis.type_of(&field.symbol)) }
                    td { (description(analysis.describe(field))) }
                }
            }
        }
        @for (form, heading) in forms(page.table) {
            h2 id={ (anchor(heading)) "-" } { (heading) }
            table {
                @for Keyword { word, help, symbol } in analysis.keywords(page.table, form) {
                    tr {
                        td { code { (word) } }
                        td {
                            @if let Some(link) = site.links.get(&symbol) { a href=(link) { (analysis.full_name(&symbol)) } ": " }
                            @for (at, part) in help.split('`').enumerate() {
                                @if at % 2 == 1 { code { (part) } } @else { (part) }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// No script runs on `local`.
fn forms(table: TableId) -> impl Iterator<Item = (Option<Form>, &'static str)> {
    FORMS.into_iter().filter(move |_| table != TableId::LOCAL)
}

fn list_title(site: &Site, page: &ListPage) -> String {
    match page.table.map(|table| site.schema[table].kind) {
        Some(TableKind::Content) => format!("{} records", page.kind),
        Some(_) => format!("{} setup", page.kind),
        None => format!("{}s", page.kind),
    }
}

fn list(site: &Site, page: &ListPage) -> Markup {
    let (analysis, sources) = (site.analysis, site.analysis.sources());
    let pages = site.lists.iter().filter(|it| (it.table, &it.kind) == (page.table, &page.kind)).collect_vec();
    html! {
        @if pages.len() > 1 {
            p.contents { @for other in pages { a href=(other.file) { (analysis.name(&other.records[0].symbol)) "…" } } }
        }
        @for record in &page.records {
            @let name = analysis.name(&record.symbol);
            article id=(anchor(&name)) {
                h2 { a href={ "#" (anchor(&name)) } { code { (name) } } }
                (description(analysis.describe(record)))
                @for entry in analysis.entries(&record.symbol) {
                    @let text = sources.text(entry);
                    details open[text.lines().count() <= 3] { summary { (sources.locate(entry)) } pre { (text) } }
                }
            }
        }
    }
}

fn description(Description { comment, facts, texts, mods }: Description) -> Markup {
    html! {
        @if let Some(comment) = comment { p.comment { (comment) } }
        @for (language, text) in texts { p { span.label { (language) } " " q dir="auto" { (text) } } }
        p.facts {
            @for (name, fact) in facts { span { span.label { (name) } " " code { (fact) } } " " }
            @if let Some((first, later)) = mods.split_first() {
                span { span.label { "from" } " " (first) } " "
                @if !later.is_empty() { span { span.label { "patched by" } " " (later.iter().join(", ")) } }
            }
        }
    }
}

/// A script, since a page that is opened from disk can fetch nothing else.
fn search_index(site: &Site) -> String {
    let analysis = site.analysis;
    let entry = |mention: &Mention| {
        let (Description { comment, texts, .. }, symbol) = (analysis.describe(mention), &mention.symbol);
        let words = texts.into_iter().map(|text| text.1).chain(comment).join(" · ");
        json!([analysis.full_name(symbol), analysis.type_of(symbol), site.links[symbol], words])
    };
    let tables = site.tables.iter().flat_map(|page| page.declared.iter().chain(&page.fields));
    let described = tables.chain(site.lists.iter().flat_map(|page| &page.records)).collect_vec();
    let mut entries: Vec<_> = described.into_par_iter().map(entry).collect();

    let uses = site.tables.iter().flat_map(|page| forms(page.table).map(move |form| (page, form)));
    let keywords = uses.flat_map(|(page, (form, heading))| {
        analysis.keywords(page.table, form).map(move |it| (it, page, heading))
    });
    let keywords = keywords
        .filter(|(it, ..)| it.symbol.category() == Category::Keyword || it.word != analysis.name(&it.symbol));
    entries.extend(keywords.unique_by(|(it, ..)| (it.word, it.symbol.clone())).map(|(it, page, heading)| {
        let link = site
            .links
            .get(&it.symbol)
            .cloned()
            .unwrap_or_else(|| format!("{}#{}-", page.file, anchor(heading)));
        let of = if it.symbol.category() == Category::Keyword {
            "the language".into()
        } else {
            analysis.full_name(&it.symbol)
        };
        json!([it.word, format!("keyword of {of}"), link, it.help.replace('`', "")])
    }));
    format!("window.dispatchEvent(new CustomEvent(\"entries\", {{ detail: {} }}));\n", json!(entries))
}
