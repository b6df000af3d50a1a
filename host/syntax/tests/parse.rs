use bsm_syntax::{Allowances, Block, ErrorKind, MAX_FILE_SIZE, MAX_NESTING, Tree, Value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The tree with one space between tokens, and each entry in round brackets.
fn outline(block: Block) -> String {
    let entries = block.entries().map(|entry| {
        let value = match entry.value() {
            Value::Token(token) => token.text().into_owned(),
            Value::Block(block) => format!("{{{}}}", outline(block)),
            Value::Tagged(tag, block) => format!("{}:{{{}}}", tag.text(), outline(block)),
            Value::IfPassed { parameter, passed, body } => {
                format!("{}={passed}[{}]", parameter.raw, outline(body))
            }
        };
        let key = entry.key().map_or(String::new(), |key| format!("{} ", key.text()));
        let op = entry.op().map_or(String::new(), |op| format!("{} ", op.symbol()));
        format!("({key}{op}{value})")
    });
    entries.collect()
}

fn clean(bytes: impl AsRef<[u8]>) -> String {
    let tree = Tree::parse(bytes.as_ref());
    assert_eq!(tree.errors(), []);
    outline(tree.root())
}

fn errors(bytes: impl AsRef<[u8]>) -> Vec<(ErrorKind, u32, u32)> {
    let tree = Tree::parse(bytes.as_ref());
    let place = |error: &bsm_syntax::Error| tree.position(error.at.start);
    tree.errors().iter().map(|error| (error.kind, place(error).line, place(error).column)).collect()
}

#[test]
fn every_form() {
    assert_eq!(
        clean("a=1 b!=2;c?=d,e+={f}g<=-1 h-=i"),
        "(a = 1)(b != 2)(c ?= d)(e += {(f)})(g <= -1)(h -= i)"
    );
    assert_eq!(clean("wow! a+b why? x]"), "(wow!)(a+b)(why?)(x])");
    assert_eq!(clean("a { } b = rgb { 1 } 5 { } \"t\" { }"), "(a {})(b = rgb:{(1)})(5)({})(t)({})");
    assert_eq!(clean(r#"a = "x\"y\\z\n\q # {""#), "(a = x\"y\\z\n\\q # {)");
    assert_eq!(clean("a = @[ (b + 1) / 4 ] c = @\\[2]"), "(a =  (b + 1) / 4 )(c = 2)");
    assert_eq!(clean("[[A] x = $A|1$] [[!B] y = { } ]"), "(A=true[(x = $A|1$)])(B=false[(y = {})])");
}

#[test]
fn files_as_people_save_them() {
    let plain = clean("buğday = { a = 1 } # ş\nb = 2");
    assert_eq!(clean("\u{FEFF}buğday\u{A0}=\t{ a = 1 } # ş\rb = 2\r\n"), plain);
    assert_eq!(clean("bug\u{306}day = { a = 1 } b = 2"), plain);
    assert_eq!(clean(b"bu\xC4\x9Fday = { a = 1 } # \xFE\nb = 2"), plain);
    let utf16: Vec<u8> =
        "\u{FEFF}buğday = { a = 1 } b = 2".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(clean(&utf16), plain);
    assert_eq!(errors(&utf16[2..]), [(ErrorKind::NotUtf8, 1, 2)]);
    assert_eq!(errors(b"a = 1\nbu\xF0day = \"\xFE\""), [(ErrorKind::NotUtf8, 2, 3)]);
}

#[test]
fn one_mistake_is_one_error() {
    assert_eq!(errors("ğ = 1\r\nş = 2\rç = 1,5"), [(ErrorKind::DecimalComma, 3, 5)]);
    assert_eq!(errors("a = { b = \"c }\nd = 1"), [(ErrorKind::UnclosedText, 1, 11)]);
    assert_eq!(errors("a = {\n b =\n c = 1 }"), [(ErrorKind::MissingValue, 2, 4)]);
    assert_eq!(errors("a => 5"), [(ErrorKind::MissingValue, 1, 3)]);
    assert_eq!(errors("a = { = 5 }"), [(ErrorKind::MissingKey, 1, 7)]);
    assert_eq!(errors("a = { } }"), [(ErrorKind::StrayBrace, 1, 9)]);
    assert_eq!(errors("a = {\n b =\n  c = 1\n }\n}"), [(ErrorKind::MissingBrace, 2, 4)]);
    assert_eq!(errors("a = { b =! 1 }"), [(ErrorKind::SwappedSigns, 1, 9)]);
    assert_eq!(errors("a = { b = @[ 1 + 2 }"), [(ErrorKind::UnclosedBracket, 1, 11)]);
    assert_eq!(errors("a = { [[B] c = 1 }"), [(ErrorKind::UnclosedBracket, 1, 7)]);
}

#[test]
fn two_mistakes_are_two_errors() {
    let (value, stray) = (ErrorKind::MissingValue, ErrorKind::StrayBrace);
    assert_eq!(errors("a = { b = }\nc = { } }"), [(value, 1, 9), (stray, 2, 9)]);
    assert_eq!(errors("a = { b => 1 } }"), [(value, 1, 9), (stray, 1, 16)]);
}

#[test]
fn a_line_of_quotes_that_never_close_spares_the_next() {
    let found = errors("\\\"}".repeat(200_000) + "\na = \"b\"");
    assert_eq!(found.iter().filter(|it| it.0 == ErrorKind::UnclosedText).count(), 200_000);
    assert!(found.iter().all(|it| it.1 == 1));
}

#[test]
fn a_missing_brace_spares_the_next_record() {
    let text = "a = {\n  b = { c = 1\n}\nd = { e = 2 }";
    assert_eq!(errors(text), [(ErrorKind::UnclosedBlock, 1, 5)]);
    assert_eq!(outline(Tree::parse(text.as_bytes()).root()), "(a = {(b = {(c = 1)})})(d = {(e = 2)})");
}

#[test]
fn limits() {
    assert_eq!(errors("{".repeat(MAX_NESTING) + &"}".repeat(MAX_NESTING)), []);
    assert_eq!(errors("{".repeat(1_000_000)), [(ErrorKind::TooDeep, 1, MAX_NESTING as u32 + 1)]);
    assert_eq!(errors(vec![b' '; MAX_FILE_SIZE + 1]), [(ErrorKind::TooLarge, 1, 1)]);
}

#[test]
fn an_allowance_covers_its_entry() {
    let text = "# allow(x, y)\na = {\n b }\nc = { # allow(x)\n d }\ne = 1";
    let allowed = Allowances::of(&Tree::parse(text.as_bytes()));
    let covers = |code, word| allowed.covers(code, text.find(word).unwrap() as u32);
    assert!(covers("x", 'b') && covers("y", 'b') && covers("x", 'd'));
    assert!(!covers("y", 'd') && !covers("x", 'e'));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_gives_a_tree(pieces in prop::collection::vec(prop::sample::select(&[
        "{", "}", "[[", "]", "@[", "@\\[", "=", "!", "\"", "\\", "#", "\n", "\r", " ", ",", "1", "a", "ğ", "\u{A0}", "\0", "$",
    ][..]), 0..40)) {
        let tree = Tree::parse(pieces.concat().as_bytes());
        outline(tree.root());
        for error in tree.errors() {
            prop_assert!(tree.text().get(error.at.range()).is_some());
            prop_assert!(tree.position(error.at.start).column > 0);
        }
    }
}
