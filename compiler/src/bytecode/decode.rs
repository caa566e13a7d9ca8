//! Bytes to instructions.

use super::opcode::*;
use super::{Case, Instruction, Located, PoolRef, Relation, Switch, malformed};
use crate::facts::Kind;
use crate::ir::{Binary, Comparison, Ty, Unary};
use crate::job::Refusal;

pub fn decode(code: &[u8]) -> Result<Vec<Located>, Refusal> {
    let mut reader = Reader { code, at: 0, bci: 0 };
    let mut instructions = Vec::with_capacity(code.len() / 2 + 1);
    while reader.at < code.len() {
        reader.bci = reader.at as u32;
        let instruction = reader.instruction()?;
        instructions.push(Located { bci: reader.bci, instruction });
    }
    match instructions.last() {
        Some(last) if !last.instruction.falls_through() => Ok(instructions),
        _ => Err(malformed("execution can run off the end of the code")),
    }
}

// These are in the order in which runs of opcodes go through them.
const TYPES: [Ty; 6] = [Ty::Int, Ty::Long, Ty::Float, Ty::Double, Ty::Ref, Ty::Void];
const RELATIONS: [Relation; 6] = [Relation::Eq, Relation::Ne, Relation::Lt, Relation::Ge, Relation::Gt, Relation::Le];
const ELEMENTS: [Kind; 8] =
    [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Object, Kind::Byte, Kind::Char, Kind::Short];
/// Each for the first four types.
const ARITHMETIC: [Binary; 5] = [Binary::Add, Binary::Sub, Binary::Mul, Binary::Div, Binary::Rem];
/// Each for the first two types.
const BITWISE: [Binary; 6] = [Binary::Shl, Binary::Shr, Binary::UnsignedShr, Binary::And, Binary::Or, Binary::Xor];
/// The operand of `newarray`, from [`FIRST_ARRAY_TYPE`] on.
const ARRAY_TYPES: [Kind; 8] =
    [Kind::Boolean, Kind::Char, Kind::Float, Kind::Double, Kind::Byte, Kind::Short, Kind::Int, Kind::Long];
const FIRST_ARRAY_TYPE: usize = 4;
/// The first so many locals have a load and a store of their own, for each type.
const SHORT_LOCALS: usize = 4;

/// Each of the four types of number converts to the three others in turn.
fn conversion(index: usize) -> Instruction {
    let from = index / 3;
    let other = index % 3;
    let to = if other < from { other } else { other + 1 };
    Instruction::Unary { operation: Unary::Convert, from: TYPES[from], to: TYPES[to] }
}

fn unary(operation: Unary, ty: Ty) -> Instruction {
    Instruction::Unary { operation, from: ty, to: ty }
}

struct Reader<'a> {
    code: &'a [u8],
    at: usize,
    /// Of the instruction that is being read.
    bci: u32,
}

impl Reader<'_> {
    fn unsigned(&mut self, bytes: usize) -> Result<u32, Refusal> {
        let Some(operand) = self.code.get(self.at..self.at + bytes) else {
            return Err(malformed("an operand is cut off"));
        };
        self.at += bytes;
        Ok(operand.iter().fold(0, |value, &byte| value << 8 | u32::from(byte)))
    }

    fn signed(&mut self, bytes: usize) -> Result<i32, Refusal> {
        let unused = 32 - 8 * bytes;
        Ok((self.unsigned(bytes)? as i32) << unused >> unused)
    }

    fn local(&mut self, bytes: usize) -> Result<u16, Refusal> {
        Ok(self.unsigned(bytes)? as u16)
    }

    fn target(&mut self, bytes: usize) -> Result<u32, Refusal> {
        let offset = self.signed(bytes)?;
        Ok(self.bci.wrapping_add_signed(offset))
    }

    fn pool_ref(&mut self, opcode: u8, bytes: usize) -> Result<PoolRef, Refusal> {
        Ok(PoolRef { opcode, operand: self.unsigned(bytes)? })
    }

    fn branch(&mut self, ty: Ty, relation: usize, with_zero: bool) -> Result<Instruction, Refusal> {
        Ok(Instruction::If { ty, relation: RELATIONS[relation], with_zero, target: self.target(2)? })
    }

    fn switch(&mut self, opcode: u8) -> Result<Instruction, Refusal> {
        self.at = self.at.next_multiple_of(4);
        let default = self.target(4)?;
        let mut cases = Vec::new();
        if opcode == TABLESWITCH {
            let low = self.signed(4)?;
            let high = self.signed(4)?;
            for key in low..=high {
                cases.push(Case { key, target: self.target(4)? });
            }
        } else {
            let count = self.signed(4)?;
            for _ in 0..count {
                let key = self.signed(4)?;
                cases.push(Case { key, target: self.target(4)? });
            }
        }
        if !cases.is_sorted_by(|a, b| a.key < b.key) {
            return Err(malformed("the keys of a switch are out of order"));
        }
        Ok(Instruction::Switch(Box::new(Switch { default, cases })))
    }

    fn array_type(&mut self) -> Result<Kind, Refusal> {
        let index = (self.unsigned(1)? as usize).wrapping_sub(FIRST_ARRAY_TYPE);
        ARRAY_TYPES.get(index).copied().ok_or_else(|| malformed("newarray of no type"))
    }

    fn instruction(&mut self) -> Result<Instruction, Refusal> {
        use Instruction as I;
        let mut code = self.unsigned(1)? as u8;
        // In bytes, of a local's index and of an increment.
        let mut width = 1;
        if code == WIDE {
            code = self.unsigned(1)? as u8;
            width = 2;
        }
        let after = |first: u8| usize::from(code - first);
        let short_type = |first: u8| TYPES[after(first) / SHORT_LOCALS];
        let short_local = |first: u8| (after(first) % SHORT_LOCALS) as u16;
        Ok(match code {
            NOP => I::Nop,
            ACONST_NULL => I::Constant(Ty::Ref, 0),
            ICONST_M1..=ICONST_5 => I::Constant(Ty::Int, i64::from(code) - i64::from(ICONST_0)),
            LCONST_0..=LCONST_1 => I::Constant(Ty::Long, (code - LCONST_0).into()),
            FCONST_0..=FCONST_2 => I::Constant(Ty::Float, f32::from(code - FCONST_0).to_bits().into()),
            DCONST_0..=DCONST_1 => I::Constant(Ty::Double, f64::from(code - DCONST_0).to_bits() as i64),
            BIPUSH => I::Constant(Ty::Int, self.signed(1)?.into()),
            SIPUSH => I::Constant(Ty::Int, self.signed(2)?.into()),
            // All three share their links.
            LDC => I::LoadConstant { pool_ref: self.pool_ref(LDC, 1)?, is_wide: false },
            LDC_W => I::LoadConstant { pool_ref: self.pool_ref(LDC, 2)?, is_wide: false },
            LDC2_W => I::LoadConstant { pool_ref: self.pool_ref(LDC, 2)?, is_wide: true },

            ILOAD..=ALOAD => I::Load(TYPES[after(ILOAD)], self.local(width)?),
            ILOAD_0..=ALOAD_3 => I::Load(short_type(ILOAD_0), short_local(ILOAD_0)),
            IALOAD..=SALOAD => I::ArrayLoad(ELEMENTS[after(IALOAD)]),
            ISTORE..=ASTORE => I::Store(TYPES[after(ISTORE)], self.local(width)?),
            ISTORE_0..=ASTORE_3 => I::Store(short_type(ISTORE_0), short_local(ISTORE_0)),
            IASTORE..=SASTORE => I::ArrayStore(ELEMENTS[after(IASTORE)]),
            IINC => I::Increment(self.local(width)?, self.signed(width)? as i16),

            POP => I::Pop(1),
            POP2 => I::Pop(2),
            DUP..=DUP_X2 => I::Duplicate { slots: 1, under: code - DUP },
            DUP2..=DUP2_X2 => I::Duplicate { slots: 2, under: code - DUP2 },
            SWAP => I::Swap,

            IADD..=DREM => I::Binary(TYPES[after(IADD) % 4], ARITHMETIC[after(IADD) / 4]),
            INEG..=DNEG => unary(Unary::Negate, TYPES[after(INEG)]),
            ISHL..=LXOR => I::Binary(TYPES[after(ISHL) % 2], BITWISE[after(ISHL) / 2]),
            I2L..=D2F => conversion(after(I2L)),
            I2B => unary(Unary::ToByte, Ty::Int),
            I2C => unary(Unary::ToChar, Ty::Int),
            I2S => unary(Unary::ToShort, Ty::Int),
            LCMP => I::Compare(Ty::Long, Comparison::Signed),
            FCMPL => I::Compare(Ty::Float, Comparison::UnorderedIsLess),
            FCMPG => I::Compare(Ty::Float, Comparison::UnorderedIsGreater),
            DCMPL => I::Compare(Ty::Double, Comparison::UnorderedIsLess),
            DCMPG => I::Compare(Ty::Double, Comparison::UnorderedIsGreater),

            IFEQ..=IFLE => self.branch(Ty::Int, after(IFEQ), true)?,
            IF_ICMPEQ..=IF_ICMPLE => self.branch(Ty::Int, after(IF_ICMPEQ), false)?,
            IF_ACMPEQ..=IF_ACMPNE => self.branch(Ty::Ref, after(IF_ACMPEQ), false)?,
            IFNULL..=IFNONNULL => self.branch(Ty::Ref, after(IFNULL), true)?,
            GOTO => I::Goto(self.target(2)?),
            GOTO_W => I::Goto(self.target(4)?),
            JSR => I::Subroutine(self.target(2)?),
            JSR_W => I::Subroutine(self.target(4)?),
            RET => I::SubroutineReturn(self.local(width)?),
            TABLESWITCH | LOOKUPSWITCH => self.switch(code)?,
            IRETURN..=RETURN => I::Return(TYPES[after(IRETURN)]),
            ATHROW => I::Throw,

            GETSTATIC..=PUTFIELD => I::Field(self.pool_ref(code, 2)?),
            INVOKEVIRTUAL..=INVOKESTATIC => I::Invoke(self.pool_ref(code, 2)?),
            INVOKEINTERFACE => {
                let pool_ref = self.pool_ref(code, 2)?;
                // The count of arguments, which the descriptor has too, and a zero.
                self.unsigned(2)?;
                I::Invoke(pool_ref)
            }
            INVOKEDYNAMIC => I::Invoke(self.pool_ref(code, 4)?),

            NEW => I::New(self.pool_ref(code, 2)?),
            NEWARRAY => I::NewPrimitiveArray(self.array_type()?),
            ANEWARRAY => I::NewObjectArray(self.pool_ref(code, 2)?),
            MULTIANEWARRAY => I::NewMultiArray(self.pool_ref(code, 2)?, self.unsigned(1)? as u8),
            ARRAYLENGTH => I::ArrayLength,
            // These two share their links.
            CHECKCAST => I::CheckCast(self.pool_ref(INSTANCEOF, 2)?),
            INSTANCEOF => I::InstanceOf(self.pool_ref(INSTANCEOF, 2)?),
            MONITORENTER => I::MonitorEnter,
            MONITOREXIT => I::MonitorExit,
            _ => return Err(malformed(format!("unknown opcode {code} at {}", self.bci))),
        })
    }
}
