//! The symbols inside `@[ ... ]`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol<'a> {
    /// One of `+ - * / % ( )`.
    Sign(char),
    /// A number, constant or parameter.
    Name(&'a str),
}

/// Splits the text of an expression token.
pub fn symbols(mut text: &str) -> impl Iterator<Item = Symbol<'_>> {
    let is_sign = |letter| "+-*/%()".contains(letter);
    std::iter::from_fn(move || {
        text = text.trim_start();
        let first = text.chars().next()?;
        if is_sign(first) {
            text = &text[1..];
            return Some(Symbol::Sign(first));
        }
        // A parameter's default may hold a sign: `$RATE|-1$`.
        let mut in_parameter = false;
        let ends_name = |letter: char| {
            in_parameter ^= letter == '$';
            letter.is_whitespace() || is_sign(letter) && !in_parameter
        };
        let name;
        (name, text) = text.split_at(text.find(ends_name).unwrap_or(text.len()));
        Some(Symbol::Name(name))
    })
}
