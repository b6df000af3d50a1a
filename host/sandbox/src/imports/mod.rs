//! The host's side of `wit/guest.wit`: one file for each interface.

mod context;
mod fields;
mod rows;
mod scripts;
mod tables;
mod values;
mod wire;

use wasmtime::component::{ComponentNamedList, Lift, Linker, LinkerInstance, Lower};
use wasmtime::{Engine, Result};

pub(crate) use rows::Rows;
pub(crate) use wire::{Span, Value};

use self::wire::Bytes;
use crate::call::Call;
use crate::fault::{Fault, Outcome};
use crate::{contract, fuel};

/// The most bytes that a guest may pass in one call.
pub(crate) const MAX_REQUEST: u64 = 16 << 20;

pub(crate) fn linker(engine: &Engine) -> Result<Linker<Call>> {
    let mut linker = Linker::new(engine);
    tables::link(Interface(linker.instance(&contract::interface("tables"))?))?;
    fields::link(Interface(linker.instance(&contract::interface("fields"))?))?;
    scripts::link(Interface(linker.instance(&contract::interface("scripts"))?))?;
    context::link(Interface(linker.instance(&contract::interface("context"))?))?;
    Interface(linker.root()).procedure(contract::STACK_EXHAUSTED, |call, ()| {
        Err(Fault::Stack(call.content.settings.limits.guest_stack))
    })?;
    Ok(linker)
}

/// Defines host functions so that each pays for its call and for the bytes that cross, both ways.
struct Interface<'a>(LinkerInstance<'a, Call>);

trait Parameters: ComponentNamedList + Lift + Bytes + 'static {}
impl<T: ComponentNamedList + Lift + Bytes + 'static> Parameters for T {}

impl Interface<'_> {
    fn function<P: Parameters, R: Lower + Bytes + 'static>(
        &mut self,
        name: &str,
        body: fn(&mut Call, P) -> Outcome<R>,
    ) -> Result<()> {
        self.metered(name, move |call, parameters| Ok((body(call, parameters)?,)))
    }

    fn procedure<P: Parameters>(&mut self, name: &str, body: fn(&mut Call, P) -> Outcome) -> Result<()> {
        self.metered(name, body)
    }

    fn metered<P: Parameters, R: ComponentNamedList + Lower + Bytes + 'static>(
        &mut self,
        name: &str,
        body: impl Fn(&mut Call, P) -> Outcome<R> + Send + Sync + 'static,
    ) -> Result<()> {
        self.0.func_wrap(name, move |mut store, parameters: P| {
            let (left, request) = (store.get_fuel()?, parameters.bytes());
            if request > MAX_REQUEST {
                return Err(Fault::LargeRequest(MAX_REQUEST).into());
            }
            let call = store.data_mut();
            call.take_fuel(left)?;
            call.tank.burn(fuel::HOST_CALL + request)?;
            let results = body(call, parameters)?;
            call.tank.burn(results.bytes())?;
            let left = call.tank.left;
            store.set_fuel(left)?;
            Ok(results)
        })
    }
}

/// What a handle stands for.
fn handled<'a, T>(list: &'a [T], handle: u32, what: &str) -> Outcome<&'a T> {
    list.get(handle as usize)
        .ok_or_else(|| Fault::BadArgument(format!("{handle} is not the handle of a {what}")))
}

/// The handle of what was found under `name`.
fn opened(position: Option<usize>, name: &str, list: &'static str) -> Outcome<u32> {
    position.map(|at| at as u32).ok_or_else(|| Fault::Undeclared { name: shortened(name), list })
}

/// A guest's own words, cut to a length that suits a message.
fn shortened(words: &str) -> String {
    words[..words.floor_char_boundary(1_000)].into()
}
