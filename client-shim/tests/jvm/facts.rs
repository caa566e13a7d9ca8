//! The facts about `Subject.java`.

use std::collections::HashSet;

use jitserver_proto::v1::finished::Outcome;
use jitserver_proto::v1::link::Target;
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::value_key::Base;
use jitserver_proto::v1::*;

use crate::support::{JDKS, Session};

const FINAL: u32 = 0x10;

fn on_each_jdk(options: &[&str], test: impl Fn(&mut Session)) {
    JDKS.iter().for_each(|jdk| test(&mut Session::start(jdk, "Subject", options, |_| Welcome::default())));
}

impl Session {
    fn links_of(&mut self, callee: &str) -> Vec<Option<Target>> {
        let method = self.callees()[callee].method;
        self.links(method)
    }

    fn fields_in(&mut self, callee: &str) -> Vec<Field> {
        let field = |target| if let Some(Target::Field(field)) = target { Some(field) } else { None };
        self.links_of(callee).into_iter().filter_map(field).collect()
    }

    fn calls_in(&mut self, callee: &str) -> Vec<CallLink> {
        let call = |target| if let Some(Target::Call(call)) = target { Some(call) } else { None };
        self.links_of(callee).into_iter().filter_map(call).collect()
    }

    fn static_value(&mut self, name: &str) -> ValueFact {
        let field = self.fields_in("statics").into_iter().find(|field| field.name == name).unwrap();
        self.value(ValueKey { base: Some(Base::Class(field.holder)), offset: field.offset, kind: field.kind })
    }

    fn static_object(&mut self, name: &str) -> u32 {
        self.static_value(name).value.unwrap().bits as u32
    }

    fn name_of_holder(&mut self, method: u32) -> String {
        let holder = self.method(method).holder;
        self.names[&holder].clone()
    }

    fn id_of(&self, name: &str) -> u32 {
        *self.names.iter().find(|entry| entry.1 == name).unwrap().0
    }
}

#[test]
fn constants_keep_their_bits() {
    on_each_jdk(&[], |session| {
        let constant = |target| if let Some(Target::Constant(constant)) = target { Some(constant) } else { None };
        let constants: Vec<_> = session.links_of("constants").into_iter().filter_map(constant).collect();
        let primitives: Vec<_> = constants[..4].iter().map(|constant| (constant.kind(), constant.bits)).collect();
        let (float, double) = ((-1.5f32).to_bits().into(), 2.5f64.to_bits() as i64);
        assert_eq!(
            primitives,
            [(Kind::Int, -100_000), (Kind::Float, float), (Kind::Long, 1 << 40), (Kind::Double, double)]
        );
        let string = session.vm.known_classes["java/lang/String"];
        assert_eq!(session.object(constants[4].bits as u32).class, string);
        assert_eq!(session.object(constants[5].bits as u32).mirrored_class, string);
        assert_eq!(i64::from(session.mirror(string).object), constants[5].bits);
        assert_eq!(session.static_value("NEGATIVE").value.unwrap().bits, float);
        assert_eq!(session.static_value("SIDES").value.unwrap().bits, 4);

        let bytes = session.static_object("BYTES");
        assert_eq!(session.object(bytes).array_length, 2);
        let elements = [0, 1, 2].map(|index| {
            let offset = session.vm.objects.unwrap().array_base as u32 + index;
            let fact = session.value(ValueKey { base: Some(Base::Object(bytes)), offset, kind: Kind::Byte.into() });
            (fact.value.map(|value| value.bits), fact.settled)
        });
        assert_eq!(elements, [(Some(0), false), (Some(-2), true), (None, false)]);
    });
}

#[test]
fn what_can_change_is_not_settled() {
    on_each_jdk(&[], |session| {
        let fields = session.fields_in("statics");
        assert_eq!(fields.iter().find(|field| field.name == "out").unwrap().access_flags & FINAL, 0);
        assert!(!fields.iter().find(|field| field.name == "stable").unwrap().stable);
        assert_eq!((session.static_value("out").value, session.static_value("stable").value), (None, None));
        let site = session.static_object("SITE");
        let class = session.object(site).class;
        let target = session.fields(class).fields.into_iter().find(|field| field.name == "target").unwrap();
        let fact = session.value(ValueKey { base: Some(Base::Object(site)), offset: target.offset, kind: target.kind });
        assert!(fact.value.unwrap().bits != 0 && !fact.settled);
    });
}

#[test]
fn stable_in_a_user_class_counts_if_the_server_trusts_it() {
    for jdk in JDKS.iter() {
        let welcome = |_: &_| Welcome { trust_stable_in_user_classes: true, ..Welcome::default() };
        let mut session = Session::start(jdk, "Subject", &[], welcome);
        let fields = session.fields_in("statics").into_iter();
        assert_eq!(Vec::from_iter(fields.filter(|field| field.stable).map(|field| field.name)), ["stable"]);
        let fact = session.static_value("stable");
        assert_eq!((fact.value.unwrap().bits, fact.settled), (7, true));
    }
}

#[test]
fn each_loaded_class_is_reported_once_with_its_supertypes() {
    on_each_jdk(&[], |session| {
        let square = session.fields_in("members")[1].holder;
        let reported =
            |session: &Session| Vec::from_iter(session.updates.iter().flat_map(|update| update.loaded_classes.clone()));
        let below_square = |all: &[LoadedClass]| all.iter().filter(|class| class.superclass == square).count();
        assert_eq!(below_square(&reported(session)), 0);
        session.step();
        session.step();
        session.postpone();
        let all = reported(session);
        let ids = HashSet::<u32>::from_iter(all.iter().map(|class| class.id));
        assert_eq!((below_square(&all), ids.len()), (1, all.len()));
        assert!(
            ids.contains(&session.vm.known_classes["java/lang/Thread"])
                && !ids.contains(&session.vm.known_classes["[I"])
        );
        assert!(all.iter().flat_map(|class| &class.supertypes).all(|id| ids.contains(id)));
    });
}

#[test]
fn an_object_has_one_id_through_collections_and_gets_no_hash() {
    for options in [&["-XX:+UseG1GC"][..], &["-XX:+UseSerialGC", "-XX:-UseCompressedOops"], &["-Xcheck:jni"]] {
        on_each_jdk(options, |session| {
            let same = session.static_object("SAME");
            assert!(session.step().ends_with(" false"));
            session.postpone();
            assert_eq!(session.static_object("ALIAS"), same);
            assert_ne!(session.static_object("OTHER"), same);
        });
    }
}

#[test]
fn a_hidden_field_is_another_field() {
    on_each_jdk(&[], |session| {
        let [inherited, own] = &session.fields_in("members")[..] else { panic!() };
        assert!(session.step().starts_with(&format!("{} {} ", inherited.offset, own.offset)));
        assert_eq!((&*session.names[&inherited.holder], inherited.kind()), ("Subject$Polygon", Kind::Int));
        assert_eq!((&*session.names[&own.holder], own.kind()), ("Subject$Square", Kind::Long));
        assert_eq!(session.fields(own.holder).fields, [inherited.clone(), own.clone()]);

        let string = session.fields(session.vm.known_classes["java/lang/String"]).fields;
        assert!(string.iter().any(|field| field.name == "value" && field.stable && field.dimensions == 1));
        let mirror = session.fields(session.vm.known_classes["java/lang/Class"]).fields;
        let injected = mirror.iter().find(|field| field.name == "klass").unwrap();
        assert_eq!(injected.offset as i32, session.vm.objects.unwrap().mirror_class);
    });
}

#[test]
fn linking_loads_and_initialises_nothing() {
    on_each_jdk(&[], |session| {
        for _ in 0..2 {
            let links = session.links_of("unlinked");
            let [None, None, None, None, Some(Target::Field(field))] = &links[..] else { panic!("{links:?}") };
            assert!(!session.initialized(field.holder).initialized);
            let key = ValueKey { base: Some(Base::Class(field.holder)), offset: field.offset, kind: field.kind };
            assert_eq!(session.value(key).value, None);
        }
    });
}

#[test]
fn handles_link_to_adapters() {
    on_each_jdk(&[], |session| {
        let calls = session.calls_in("handles");
        assert_eq!(calls.len(), 2);
        for call in &calls {
            let adapter = session.method(call.method);
            assert!(adapter.force_inline && call.appendix != 0 && call.named_class == 0, "{adapter:?}");
        }
        let target = session.object(calls[1].appendix).target_method;
        assert!(session.name_of_holder(target).starts_with("java/lang/invoke/"));
        assert!(!session.body(target).code.is_empty());
    });
}

#[test]
fn methods_carry_their_annotations() {
    on_each_jdk(&[], |session| {
        let methods: Vec<_> = session.calls_in("members").iter().map(|call| session.method(call.method)).collect();
        let flags = |method: &MethodInfo| (method.intrinsic_candidate, method.vtable_index.is_some(), method.scoped);
        let flags: Vec<_> = methods.iter().map(flags).collect();
        assert_eq!(flags, [(false, true, false), (false, false, false), (true, false, false), (true, false, false)]);
        let outer = session.calls_in("scoped")[1].method;
        let Some(Target::Call(inner)) = session.links(outer).remove(0) else { panic!() };
        assert!(session.method(inner.method).scoped && !session.method(outer).scoped);
    });
}

#[test]
fn itables_are_described_where_inline_calls_are_safe() {
    on_each_jdk(&[], |session| {
        let is_safe = !session.vm.conventions.unwrap().continuations;
        assert_eq!(session.vm.classes.unwrap().itable_entry_size != 0, is_safe);
        let (area, corners) = (session.callees()["area"].method, session.calls_in("members")[0].method);
        assert_eq!((session.method(area).itable_index, session.method(area).vtable_index), (Some(0), None));
        assert_eq!(session.method(corners).itable_index, None);
    });
}

#[test]
fn the_profile_counts_calls_branches_and_receivers() {
    on_each_jdk(&[], |session| {
        let profile = session.profile(session.request.method);
        let branches: Vec<_> = profile.records.iter().filter(|record| record.counts.len() == 2).collect();
        let [never, quarter] = [branches[0], branches[1]].map(|record| [0, 1].map(|way| f64::from(record.counts[way])));
        assert_eq!(never[1], 0.0);
        assert!((0.9..1.1).contains(&(never[0] / profile.invocations as f64)), "{profile:?}");
        assert!((2.9..3.1).contains(&(quarter[0] / quarter[1])), "{profile:?}");
        let call = profile.records.iter().rfind(|record| !record.classes.is_empty()).unwrap();
        assert_eq!((call.classes.len(), &*session.names[&call.classes[0]]), (1, "Subject$Square"));
    });
}

#[test]
fn the_hierarchy_follows_loading_and_unloading() {
    on_each_jdk(&[], |session| {
        let (area, corners) = (session.callees()["area"], session.calls_in("members")[0]);
        let (polygon, square) = (corners.named_class, session.id_of("Subject$Square"));
        let in_square = MethodKey { class: square, method: area.method };
        assert_eq!(session.hierarchy(area.named_class).implementer, polygon);
        assert_eq!(session.hierarchy(polygon).concrete_subtype, square);
        assert!(session.hierarchy(square).is_leaf);
        let unique = session.unique_method(MethodKey { class: polygon, method: corners.method }).method;
        assert_eq!(session.name_of_holder(unique), "Subject$Square");
        assert_eq!(session.unique_method(in_square).method, session.dispatch(in_square).method);
        assert_eq!(session.dispatch(MethodKey { class: session.id_of("Subject"), ..in_square }).method, 0);

        session.step();
        assert_eq!(session.step(), "loaded");
        assert!(!session.hierarchy(square).is_leaf);
        assert_eq!((session.unique_method(in_square).method, session.hierarchy(polygon).concrete_subtype), (0, 0));
        let hidden = loop {
            let records = session.profile(session.request.method).records;
            if let Some(record) = records.iter().find(|record| record.classes.len() == 2) {
                break session.class(record.classes[1]);
            }
        };
        assert!(hidden.is_hidden && !hidden.is_jdk && hidden.supertypes.contains(&area.named_class));
        assert_eq!((hidden.superclass, hidden.secondary_super_count), (square, 1));

        session.postpone();
        assert_eq!(session.step(), "unloaded");
        assert_eq!(session.callback(&[Query::Class(hidden.id)]).unwrap_err().outcome(), Outcome::Stale);
        assert!(session.updates.iter().any(|update| update.unloaded_classes.contains(&hidden.id)));
    });
}

#[test]
fn a_query_with_a_bad_id_or_operand_ends_the_compilation() {
    let queries: [fn(u32) -> Query; 3] = [
        |_| Query::Method(u32::MAX),
        |pool| Query::Link(LinkKey { pool, opcode: 180, operand: 60_000 }),
        |pool| Query::Link(LinkKey { pool, opcode: 0, operand: 1 }),
    ];
    for query in queries {
        on_each_jdk(&[], |session| {
            let pool = session.body(session.request.method).pool;
            assert_eq!(session.callback(&[query(pool)]).unwrap_err().outcome(), Outcome::Rejected);
            assert!(session.step().ends_with(" false"));
        });
    }
}
