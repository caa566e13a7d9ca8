//! A class file's access flags.

#[derive(Clone, Copy, Default)]
pub struct Access(pub u16);

impl Access {
    pub const PUBLIC: u16 = 0x1;
    pub const PRIVATE: u16 = 0x2;
    pub const PROTECTED: u16 = 0x4;
    pub const STATIC: u16 = 0x8;
    pub const FINAL: u16 = 0x10;
    pub const SYNCHRONIZED: u16 = 0x20;
    pub const INTERFACE: u16 = 0x200;
    pub const ABSTRACT: u16 = 0x400;
    /// All that a field can have.
    pub const OF_FIELDS: u16 = 0x50df;

    /// Any of them.
    pub fn has(self, flags: u16) -> bool {
        self.0 & flags != 0
    }
}
