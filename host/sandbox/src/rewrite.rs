//! Makes a module count the height of its own stack.
//!
//! The depth at which a native stack overflows differs between machines and builds, so it must never
//! decide a result. A new global holds the height of the frames that wait: each function checks on entry
//! that its own frame fits, and adds it for the length of every call that it makes.

use wasm_encoder::reencode::{Error, Reencode, utils};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, EntityType, ExportSection, GlobalSection, GlobalType, ImportSection,
    Module, SectionId, TypeSection, ValType,
};
use wasmparser::{Operator, Parser};

use crate::contract;
use crate::inspect::Shape;

/// The new import comes first, which moves every other function up by one.
const STACK_EXHAUSTED: u32 = 0;

/// Also drops all that the host has no use for: custom sections, and exports beyond the contract's.
pub(crate) fn rewrite(module: &[u8], shape: &Shape, limit: u64) -> Result<Vec<u8>, Error> {
    let mut rewriter =
        Rewriter { shape, limit: limit as i32, next_function: 0, has_import: false, has_global: false };
    let mut rewritten = Module::new();
    rewriter.parse_core_module(&mut rewritten, Parser::new(0), module)?;
    Ok(rewritten.finish())
}

struct Rewriter<'a> {
    shape: &'a Shape,
    limit: i32,
    next_function: usize,
    has_import: bool,
    has_global: bool,
}

impl Rewriter<'_> {
    fn add_import(&mut self, imports: &mut ImportSection) {
        imports.import("$root", contract::STACK_EXHAUSTED, EntityType::Function(self.shape.types));
        self.has_import = true;
    }

    fn add_global(&mut self, globals: &mut GlobalSection) {
        let height = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
        globals.global(height, &ConstExpr::i32_const(0));
        self.has_global = true;
    }
}

impl Reencode for Rewriter<'_> {
    type Error = std::convert::Infallible;

    fn function_index(&mut self, function: u32) -> Result<u32, Error> {
        Ok(function + 1)
    }

    fn parse_type_section(
        &mut self,
        types: &mut TypeSection,
        section: wasmparser::TypeSectionReader,
    ) -> Result<(), Error> {
        utils::parse_type_section(self, types, section)?;
        types.ty().function([], []);
        Ok(())
    }

    fn parse_import_section(
        &mut self,
        imports: &mut ImportSection,
        section: wasmparser::ImportSectionReader,
    ) -> Result<(), Error> {
        self.add_import(imports);
        utils::parse_import_section(self, imports, section)
    }

    fn parse_global_section(
        &mut self,
        globals: &mut GlobalSection,
        section: wasmparser::GlobalSectionReader,
    ) -> Result<(), Error> {
        utils::parse_global_section(self, globals, section)?;
        self.add_global(globals);
        Ok(())
    }

    /// Adds the sections that the module lacks. Every guest has functions and exports.
    fn intersperse_section_hook(
        &mut self,
        module: &mut Module,
        _after: Option<SectionId>,
        before: Option<SectionId>,
    ) -> Result<(), Error> {
        if before == Some(SectionId::Function) && !self.has_import {
            let mut imports = ImportSection::new();
            self.add_import(&mut imports);
            module.section(&imports);
        } else if before == Some(SectionId::Export) && !self.has_global {
            let mut globals = GlobalSection::new();
            self.add_global(&mut globals);
            module.section(&globals);
        }
        Ok(())
    }

    fn parse_export(&mut self, exports: &mut ExportSection, export: wasmparser::Export) -> Result<(), Error> {
        let wanted = contract::exports().iter().any(|name| name == export.name);
        if wanted { utils::parse_export(self, exports, export) } else { Ok(()) }
    }

    fn parse_custom_section(
        &mut self,
        _: &mut Module,
        _: wasmparser::CustomSectionReader,
    ) -> Result<(), Error> {
        Ok(())
    }

    fn parse_function_body(
        &mut self,
        code: &mut CodeSection,
        body: wasmparser::FunctionBody,
    ) -> Result<(), Error> {
        let frame = self.shape.frames[self.next_function] as i32;
        let (height, room) = (self.shape.globals, self.limit - frame);
        self.next_function += 1;

        let mut function = self.new_function_with_parsed_locals(&body)?;
        function.instructions().global_get(height).i32_const(room).i32_gt_s();
        function.instructions().if_(BlockType::Empty).call(STACK_EXHAUSTED).unreachable().end();
        for operator in body.get_operators_reader()? {
            let operator = operator?;
            let calls = matches!(operator, Operator::Call { .. } | Operator::CallIndirect { .. });
            if calls {
                function.instructions().global_get(height).i32_const(frame).i32_add().global_set(height);
            }
            function.instruction(&self.instruction(operator)?);
            if calls {
                function.instructions().global_get(height).i32_const(frame).i32_sub().global_set(height);
            }
        }
        code.function(&function);
        Ok(())
    }
}
