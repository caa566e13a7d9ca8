//! Facts about methods.

use std::sync::Arc;

use jitserver_common::ids::{ClassId, MethodId};
use jitserver_common::pattern::MethodPattern;
use jitserver_proto::v1::fact::Fact;
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::{Body, MethodChoice, MethodInfo, MethodKey, Profile};

use super::outline::Outline;
use super::summary::{FactSummary, MethodTraits};
use super::{Answer, FactWriter};
use crate::access::Access;
use crate::descriptor;
use crate::failure::{Result, require};
use crate::id_numbers::{FromMessage, number_or_zero};
use crate::ids::Ids;
use crate::vm::{Klass, Method, ProfiledClasses};

impl<'s> ProfiledClasses<'s> for Ids {
    fn known(&mut self, address: usize) -> Option<ClassId> {
        self.class_at(address)
    }

    fn name(&mut self, class: Klass<'s>) -> ClassId {
        self.name_class(class)
    }
}

pub fn is_skipped(method: Method, skipped: &[MethodPattern]) -> bool {
    !skipped.is_empty() && MethodPattern::any_matches(skipped, &method.full_name())
}

impl<'s> FactWriter<'_, 's> {
    pub(super) fn method_info(&mut self, id: MethodId) -> Result<Answer> {
        let method = self.ids.method(self.scope, id)?;
        let holder = self.mention_class(method.holder())?;
        let info = MethodInfo {
            id: id.get(),
            holder: holder.get(),
            name: method.name().text(),
            descriptor: method.descriptor().text(),
            access_flags: method.access().0.into(),
            code_size: method.code_size(),
            vtable_index: method.vtable_index(),
            itable_index: method.itable_index(),
            force_inline: method.is_forced_inline()?,
            dont_inline: method.is_never_inlined()? || is_skipped(method, &self.sent.skipped),
            intrinsic_candidate: method.is_intrinsic_candidate(),
            caller_sensitive: method.is_caller_sensitive(),
            reserved_stack_access: method.has_reserved_stack_access(),
            changes_current_thread: method.changes_current_thread(),
            scoped: method.is_scoped(),
            blackhole: method.is_blackhole(),
            intrinsic_disabled: method.is_disabled_intrinsic(),
        };
        let traits = MethodTraits {
            holder,
            access: method.access(),
            code_size: info.code_size,
            force_inline: info.force_inline,
            dont_inline: info.dont_inline,
            statically_bound: method.is_statically_bound(),
            is_constructor: info.name == "<init>",
        };
        Ok(Answer::lasting(Fact::Method(info), FactSummary::MethodTraits(traits)))
    }

    pub(super) fn body(&mut self, id: MethodId) -> Result<Answer> {
        let method = self.ids.method(self.scope, id)?;
        require!(!is_skipped(method, &self.sent.skipped), "filter.skip keeps {} from the server", method.label());
        let mut parameter_classes = Vec::new();
        for parameter in descriptor::parameters(method.descriptor().bytes()) {
            let class = method.holder().find_loaded(parameter)?;
            parameter_classes.push(number_or_zero(self.mention_optional_class(class)?));
        }
        let code = method.bytecode()?;
        let handlers = method.handlers()?;
        let pool = self.ids.name_pool(method);
        let body = Body {
            method: id.get(),
            parameter_classes,
            code,
            max_locals: method.max_locals(),
            max_stack: method.max_stack(),
            handlers,
            pool: pool.get(),
            class_file_version: method.pool().class_file_version(),
        };
        let summary = FactSummary::Body(Arc::new(Outline::of(&body, pool)));
        Ok(Answer::lasting(Fact::Body(body), summary))
    }

    pub(super) fn read_profile(&mut self, id: MethodId) -> Result<Profile> {
        let method = self.ids.method(self.scope, id)?;
        // An intrinsic may ask for the profile of the method that it replaces.
        if is_skipped(method, &self.sent.skipped) {
            return Ok(Profile { method: id.get(), not_inlinable: true, ..Profile::default() });
        }
        let mut profile = Profile { method: id.get(), ..method.profile(self.ids)? };
        let inlines = self.request_facts.directive.and_then(|directive| directive.inlines(&method.full_name()));
        profile.not_inlinable |= inlines == Some(false);
        profile.must_inline = inlines == Some(true);
        for &class in profile.records.iter().flat_map(|record| &record.classes) {
            self.offer(Query::Class(class))?;
        }
        Ok(profile)
    }

    pub(super) fn profile(&mut self, id: MethodId) -> Result<Answer> {
        Ok(Answer { fact: Fact::Profile(self.read_profile(id)?), summary: FactSummary::Nothing, lasts: false })
    }

    pub(super) fn dispatch(&mut self, key: MethodKey) -> Result<Answer> {
        let class = self.ids.class(self.scope, ClassId::required(key.class)?)?;
        let method = self.ids.method(self.scope, MethodId::required(key.method)?)?;
        let choice = self.choice(key, method.select_for(class)?)?;
        Ok(Answer { fact: Fact::Dispatch(choice), summary: choice_summary(choice), lasts: choice.method != 0 })
    }

    pub(super) fn unique_method(&mut self, key: MethodKey) -> Result<Answer> {
        let class = self.ids.class(self.scope, ClassId::required(key.class)?)?;
        let method = self.ids.method(self.scope, MethodId::required(key.method)?)?;
        let unique = method.unique_implementation(class)?;
        let choice = self.choice(key, unique)?;
        Ok(Answer::lasting(Fact::UniqueMethod(choice), choice_summary(choice)))
    }

    fn choice(&mut self, key: MethodKey, method: Option<Method<'s>>) -> Result<MethodChoice> {
        let method = method.filter(|method| method.is_readable() && !method.access().has(Access::ABSTRACT));
        Ok(MethodChoice { key: Some(key), method: number_or_zero(self.mention_optional_method(method)?) })
    }
}

fn choice_summary(choice: MethodChoice) -> FactSummary {
    MethodId::new(choice.method).map_or(FactSummary::Nothing, FactSummary::Method)
}
