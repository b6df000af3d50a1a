//! The methods that a field or a script gives its table.

use bsm_content::ir::{CallTarget, GuestCall, Routine};
use bsm_content::{Content, FieldId, FieldKind, TableId, Type};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use crate::names::{Namespace, Types};

/// A method in its form for many rows. In `body`, `rows` are their spans and `handle` is what `open` gave.
pub(crate) struct Method {
    pub name: String,
    pub doc: String,
    /// Looks the name up. It runs once in a call, however often the method does.
    pub open: TokenStream,
    /// One value for all the rows.
    pub shared: Vec<(Ident, TokenStream)>,
    /// The type of `values`, which has one for each row.
    pub each: Option<TokenStream>,
    pub gives: Option<Answer>,
    pub body: TokenStream,
}

/// The type that a method gives for one row, and for many.
pub(crate) struct Answer {
    pub one: TokenStream,
    pub many: TokenStream,
}

impl Answer {
    fn value(types: &Types, of: Type) -> Self {
        let one = types.value(of);
        Self { many: quote!(::std::vec::Vec<#one>), one }
    }

    fn members(types: &Types, of: TableId) -> Self {
        let row = types.row(of);
        Self { one: types.rows(of), many: quote!(::bsm_guest::Groups<#row>) }
    }
}

impl Method {
    fn new(name: String, doc: String, open: &TokenStream, body: TokenStream) -> Self {
        Self { name, doc, open: open.clone(), shared: Vec::new(), each: None, gives: None, body }
    }

    fn sharing(mut self, name: Ident, of: TokenStream) -> Self {
        self.shared.push((name, of));
        self
    }

    fn taking(self, each: TokenStream) -> Self {
        Self { each: Some(each), ..self }
    }

    fn giving(self, gives: Answer) -> Self {
        Self { gives: Some(gives), ..self }
    }
}

/// The methods that read a field, and those that change it.
pub(crate) fn of_field(content: &Content, types: &Types, id: FieldId) -> (Vec<Method>, Vec<Method>) {
    let (field, qualified) = (&content.schema[id], content.schema.qualified(id));
    let open = quote!(__wit::fields::open(#qualified));
    let method = |prefix: &str, doc: &str, body| {
        Method::new(format!("{prefix}{}", field.name), format!("{doc} `{qualified}`."), &open, body)
    };
    let read =
        |of| method("", "Reads", quote!(__glue::Cell::read(handle, rows))).giving(Answer::value(types, of));
    let members = |table| {
        let body = quote!(__wit::fields::read_members(handle, rows).into());
        method("", "The members of", body).giving(Answer::members(types, table))
    };
    let clear = || method("clear_", "Empties", quote!(__wit::fields::clear(handle, rows)));
    match field.kind {
        FieldKind::Value(of) => {
            let write = method("set_", "Writes", quote!(__glue::Cell::write(handle, rows, values)));
            (vec![read(of)], vec![write.taking(types.value(of))])
        }
        FieldKind::Stat => (vec![read(Type::Fixed)], Vec::new()),
        FieldKind::Set(of) => {
            let member = types.row(of);
            let change = |prefix, doc, function| {
                let body = quote!(__wit::fields::#function(handle, rows, &__glue::slots(values)));
                method(prefix, doc, body).taking(quote!(#member))
            };
            let add = change("add_", "Adds to", quote!(insert));
            (vec![members(of)], vec![add, change("remove_", "Takes out of", quote!(remove)), clear()])
        }
        FieldKind::PerKey { key, of } => {
            let key_type = types.row(key);
            let keyed = |method: Method| method.sharing(format_ident!("key"), quote!(#key_type));
            let keys = quote!(&::std::vec![::bsm_guest::Row::slot(key); self.len()]);
            let read = quote!(__glue::Number::from_raw_list(__wit::fields::read_keyed(handle, rows, #keys)));
            let write = quote!(__wit::fields::write_keyed(handle, rows, #keys, __glue::Number::to_raw_list(values).as_ref()));
            let doc = format!("The keys that have a value other than the default in `{qualified}`.");
            let used_keys = Method { name: format!("{}_keys", field.name), doc, ..members(key) };
            (
                vec![keyed(method("", "Reads", read)).giving(Answer::value(types, of)), used_keys],
                vec![keyed(method("set_", "Writes", write)).taking(types.value(of)), clear()],
            )
        }
        FieldKind::Script(..) | FieldKind::Modifier(_) => Default::default(),
    }
}

pub(crate) fn of_reverse(content: &Content, types: &Types, name: &str, link: FieldId) -> Method {
    let qualified = content.schema.qualified(link);
    let (open, doc) =
        (quote!(__wit::fields::open(#qualified)), format!("The rows whose `{qualified}` points here."));
    let body = quote!(__wit::fields::read_reverses(handle, rows).into());
    Method::new(name.into(), doc, &open, body).giving(Answer::members(types, content.schema[link].table))
}

pub(crate) fn of_call(content: &Content, types: &Types, call: &GuestCall) -> Method {
    let mut names = Namespace::without(&["handle", "rows", "days"]);
    let is_script = matches!(call.target, CallTarget::Script(..));
    let slots = call.target.slots(&content.rules);
    let passed = Vec::from_iter(slots.iter().map(|it| it.name.as_str())).join(",");
    // With a capital, a name could be that of a type or a constant.
    let mut shared: Vec<_> = (slots.into_iter())
        .map(|it| {
            (
                names.claim(&it.name.to_lowercase()),
                if is_script { types.value(it.of) } else { types.scope(it) },
            )
        })
        .collect();
    let values = shared.iter().map(|(name, _)| name);
    let arguments = quote!(handle, rows, &[#(__glue::Argument::into_value(#values)),*]);

    let (kind, prefix, gives, body) = match call.target {
        CallTarget::Script(Routine::Condition(_), _) => {
            ("Condition", "", Some(Type::Bool), quote!(__wit::scripts::test(#arguments)))
        }
        CallTarget::Script(Routine::Formula(_), _) => {
            let body = quote!(__glue::Number::from_raw_list(__wit::scripts::evaluate(#arguments)));
            ("Formula", "", Some(Type::Fixed), body)
        }
        CallTarget::Script(Routine::Effect(_), _) => {
            ("Effect", "", None, quote!(__wit::scripts::execute(#arguments)))
        }
        CallTarget::Event(_) => {
            // A bare `30` does not go into a `u32`.
            shared.push((format_ident!("days"), quote!(i64)));
            let days = quote!(days.clamp(0, u32::MAX.into()) as u32);
            ("Event", "trigger_", None, quote!(__wit::scripts::trigger(#arguments, #days)))
        }
        CallTarget::Hook(_) => ("Hook", "raise_", None, quote!(__wit::scripts::raise(#arguments))),
    };
    let qualified = format!("{}.{}", content.schema[call.target.scope(&content.rules)].name, call.name);
    let doc = format!("{kind} `{qualified}`.");
    let kind = format_ident!("{kind}");
    let signature = format!("{qualified}({passed})");
    let open = quote!(__wit::scripts::open(__wit::scripts::Kind::#kind, #signature));
    let method = Method::new(format!("{prefix}{}", call.name), doc, &open, body);
    Method { shared, gives: gives.map(|of| Answer::value(types, of)), ..method }
}
