//! Decides whether a module may be a guest, and measures it.

use bsm_content::Limits;
use wasmparser::{
    BinaryReaderError, FuncValidator, FunctionBody, OperatorsReader, Parser, Payload, TypeRef, ValidPayload,
    Validator, ValidatorResources, WasmFeatures,
};

use crate::contract;

/// Only what behaves alike everywhere. It leaves a module one memory, and one table that cannot grow.
const PROPOSALS: WasmFeatures =
    WasmFeatures::LIME1.union(WasmFeatures::BULK_MEMORY).union(WasmFeatures::SIMD);

/// What a frame counts before its values: the return address and the saved registers.
const FRAME_OVERHEAD: u32 = 8;

/// An optimiser may keep any result for later use, so a frame also counts one value for this many instructions.
const INSTRUCTIONS_PER_VALUE: u32 = 4;

/// What [`crate::rewrite`] needs to know of a module.
#[derive(Debug, Default)]
pub(crate) struct Shape {
    pub types: u32,
    pub globals: u32,
    /// What each function of the code section counts toward `limits.guest_stack`.
    pub frames: Vec<u32>,
}

/// Why a module is no guest, as the end of a sentence.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("it is not a WebAssembly module")]
    NotWasm,
    #[error("it is a component; give the core module, which the host wraps itself")]
    Component,
    #[error("it is damaged, or uses a part of WebAssembly that guests may not: {0}")]
    Invalid(#[from] BinaryReaderError),
    #[error("it was built for version {0} of the guest contract, and this host has {v}", v = contract::VERSION)]
    Version(String),
    #[error(
        "it imports `{0}`, which is no function of the contract: a guest has no WASI, clock, files or network"
    )]
    Import(String),
    #[error("it does not export `{0}`")]
    Export(String),
    #[error("it has a start function or `_initialize`, and a guest may run only when it is called")]
    Start,
    #[error("it needs {needs} {what}, and `limits.{limit}` is {allowed}")]
    Limit { what: &'static str, needs: u64, limit: &'static str, allowed: u64 },
}

pub(crate) fn inspect(module: &[u8], limits: &Limits) -> Result<Shape, Refusal> {
    within("bytes of file", module.len() as u64, "guest_size", limits.guest_size)?;
    if !Parser::is_core_wasm(module) {
        return Err(if Parser::is_component(module) { Refusal::Component } else { Refusal::NotWasm });
    }
    let mut validator = Validator::new_with_features(PROPOSALS);
    let mut parser = Parser::new(0);
    parser.set_features(PROPOSALS);
    let (mut shape, mut missing) = (Shape::default(), Vec::from(contract::exports()));
    for payload in parser.parse_all(module) {
        let payload = payload?;
        if let ValidPayload::Func(function, body) = validator.payload(&payload)? {
            let frame = frame(function.into_validator(Default::default()), &body)?;
            within("values of stack for one function", frame.into(), "guest_stack", limits.guest_stack)?;
            shape.frames.push(frame);
        }
        match payload {
            Payload::TypeSection(types) => shape.types = types.count(),
            Payload::GlobalSection(globals) => shape.globals = globals.count(),
            Payload::StartSection { .. } => return Err(Refusal::Start),
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    // A leading `[` would ask `wit-component` for one of its own built-in functions.
                    let plain = matches!(import.ty, TypeRef::Func(_)) && !import.name.starts_with('[');
                    if !(in_contract(import.module)? && plain) {
                        return Err(Refusal::Import(format!("{}.{}", import.module, import.name)));
                    }
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let name = export?.name;
                    in_contract(name)?;
                    if name == "_initialize" {
                        return Err(Refusal::Start);
                    }
                    missing.retain(|wanted| wanted != name);
                }
            }
            Payload::MemorySection(memories) => {
                for memory in memories {
                    within("bytes of memory", memory?.initial << 16, "guest_memory", limits.guest_memory)?;
                }
            }
            Payload::TableSection(tables) => {
                for table in tables {
                    within("table entries", table?.ty.initial, "guest_table", limits.guest_table)?;
                }
            }
            _ => {}
        }
    }
    missing.into_iter().next().map_or(Ok(shape), |name| Err(Refusal::Export(name)))
}

fn within(what: &'static str, needs: u64, limit: &'static str, allowed: u64) -> Result<(), Refusal> {
    if needs <= allowed { Ok(()) } else { Err(Refusal::Limit { what, needs, limit, allowed }) }
}

/// Whether a name belongs to the contract. One of another version is refused.
fn in_contract(name: &str) -> Result<bool, Refusal> {
    match contract::version_in(name) {
        Some(version) if version != contract::VERSION => Err(Refusal::Version(version.into())),
        version => Ok(version.is_some()),
    }
}

/// Validates a function, and gives the most values that its frame can hold.
fn frame(mut validator: FuncValidator<ValidatorResources>, body: &FunctionBody) -> wasmparser::Result<u32> {
    let mut reader = body.get_binary_reader();
    validator.read_locals(&mut reader)?;
    let mut operators = OperatorsReader::new(reader);
    let (mut operands, mut instructions) = (0, 0);
    while !operators.eof() {
        let (operator, offset) = operators.read_with_offset()?;
        validator.op(offset, &operator)?;
        operands = validator.operand_stack_height().max(operands);
        instructions += 1;
    }
    operators.finish()?;
    Ok(operands
        .saturating_add(FRAME_OVERHEAD + validator.len_locals() + instructions / INSTRUCTIONS_PER_VALUE))
}
