//! Moves, and the instructions on general registers.

use super::encoding::*;
use super::*;
use crate::backend::regalloc::Register;
use crate::isa::x86::registers::*;

/// The numbers of this enum and the next three are parts of their opcodes.
#[derive(Clone, Copy, PartialEq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shift {
    Rotate = 0,
    Left = 4,
    Right = 5,
    SignedRight = 7,
}

/// These name one operand. The last three have their other one, and their results, in rax and rdx.
#[derive(Clone, Copy)]
pub enum Single {
    Not = 2,
    Negate = 3,
    Multiply = 4,
    SignedMultiply = 5,
    SignedDivide = 7,
}

#[derive(Clone, Copy)]
pub enum BitCount {
    Ones = 0xb8,
    /// A processor without BMI1 takes it for `bsf`, which differs only for zero.
    TrailingZeros = 0xbc,
    LeadingZeros = 0xbd,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extension {
    Zero,
    Sign,
}

/// The ways to load a constant.
#[derive(Clone, Copy, PartialEq)]
pub enum ImmediateForm {
    /// These two have four bytes.
    Unsigned,
    Signed,
    Full,
}

impl ImmediateForm {
    pub fn shortest(immediate: i64) -> Self {
        if u32::try_from(immediate).is_ok() {
            Self::Unsigned
        } else if i32::try_from(immediate).is_ok() {
            Self::Signed
        } else {
            Self::Full
        }
    }

    fn bytes(self) -> usize {
        if self == Self::Full { 8 } else { 4 }
    }
}

/// `code` starts at the load of a constant.
pub fn replace_immediate(code: &mut [u8], immediate: i64) {
    let (form, start) = match code {
        [0xb8..=0xbf, ..] => (ImmediateForm::Unsigned, 1),
        [0x41, 0xb8..=0xbf, ..] => (ImmediateForm::Unsigned, 2),
        [0x48 | 0x49, 0xc7, ..] => (ImmediateForm::Signed, 3),
        [0x48 | 0x49, 0xb8..=0xbf, ..] => (ImmediateForm::Full, 2),
        _ => panic!("no constant is loaded there"),
    };
    assert!(form == ImmediateForm::Full || form == ImmediateForm::shortest(immediate), "{immediate:x} does not fit");
    code[start..][..form.bytes()].copy_from_slice(&immediate.to_le_bytes()[..form.bytes()]);
}

/// Moves. None of these changes the flags.
impl Assembler<'_> {
    /// Moves four or eight bytes into a register of either class.
    pub fn load(&mut self, size: Size, to: Register, from: impl Into<Operand>) {
        match from.into() {
            from if to.is_vector() => self.load_float(size, to, from),
            Operand::Register(from) if from.is_vector() => self.move_from_vector(size, to, from),
            from => self.encode(size, &[0x8b], to.0, from),
        }
    }

    /// A load, unless the value is already there.
    pub fn mov(&mut self, size: Size, to: Register, from: impl Into<Operand>) {
        let from = from.into();
        if from != to.into() {
            self.load(size, to, from);
        }
    }

    pub fn store(&mut self, size: Size, to: Memory, from: Register) {
        if from.is_vector() {
            self.store_float(size, to, from);
        } else {
            self.encode_sized(size, 0x88, from.0, to);
        }
    }

    pub fn store_immediate(&mut self, size: Size, to: Memory, immediate: i32) {
        self.encode_sized(size, 0xc6, 0, to);
        self.put_immediate(size, immediate);
    }

    /// Loads a byte or word as an int.
    pub fn extend(&mut self, size: Size, extension: Extension, to: Register, from: impl Into<Operand>) {
        let byte_opcode = if extension == Extension::Sign { 0xbe } else { 0xb6 };
        if size == Byte {
            self.encode(Byte, &[ESCAPE, byte_opcode], to.0, from);
        } else {
            self.encode(Dword, &[ESCAPE, byte_opcode + 1], to.0, from);
        }
    }

    /// Loads an int as a long.
    pub fn widen(&mut self, to: Register, from: impl Into<Operand>) {
        self.encode(Qword, &[0x63], to.0, from);
    }

    pub fn load_immediate(&mut self, to: Register, immediate: i64) {
        self.load_immediate_as(ImmediateForm::shortest(immediate), to, immediate);
    }

    /// With all eight bytes, which can be patched.
    pub fn load_full_immediate(&mut self, to: Register, immediate: u64) {
        self.load_immediate_as(ImmediateForm::Full, to, immediate as i64);
    }

    pub fn load_immediate_as(&mut self, form: ImmediateForm, to: Register, immediate: i64) {
        match form {
            ImmediateForm::Unsigned => self.encode_in_opcode(Dword, &[], 0xb8, to),
            ImmediateForm::Signed => self.encode(Qword, &[0xc7], 0, to),
            ImmediateForm::Full => self.encode_in_opcode(Qword, &[], 0xb8, to),
        }
        self.put(&immediate.to_le_bytes()[..form.bytes()]);
    }

    pub fn lea(&mut self, size: Size, to: Register, address: impl Into<Operand>) {
        self.encode(size, &[0x8d], to.0, address);
    }

    /// Makes the register's int 1 if the condition holds, and else 0.
    pub fn set_int_if(&mut self, condition: ConditionCode, to: Register) {
        self.set_byte_if(condition, to);
        self.extend(Byte, Extension::Zero, to, to);
    }

    pub fn set_byte_if(&mut self, condition: ConditionCode, to: Register) {
        self.encode(Byte, &[ESCAPE, 0x90 | condition.0], 0, to);
    }

    pub fn move_if(&mut self, condition: ConditionCode, size: Size, to: Register, from: impl Into<Operand>) {
        self.encode(size, &[ESCAPE, 0x40 | condition.0], to.0, from);
    }

    pub fn push(&mut self, register: Register) {
        self.encode_in_opcode(Dword, &[], 0x50, register);
    }

    pub fn pop(&mut self, register: Register) {
        self.encode_in_opcode(Dword, &[], 0x58, register);
    }

    /// `rep stosb`: fills rcx bytes from rdi on with al.
    pub fn fill_bytes(&mut self) {
        self.put(&[REPEAT_PREFIX, 0xaa]);
    }

    /// `prefetcht0`.
    pub fn prefetch(&mut self, memory: Memory) {
        self.encode(Dword, &[ESCAPE, 0x18], 1, memory);
    }

    /// `rdtsc`, into edx and eax.
    pub fn read_time_stamp(&mut self) {
        self.put(&[ESCAPE, 0x31]);
    }
}

/// Arithmetic.
impl Assembler<'_> {
    pub fn clear(&mut self, register: Register) {
        self.alu(Alu::Xor, Dword, register, register);
    }

    pub fn alu(&mut self, operation: Alu, size: Size, to: Register, from: impl Into<Operand>) {
        self.encode_sized(size, (operation as u8) << 3 | 2, to.0, from);
    }

    /// In the shortest form.
    pub fn alu_immediate(&mut self, operation: Alu, size: Size, to: impl Into<Operand>, immediate: i32) {
        if size != Byte && i8::try_from(immediate).is_ok() {
            self.encode(size, &[0x83], operation as u8, to);
            self.put_immediate(Byte, immediate);
        } else {
            self.alu_full_immediate(operation, size, to, immediate);
        }
    }

    /// With all of the immediate's bytes, which can be patched.
    pub fn alu_full_immediate(&mut self, operation: Alu, size: Size, to: impl Into<Operand>, immediate: i32) {
        self.encode_sized(size, 0x80, operation as u8, to);
        self.put_immediate(size, immediate);
    }

    pub fn test(&mut self, size: Size, a: Register, b: impl Into<Operand>) {
        self.encode_sized(size, 0x84, a.0, b);
    }

    pub fn test_immediate(&mut self, size: Size, a: impl Into<Operand>, mask: i32) {
        self.encode_sized(size, 0xf6, 0, a);
        self.put_immediate(size, mask);
    }

    /// Writes nothing for a count of zero.
    pub fn shift(&mut self, shift: Shift, size: Size, register: Register, count: u32) {
        if count != 0 {
            self.encode(size, &[0xc1], shift as u8, register);
            self.put(&[count as u8]);
        }
    }

    pub fn shift_by_cl(&mut self, shift: Shift, size: Size, register: Register) {
        self.encode(size, &[0xd3], shift as u8, register);
    }

    /// `shlx`, `shrx` or `sarx`, which take BMI2.
    pub fn shift_by_register(&mut self, shift: Shift, size: Size, to: Register, from: Register, count: Register) {
        let prefix = match shift {
            Shift::Left => Prefix::X66,
            Shift::SignedRight => Prefix::XF3,
            Shift::Right => Prefix::XF2,
            Shift::Rotate => unreachable!("BMI2 has no rotation by a register"),
        };
        let operands = VectorOperands::new(to, Some(count), from).sized(size);
        self.encode_vex(VectorInstruction::new(prefix, Map::X0F38, 0xf7), operands);
    }

    pub fn single(&mut self, operation: Single, size: Size, operand: impl Into<Operand>) {
        self.encode(size, &[0xf7], operation as u8, operand);
    }

    pub fn multiply(&mut self, size: Size, to: Register, by: impl Into<Operand>) {
        self.encode(size, &[ESCAPE, 0xaf], to.0, by);
    }

    pub fn multiply_immediate(&mut self, size: Size, to: Register, from: Register, factor: i32) {
        self.encode(size, &[0x69], to.0, from);
        self.put_immediate(size, factor);
    }

    /// `cdq` or `cqo`: fills rdx with the sign of rax.
    pub fn extend_dividend(&mut self, size: Size) {
        self.put(if size == Qword { &[0x48, 0x99] } else { &[0x99] });
    }

    pub fn count_bits(&mut self, count: BitCount, size: Size, to: Register, from: impl Into<Operand>) {
        self.put(&[REPEAT_PREFIX]);
        self.encode(size, &[ESCAPE, count as u8], to.0, from);
    }

    pub fn reverse_bytes(&mut self, size: Size, register: Register) {
        self.encode_in_opcode(size, &[ESCAPE], 0xc8, register);
    }
}

/// Synchronisation. Each of these but `pause` is a full fence.
impl Assembler<'_> {
    /// Compares with rax, and leaves the old value there.
    pub fn compare_and_exchange(&mut self, size: Size, memory: Memory, new: Register) {
        self.put(&[LOCK_PREFIX]);
        self.encode(size, &[ESCAPE, 0xb1], new.0, memory);
    }

    pub fn exchange(&mut self, size: Size, memory: Memory, register: Register) {
        self.encode(size, &[0x87], register.0, memory);
    }

    pub fn exchange_and_add(&mut self, size: Size, memory: Memory, register: Register) {
        self.put(&[LOCK_PREFIX]);
        self.encode(size, &[ESCAPE, 0xc1], register.0, memory);
    }

    /// Cheaper than `mfence`. The word below the stack is not in use.
    pub fn full_fence(&mut self) {
        self.put(&[LOCK_PREFIX]);
        self.alu_immediate(Alu::Add, Dword, at(RSP, -64), 0);
    }

    pub fn pause(&mut self) {
        self.put(&[REPEAT_PREFIX, 0x90]);
    }
}
