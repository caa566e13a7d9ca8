//! Class files before version 53 may assign a final field at any time, as those of some other languages do.

use jitserver_proto::v1::Welcome;
use jitserver_proto::v1::link::Target;

use crate::support::{JDKS, Session};

#[test]
fn a_final_field_that_an_ordinary_method_assigns_is_not_final() {
    for jdk in JDKS.iter() {
        let mut session = Session::start(jdk, "LaxFinals", &[], |_| Welcome::default());
        let field = |target| if let Some(Target::Field(field)) = target { Some(field) } else { None };
        let fields = session.links(session.request.method).into_iter().filter_map(field);
        let is_final: Vec<_> = fields.map(|field| (field.name, field.access_flags & 0x10 != 0)).collect();
        assert_eq!(is_final, [("FIXED".into(), true), ("changing".into(), false)]);
        assert_eq!(session.step(), "static final");
    }
}
