//! From the intermediate form to machine code for this processor, through Cranelift.

use std::sync::LazyLock;

use cranelift_codegen::Context;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::immediates::Ieee64;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, MemFlagsData, Signature};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};

use crate::ir::{Binary, Block, Ending, Function, Instruction, Kind, Operation, Relation, Test, Unary, Value, Width};
use crate::prune::Needed;

static TARGET: LazyLock<Result<OwnedTargetIsa, String>> = LazyLock::new(|| {
    let mut flags = settings::builder();
    let options = [
        // The form comes with its constants folded and its repeats shared, so Cranelift's own passes would find little.
        ("opt_level", "none"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("unwind_info", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        // They let profilers walk through compiled code.
        ("preserve_frame_pointers", "true"),
    ];
    options.into_iter().try_for_each(|(name, value)| flags.set(name, value)).map_err(|error| error.to_string())?;
    cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
});

/// The function's machine code, which starts with its entry and can be put at any address that is a multiple of 64.
pub fn compile(function: &Function) -> Result<Vec<u8>, String> {
    let target = TARGET.as_ref()?;
    let mut context = Context::new();
    lower(function, &mut context.func, target.default_call_conv());
    let code = context.compile(&**target, &mut Default::default()).map_err(|error| format!("{:?}", error.inner))?;
    match code.buffer.relocs() {
        [] => Ok(code.code_buffer().to_vec()),
        _ => Err("the code needs a library that this processor's instructions cannot stand in for".to_owned()),
    }
}

fn type_of(kind: Kind) -> clif::Type {
    if kind == Kind::Real { F64 } else { I64 }
}

fn signature(convention: CallConv, parameters: impl Iterator<Item = Kind>, result: Option<Kind>) -> Signature {
    let described = |kind| AbiParam::new(type_of(kind));
    let (params, returns) = (parameters.map(described).collect(), result.into_iter().map(described).collect());
    Signature { params, returns, call_conv: convention }
}

struct Lowering<'a> {
    source: &'a Function,
    needed: &'a Needed,
    out: FuncCursor<'a>,
    values: Vec<Option<clif::Value>>,
    blocks: Vec<clif::Block>,
    scratch: clif::StackSlot,
    is_cold: bool,
}

fn lower(source: &Function, out: &mut clif::Function, convention: CallConv) {
    out.signature = signature(convention, source.blocks[0].parameters.iter().map(|_| Kind::Word), Some(Kind::Word));
    let scratch = clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, 8 * source.scratch_words as u32, 3);
    let scratch = out.create_sized_stack_slot(scratch);
    let blocks = source.blocks.iter().map(|_| out.dfg.make_block()).collect();
    let (needed, values) = (&source.needed(), vec![None; source.kinds.len()]);
    let mut lowering = Lowering { source, needed, out: FuncCursor::new(out), values, blocks, scratch, is_cold: false };
    needed.blocks.iter().for_each(|&block| lowering.block(block));
}

impl Lowering<'_> {
    fn define(&mut self, value: Value, lowered: clif::Value) {
        if let Value::Computed(index) = value {
            self.values[index as usize] = Some(lowered);
        }
    }

    fn value(&mut self, value: Value) -> clif::Value {
        match value {
            Value::Word(word) => self.out.ins().iconst(I64, word),
            Value::Real(bits) => self.out.ins().f64const(Ieee64::with_bits(bits)),
            Value::Computed(index) => self.values[index as usize].expect("a value is defined before it is used"),
        }
    }

    fn start(&mut self, block: clif::Block) {
        self.out.func.layout.append_block(block);
        if self.is_cold {
            self.out.func.layout.set_cold(block);
        }
        self.out.goto_bottom(block);
    }

    fn block(&mut self, block: Block) {
        let (source, needed) = (self.source, self.needed);
        let (body, lowered) = (&source.blocks[block.0 as usize], self.blocks[block.0 as usize]);
        self.is_cold = body.is_cold;
        self.start(lowered);
        for &parameter in body.parameters.iter().filter(|&&parameter| needed.has(parameter)) {
            let value = self.out.func.dfg.append_block_param(lowered, type_of(source.kind(parameter)));
            self.define(parameter, value);
        }
        body.instructions.iter().for_each(|instruction| self.instruction(instruction));
        match body.ending.as_ref().expect("a block that is reached has an ending") {
            Ending::Jump(target, arguments) => {
                let pairs = source.blocks[target.0 as usize].parameters.iter().zip(arguments);
                let passed = pairs.filter(|(parameter, _)| needed.has(**parameter));
                let arguments: Vec<clif::BlockArg> = passed.map(|(_, &argument)| self.value(argument).into()).collect();
                self.out.ins().jump(self.blocks[target.0 as usize], &arguments);
            }
            Ending::Return(value) => {
                let value = self.value(*value);
                self.out.ins().return_(&[value]);
            }
        }
    }

    fn leave_if(&mut self, (condition, is_negated): (clif::Value, bool), block: Block) {
        let (block, onwards) = (self.blocks[block.0 as usize], self.out.func.dfg.make_block());
        let (if_set, if_clear) = if is_negated { (onwards, block) } else { (block, onwards) };
        self.out.ins().brif(condition, if_set, &[], if_clear, &[]);
        self.start(onwards);
    }

    fn instruction(&mut self, instruction: &Instruction) {
        match *instruction {
            Instruction::Compute(result, operation) if self.needed.has(result) => {
                let lowered = self.operation(operation);
                self.define(result, lowered);
            }
            Instruction::Compute(..) => {}
            Instruction::Checked(result, operator, operands, overflow) => {
                let [left, right] = operands.map(|operand| self.value(operand));
                let (lowered, has_overflowed) = match operator {
                    Binary::Add => self.out.ins().sadd_overflow(left, right),
                    Binary::Subtract => self.out.ins().ssub_overflow(left, right),
                    _ => self.out.ins().smul_overflow(left, right),
                };
                self.define(result, lowered);
                self.leave_if((has_overflowed, false), overflow);
            }
            Instruction::Store(width, base, offset, value) => {
                let (base, value, flags) = (self.value(base), self.value(value), MemFlagsData::trusted());
                match width {
                    Width::U8 => self.out.ins().istore8(flags, value, base, offset),
                    Width::U32 | Width::I32 => self.out.ins().istore32(flags, value, base, offset),
                    Width::Word | Width::Real => self.out.ins().store(flags, value, base, offset),
                };
            }
            Instruction::Call(result, ref operands) => {
                let (source, convention) = (self.source, self.out.func.signature.call_conv);
                let kinds = operands[1..].iter().map(|&operand| source.kind(operand));
                let signature =
                    self.out.func.import_signature(signature(convention, kinds, result.map(|it| source.kind(it))));
                let operands: Vec<_> = operands.iter().map(|&operand| self.value(operand)).collect();
                let call = self.out.ins().call_indirect(signature, operands[0], &operands[1..]);
                result.inspect(|&result| self.define(result, self.out.func.dfg.first_result(call)));
            }
            Instruction::Leave(test, block) => {
                let condition = self.test(test);
                self.leave_if(condition, block);
            }
        }
    }

    /// A value that is not zero if the test holds, or if the flag is set, if it fails.
    fn test(&mut self, test: Test) -> (clif::Value, bool) {
        let (left, right) = (self.value(test.left), self.value(test.right));
        let integer = |code: IntCC| if test.is_negated { code.complement() } else { code };
        let out = self.out.ins();
        match test.relation {
            Relation::Equal => (out.icmp(integer(IntCC::Equal), left, right), false),
            Relation::Less => (out.icmp(integer(IntCC::SignedLessThan), left, right), false),
            Relation::Below => (out.icmp(integer(IntCC::UnsignedLessThan), left, right), false),
            Relation::Disjoint => (out.band(left, right), !test.is_negated),
            Relation::EqualReal => (out.fcmp(FloatCC::Equal, left, right), test.is_negated),
            Relation::LessReal => (out.fcmp(FloatCC::LessThan, left, right), test.is_negated),
            Relation::AtMostReal => (out.fcmp(FloatCC::LessThanOrEqual, left, right), test.is_negated),
        }
    }

    fn operation(&mut self, operation: Operation) -> clif::Value {
        match operation {
            Operation::Unary(operator, operand) => {
                let (operand, out) = (self.value(operand), self.out.ins());
                match operator {
                    Unary::ToReal => out.fcvt_from_sint(F64, operand),
                    Unary::Truncate => out.fcvt_to_sint_sat(I64, operand),
                    Unary::ToBits => out.bitcast(I64, MemFlagsData::new(), operand),
                    Unary::FromBits => out.bitcast(F64, MemFlagsData::new(), operand),
                    Unary::NegateReal => out.fneg(operand),
                    Unary::AbsoluteReal => out.fabs(operand),
                    Unary::SquareRoot => out.sqrt(operand),
                }
            }
            Operation::Binary(operator, left, right) => {
                let (left, right, out) = (self.value(left), self.value(right), self.out.ins());
                match operator {
                    Binary::Add => out.iadd(left, right),
                    Binary::Subtract => out.isub(left, right),
                    Binary::Multiply => out.imul(left, right),
                    Binary::Divide => out.sdiv(left, right),
                    Binary::And => out.band(left, right),
                    Binary::Or => out.bor(left, right),
                    Binary::Xor => out.bxor(left, right),
                    Binary::ShiftLeft => out.ishl(left, right),
                    Binary::ShiftRight => out.sshr(left, right),
                    Binary::RotateLeft => out.rotl(left, right),
                    Binary::AddReal => out.fadd(left, right),
                    Binary::SubtractReal => out.fsub(left, right),
                    Binary::MultiplyReal => out.fmul(left, right),
                    Binary::DivideReal => out.fdiv(left, right),
                }
            }
            Operation::Select(test, first, second) => {
                let (first, second, (condition, is_negated)) = (self.value(first), self.value(second), self.test(test));
                let (if_set, if_clear) = if is_negated { (second, first) } else { (first, second) };
                self.out.ins().select(condition, if_set, if_clear)
            }
            Operation::Load(width, base, offset) => {
                let (base, flags, out) = (self.value(base), MemFlagsData::trusted(), self.out.ins());
                match width {
                    Width::U8 => out.uload8(I64, flags, base, offset),
                    Width::U32 => out.uload32(flags, base, offset),
                    Width::I32 => out.sload32(flags, base, offset),
                    Width::Word => out.load(I64, flags, base, offset),
                    Width::Real => out.load(F64, flags, base, offset),
                }
            }
            Operation::Scratch => self.out.ins().stack_addr(I64, self.scratch, 0),
        }
    }
}
