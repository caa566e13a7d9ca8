//! The System V `va_list`.

/// Where the saved integer registers end, and then the saved vector registers.
const INTEGERS_END: u32 = 48;
const FLOATS_END: u32 = 176;

#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    overflow: *const u64,
    registers: *const u8,
}

impl VaList {
    /// Where the next argument is, if there is one.
    pub fn advance(&mut self, is_float: bool) -> *const u64 {
        if is_float && self.float_offset < FLOATS_END {
            let address = self.registers.wrapping_add(self.float_offset as usize);
            self.float_offset += 16;
            return address.cast();
        }
        if !is_float && self.integer_offset < INTEGERS_END {
            let address = self.registers.wrapping_add(self.integer_offset as usize);
            self.integer_offset += 8;
            return address.cast();
        }
        let address = self.overflow;
        self.overflow = address.wrapping_add(1);
        address
    }
}
