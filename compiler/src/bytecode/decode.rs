//! Bytes to instructions. Bytecodes that differ only in a type or an operand become one instruction.

use super::malformed;
use crate::facts::Kind;
use crate::ir::{Binary, Comparison, Ty, Unary};
use crate::job::Refusal;

/// The opcodes that name a [`crate::facts::LinkKey`].
pub mod opcode {
    pub const LDC: u8 = 18;
    pub const PUTSTATIC: u8 = 179;
    pub const PUTFIELD: u8 = 181;
    pub const INVOKESPECIAL: u8 = 183;
    pub const INVOKESTATIC: u8 = 184;
    pub const INVOKEINTERFACE: u8 = 185;
    pub const INVOKEDYNAMIC: u8 = 186;
    pub const INSTANCEOF: u8 = 193;
}

/// An operand that the constant pool resolves.
#[derive(Clone, Copy, Debug)]
pub struct PoolRef {
    pub opcode: u8,
    pub operand: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

#[derive(Clone, Debug)]
pub struct Switch {
    pub default: u32,
    /// Each key with its target, by rising key.
    pub cases: Vec<(i32, u32)>,
}

#[derive(Clone, Debug)]
pub enum Instruction {
    Nop,
    /// The bits of a number, or null.
    Constant(Ty, i64),
    LoadConstant {
        pool_ref: PoolRef,
        is_wide: bool,
    },
    Load(Ty, u16),
    Store(Ty, u16),
    Increment(u16, i16),
    ArrayLoad(Kind),
    ArrayStore(Kind),
    Pop(u8),
    /// Copies the top `slots` slots to below `under` further ones.
    Duplicate {
        slots: u8,
        under: u8,
    },
    Swap,
    Binary(Ty, Binary),
    Unary {
        operation: Unary,
        from: Ty,
        to: Ty,
    },
    Compare(Ty, Comparison),
    If {
        ty: Ty,
        relation: Relation,
        with_zero: bool,
        target: u32,
    },
    Goto(u32),
    /// `jsr` and `ret`. A return address is the bci as an int.
    Subroutine(u32),
    SubroutineReturn(u16),
    Switch(Box<Switch>),
    Return(Ty),
    Field(PoolRef),
    Invoke(PoolRef),
    New(PoolRef),
    NewPrimitiveArray(Kind),
    NewObjectArray(PoolRef),
    NewMultiArray(PoolRef, u8),
    ArrayLength,
    Throw,
    CheckCast(PoolRef),
    InstanceOf(PoolRef),
    MonitorEnter,
    MonitorExit,
}

#[derive(Clone, Debug)]
pub struct Located {
    pub bci: u32,
    pub instruction: Instruction,
}

impl Instruction {
    pub fn pool_ref(&self) -> Option<PoolRef> {
        use Instruction::*;
        match *self {
            LoadConstant { pool_ref, .. }
            | Field(pool_ref)
            | Invoke(pool_ref)
            | New(pool_ref)
            | NewObjectArray(pool_ref)
            | NewMultiArray(pool_ref, _)
            | CheckCast(pool_ref)
            | InstanceOf(pool_ref) => Some(pool_ref),
            _ => None,
        }
    }

    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Goto(_) | Self::Switch(_) | Self::Return(_) | Self::Throw) && !self.is_jsr_or_ret()
    }

    pub fn is_jsr_or_ret(&self) -> bool {
        matches!(self, Self::Subroutine(_) | Self::SubroutineReturn(_))
    }

    /// In compiled code. A `monitorexit` that fails is left to the interpreter, so its handler may hold other monitors.
    pub fn can_throw(&self) -> bool {
        use Instruction::*;
        match self {
            ArrayLoad(_) | ArrayStore(_) | NewPrimitiveArray(_) | ArrayLength | Throw | MonitorEnter => true,
            Binary(Ty::Int | Ty::Long, operation) => matches!(operation, self::Binary::Div | self::Binary::Rem),
            other => other.pool_ref().is_some(),
        }
    }

    pub fn targets(&self) -> impl Iterator<Item = u32> {
        let (first, cases) = match self {
            Self::If { target, .. } | Self::Goto(target) | Self::Subroutine(target) => (Some(*target), &[][..]),
            Self::Switch(switch) => (Some(switch.default), &switch.cases[..]),
            _ => (None, &[][..]),
        };
        first.into_iter().chain(cases.iter().map(|case| case.1))
    }
}

pub fn decode(code: &[u8]) -> Result<Vec<Located>, Refusal> {
    let mut reader = Reader { code, at: 0 };
    let mut instructions = Vec::with_capacity(code.len() / 2 + 1);
    while reader.at < code.len() {
        let bci = reader.at as u32;
        instructions.push(Located { bci, instruction: reader.instruction(bci)? });
    }
    match instructions.last() {
        Some(last) if !last.instruction.falls_through() => Ok(instructions),
        _ => Err(malformed("execution can run off the end of the code")),
    }
}

const TYPES: [Ty; 6] = [Ty::Int, Ty::Long, Ty::Float, Ty::Double, Ty::Ref, Ty::Void];
const RELATIONS: [Relation; 6] = [Relation::Eq, Relation::Ne, Relation::Lt, Relation::Ge, Relation::Gt, Relation::Le];
const ELEMENTS: [Kind; 8] =
    [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Object, Kind::Byte, Kind::Char, Kind::Short];

struct Reader<'a> {
    code: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn unsigned(&mut self, bytes: usize) -> Result<u32, Refusal> {
        let operand = self.code.get(self.at..self.at + bytes).ok_or_else(|| malformed("an operand is cut off"))?;
        self.at += bytes;
        Ok(operand.iter().fold(0, |value, &byte| value << 8 | u32::from(byte)))
    }

    fn signed(&mut self, bytes: usize) -> Result<i32, Refusal> {
        let unused = 32 - 8 * bytes;
        Ok((self.unsigned(bytes)? as i32) << unused >> unused)
    }

    fn target(&mut self, bci: u32, bytes: usize) -> Result<u32, Refusal> {
        Ok(bci.wrapping_add_signed(self.signed(bytes)?))
    }

    fn pool_ref(&mut self, opcode: u8, bytes: usize) -> Result<PoolRef, Refusal> {
        Ok(PoolRef { opcode, operand: self.unsigned(bytes)? })
    }

    fn branch(&mut self, bci: u32, ty: Ty, relation: usize, with_zero: bool) -> Result<Instruction, Refusal> {
        Ok(Instruction::If { ty, relation: RELATIONS[relation], with_zero, target: self.target(bci, 2)? })
    }

    fn switch(&mut self, bci: u32, is_table: bool) -> Result<Instruction, Refusal> {
        self.at = self.at.next_multiple_of(4);
        let default = self.target(bci, 4)?;
        let cases = if is_table {
            let keys = self.signed(4)?..=self.signed(4)?;
            keys.map(|key| Ok((key, self.target(bci, 4)?))).collect::<Result<Vec<_>, Refusal>>()?
        } else {
            (0..self.signed(4)?).map(|_| Ok((self.signed(4)?, self.target(bci, 4)?))).collect::<Result<_, Refusal>>()?
        };
        if !cases.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(malformed("the keys of a switch are out of order"));
        }
        Ok(Instruction::Switch(Box::new(Switch { default, cases })))
    }

    fn instruction(&mut self, bci: u32) -> Result<Instruction, Refusal> {
        use Instruction as I;
        let mut code = self.unsigned(1)? as u8;
        let mut width = 1;
        if code == 196 {
            (code, width) = (self.unsigned(1)? as u8, 2);
        }
        let n = usize::from(code);
        Ok(match code {
            0 => I::Nop,
            1 => I::Constant(Ty::Ref, 0),
            2..=8 => I::Constant(Ty::Int, n as i64 - 3),
            9..=10 => I::Constant(Ty::Long, n as i64 - 9),
            11..=13 => I::Constant(Ty::Float, f32::from(code - 11).to_bits().into()),
            14..=15 => I::Constant(Ty::Double, f64::from(code - 14).to_bits() as i64),
            16..=17 => I::Constant(Ty::Int, self.signed(n - 15)?.into()),
            18..=20 => I::LoadConstant {
                pool_ref: self.pool_ref(opcode::LDC, if code == 18 { 1 } else { 2 })?,
                is_wide: code == 20,
            },
            21..=25 => I::Load(TYPES[n - 21], self.unsigned(width)? as u16),
            26..=45 => I::Load(TYPES[(n - 26) / 4], (n as u16 - 26) % 4),
            46..=53 => I::ArrayLoad(ELEMENTS[n - 46]),
            54..=58 => I::Store(TYPES[n - 54], self.unsigned(width)? as u16),
            59..=78 => I::Store(TYPES[(n - 59) / 4], (n as u16 - 59) % 4),
            79..=86 => I::ArrayStore(ELEMENTS[n - 79]),
            87..=88 => I::Pop(code - 86),
            89..=94 => I::Duplicate { slots: 1 + (code - 89) / 3, under: (code - 89) % 3 },
            95 => I::Swap,
            96..=115 => {
                use Binary::*;
                I::Binary(TYPES[n % 4], [Add, Sub, Mul, Div, Rem][(n - 96) / 4])
            }
            116..=119 => I::Unary { operation: Unary::Negate, from: TYPES[n % 4], to: TYPES[n % 4] },
            120..=131 => {
                use Binary::*;
                I::Binary(TYPES[n % 2], [Shl, Shr, UnsignedShr, And, Or, Xor][(n - 120) / 2])
            }
            132 => I::Increment(self.unsigned(width)? as u16, self.signed(width)? as i16),
            133..=144 => {
                let (from, other) = ((n - 133) / 3, (n - 133) % 3);
                I::Unary { operation: Unary::Convert, from: TYPES[from], to: TYPES[other + usize::from(other >= from)] }
            }
            145..=147 => {
                let operation = [Unary::ToByte, Unary::ToChar, Unary::ToShort][n - 145];
                I::Unary { operation, from: Ty::Int, to: Ty::Int }
            }
            148 => I::Compare(Ty::Long, Comparison::Signed),
            149..=152 => {
                let comparison = [Comparison::UnorderedIsLess, Comparison::UnorderedIsGreater][(n - 149) % 2];
                I::Compare(TYPES[2 + (n - 149) / 2], comparison)
            }
            153..=158 => self.branch(bci, Ty::Int, n - 153, true)?,
            159..=164 => self.branch(bci, Ty::Int, n - 159, false)?,
            165..=166 => self.branch(bci, Ty::Ref, n - 165, false)?,
            167 => I::Goto(self.target(bci, 2)?),
            168 | 201 => I::Subroutine(self.target(bci, if code == 168 { 2 } else { 4 })?),
            169 => I::SubroutineReturn(self.unsigned(width)? as u16),
            170..=171 => self.switch(bci, code == 170)?,
            172..=177 => I::Return(TYPES[n - 172]),
            178..=181 => I::Field(self.pool_ref(code, 2)?),
            182..=184 => I::Invoke(self.pool_ref(code, 2)?),
            185 => {
                let pool_ref = self.pool_ref(code, 2)?;
                self.unsigned(2)?;
                I::Invoke(pool_ref)
            }
            186 => I::Invoke(self.pool_ref(code, 4)?),
            187 => I::New(self.pool_ref(code, 2)?),
            188 => {
                let letter = b"ZCFDBSIJ".get((self.unsigned(1)? as usize).wrapping_sub(4));
                I::NewPrimitiveArray(Kind::from_letter(*letter.ok_or_else(|| malformed("newarray of no type"))?))
            }
            189 => I::NewObjectArray(self.pool_ref(code, 2)?),
            190 => I::ArrayLength,
            191 => I::Throw,
            192 => I::CheckCast(self.pool_ref(opcode::INSTANCEOF, 2)?),
            193 => I::InstanceOf(self.pool_ref(code, 2)?),
            194 => I::MonitorEnter,
            195 => I::MonitorExit,
            197 => I::NewMultiArray(self.pool_ref(code, 2)?, self.unsigned(1)? as u8),
            198..=199 => self.branch(bci, Ty::Ref, n - 198, true)?,
            200 => I::Goto(self.target(bci, 4)?),
            _ => return Err(malformed(format!("unknown opcode {code} at {bci}"))),
        })
    }
}
