//! The real JVM's answers to the checks. It pins what each id stands for.

use jitserver_common::ids::{ClassId, MethodId, ObjectId};
use jitserver_proto::v1::assumption::Assumption;
use jitserver_proto::v1::{Kind, Mark, VmDescription};

use crate::access::Access;
use crate::check::{Inspector, MethodShape};
use crate::descriptor;
use crate::facts::instance_fields;
use crate::failure::{Result, require};
use crate::id_numbers::FromMessage;
use crate::ids::Ids;
use crate::vm::{Klass, Method, Object, Referents, Scope, StubAddress};

pub struct Resolver<'a, 's> {
    scope: &'s Scope,
    ids: &'a mut Ids,
    pub referents: Referents<'s>,
}

impl<'a, 's> Resolver<'a, 's> {
    pub fn new(scope: &'s Scope, ids: &'a mut Ids, stubs: &[StubAddress]) -> Self {
        Self { scope, ids, referents: Referents { stubs: stubs.to_vec(), ..Referents::default() } }
    }

    fn pin_class(&mut self, id: ClassId) -> Result<Klass<'s>> {
        if let Some(&class) = self.referents.classes.get(&id) {
            return Ok(class);
        }
        Ok(*self.referents.classes.entry(id).or_insert(self.ids.class(self.scope, id)?))
    }

    fn pin_method(&mut self, id: MethodId) -> Result<Method<'s>> {
        if let Some(&method) = self.referents.methods.get(&id) {
            return Ok(method);
        }
        Ok(*self.referents.methods.entry(id).or_insert(self.ids.method(self.scope, id)?))
    }

    fn pin_object(&mut self, id: ObjectId) -> Result<Object<'s>> {
        if let Some(&object) = self.referents.objects.get(&id) {
            return Ok(object);
        }
        Ok(*self.referents.objects.entry(id).or_insert(self.ids.object(self.scope, id)?))
    }

    fn instance_class(&mut self, id: ClassId) -> Result<Klass<'s>> {
        let class = self.pin_class(id)?;
        require!(!class.is_array(), "an assumption is about the array class {}", class.name().text());
        Ok(class)
    }
}

impl Inspector for Resolver<'_, '_> {
    fn description(&self) -> &VmDescription {
        self.scope.vm().description()
    }

    fn max_stack_offset(&self) -> u32 {
        self.scope.vm().max_stack_offset()
    }

    fn has_mark(&self, mark: Mark) -> bool {
        self.scope.vm().has_mark(mark)
    }

    fn is_near(&self, address: u64) -> Option<bool> {
        let vm = self.scope.vm();
        vm.is_routine(address).then(|| vm.code_cache().contains(&address))
    }

    fn method(&mut self, id: MethodId) -> Result<MethodShape> {
        let method = self.pin_method(id)?;
        Ok(MethodShape {
            code_size: method.code_size(),
            max_locals: method.max_locals(),
            max_stack: method.max_stack(),
            is_static: method.access().has(Access::STATIC),
        })
    }

    fn label(&self, method: MethodId) -> String {
        self.referents.methods[&method].label()
    }

    fn class_name(&self, class: ClassId) -> String {
        self.referents.classes[&class].name().text()
    }

    fn class(&mut self, id: ClassId) -> Result<()> {
        self.pin_class(id).map(drop)
    }

    fn object(&mut self, id: ObjectId) -> Result<()> {
        self.pin_object(id).map(drop)
    }

    fn assumption(&mut self, assumption: Assumption) -> Result<()> {
        match assumption {
            Assumption::LeafType(class) | Assumption::NoFinalizableSubclass(class) => {
                self.instance_class(ClassId::required(class)?)?;
            }
            Assumption::ConcreteSubtype(pair) => {
                let context = self.instance_class(ClassId::required(pair.context)?)?;
                let subtype = self.instance_class(ClassId::required(pair.subtype)?)?;
                require!(subtype.is_subtype_of(context), "a concrete subtype is not below its context");
            }
            Assumption::ConcreteMethod(key) => {
                let context = self.instance_class(ClassId::required(key.class)?)?;
                let holder = self.pin_method(MethodId::required(key.method)?)?.holder();
                let related = holder.is_subtype_of(context) || context.is_subtype_of(holder);
                require!(related, "a concrete method has nothing to do with its context");
            }
            Assumption::CallSiteTarget(pair) => {
                self.pin_object(ObjectId::required(pair.target)?)?;
                let mut ancestry = self.pin_object(ObjectId::required(pair.call_site)?)?.class()?.ancestry();
                require!(ancestry.any(|class| class.is_named("java/lang/invoke/CallSite")), "a call site is none");
            }
        }
        Ok(())
    }

    fn contents(&mut self, class: ClassId, length: usize) -> Result<Vec<Kind>> {
        let class = self.pin_class(class)?;
        if class.is_array() {
            return Ok(vec![class.element_kind(); length]);
        }
        require!(!class.access().has(Access::ABSTRACT), "a virtual {} is abstract", class.name().text());
        Ok(instance_fields(self.ids, self.scope, class)
            .iter()
            .map(|field| descriptor::kind(&field.descriptor))
            .collect())
    }
}
