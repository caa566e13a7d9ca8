//! What went into a graph, beyond its nodes.

use crate::facts::MethodId;

#[derive(Default)]
pub struct Inlined {
    /// The root first.
    pub methods: Vec<MethodId>,
    pub has_unsafe_access: bool,
    pub has_scoped_access: bool,
    pub has_reserved_stack_access: bool,
}

impl Inlined {
    /// The code is thrown away if one of these is redefined.
    pub fn add_method(&mut self, method: MethodId) {
        if !self.methods.contains(&method) {
            self.methods.push(method);
        }
    }
}
