//! Hand-assembled code for `Installed.hot`.

use jitserver_proto::v1::compilation_result::Result::Code as CodeResult;
use jitserver_proto::v1::finished::Outcome;
use jitserver_proto::v1::foreign_call::Target;
use jitserver_proto::v1::site::Site as What;
use jitserver_proto::v1::value::Location;
use jitserver_proto::v1::*;

use crate::support::{JDKS, Jdk, Session};

const RAX: u32 = 0;
const RDX: u32 = 2;
const RSI: u32 = 6;
const XMM0: u32 = 16;

fn value(kind: Kind, location: Location) -> Value {
    Value { kind: kind.into(), location: Some(location), narrow: false }
}

#[derive(Default)]
struct Assembler(Code);

impl Assembler {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.machine_code.extend(bytes);
        self
    }

    fn site(&mut self, site: What) -> &mut Self {
        self.0.sites.push(Site { pc: self.0.machine_code.len() as u32, site: Some(site) });
        self
    }

    fn mark(&mut self, mark: Mark) -> &mut Self {
        self.site(What::Mark(mark.into()))
    }

    fn transfer(&mut self, opcode: u8, target: Target, debug: Option<DebugInfo>) -> &mut Self {
        self.site(What::ForeignCall(ForeignCall { target: Some(target), debug })).bytes(&[opcode, 0, 0, 0, 0])
    }
}

fn start(jdk: &Jdk) -> Session {
    // mov ecx, 77; ret
    let stub = Stub { name: "seventy-seven".into(), machine_code: vec![0xb9, 77, 0, 0, 0, 0xc3], ..Stub::default() };
    Session::start(jdk, "Installed", &[], |_| Welcome { stubs: vec![stub], ..Welcome::default() })
}

/// It traps at once. The interpreter gets a virtual `Derived` in the place of the first argument.
fn trapping_code(session: &mut Session) -> Code {
    let method = session.request.method;
    let links = session.links(method);
    let Some(link::Target::Class(derived)) = links[1] else { panic!("{links:?}") };
    let Some(Some(link::Target::Constant(text))) = links.last() else { panic!("{links:?}") };
    let vm = session.vm.clone();
    let (thread, deopt) = (vm.thread.unwrap(), vm.deopt.unwrap());
    let routine = |name: &str| Target::Address(vm.routines[name]);

    let mut values = vec![
        value(Kind::Object, Location::VirtualObject(0)),
        value(Kind::Long, Location::Register(RDX)),
        Value::default(),
        value(Kind::Float, Location::Register(XMM0)),
    ];
    values.extend(session.fields(derived).fields.iter().map(|field| match &*field.name {
        "small" => value(Kind::Int, Location::Constant(-3)),
        "large" => value(Kind::Long, Location::StackOffset(8)),
        "reference" => value(Kind::Object, Location::Register(RAX)),
        "real" => value(Kind::Double, Location::Constant(0.25f64.to_bits() as i64)),
        _ => value(Kind::Int, Location::Register(1)),
    }));
    let object = VirtualObject { class: derived, values: (4..values.len() as u32).collect(), is_box: false };
    let references = vec![RAX << 2, RSI << 2];
    let state = DebugInfo { frame: Some(0), references, virtual_objects: vec![object], ..DebugInfo::default() };

    let mut code = Assembler::default();
    code.mark(Mark::VerifiedEntry);
    code.bytes(&[0x89, 0x84, 0x24, 0x00, 0xc0, 0xfe, 0xff, 0x55, 0x48, 0x83, 0xec, 32]); // bang; push rbp; sub rsp, 32
    code.mark(Mark::FrameComplete);
    if thread.entry_guard != 0 {
        code.mark(Mark::EntryBarrierPatch).bytes(&[0x41, 0x81, 0x7f, thread.entry_guard as u8, 0, 0, 0, 0, 0x74, 5]);
        code.transfer(0xe8, routine("nmethod_entry_barrier"), None);
    }
    code.transfer(0xe8, Target::Stub(0), None).bytes(&[0x48, 0x89, 0x54, 0x24, 8]); // mov [rsp + 8], rdx
    code.site(What::Patch(Patch { constant: Some(patch::Constant::Object(text.bits as u32)), narrow: false }));
    code.bytes(&[0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0]); // mov rax, "constant"
    code.bytes(&[0x41, 0xc7, 0x87]).bytes(&thread.pending_deoptimization.to_le_bytes());
    code.bytes(&(!(deopt.reason_constraint << 3 | deopt.action_none)).to_le_bytes());
    code.transfer(0xe8, routine("deopt_blob_uncommon_trap"), Some(state)).bytes(&[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0]);
    code.mark(Mark::DeoptHandlerEntry).bytes(&[0xe8, 0, 0, 0, 0, 0x48, 0x83, 0x2c, 0x24, 5]);
    code.transfer(0xe9, routine("deopt_blob_unpack"), None);
    Code {
        frame_size: 48,
        deopt_rescue_offset: 16,
        values,
        frames: vec![Frame { method, locals: vec![0, 1, 2, 3], ..Frame::default() }],
        assumptions: vec![Assumption { assumption: Some(assumption::Assumption::LeafType(derived)) }],
        methods: vec![method],
        ..code.0
    }
}

#[test]
fn a_trap_rebuilds_the_frame_and_a_virtual_object() {
    for jdk in JDKS.iter() {
        let mut session = start(jdk);
        let code = trapping_code(&mut session);
        let finished = session.conclude(CodeResult(code));
        assert_eq!(finished.outcome(), Outcome::Installed, "{}", finished.detail);
        assert_eq!(session.step(), "-3 -5000000000 constant 0.25 77 -5000000000 1.5");
    }
}

#[test]
fn a_broken_assumption_is_stale_and_no_decompilation() {
    for jdk in JDKS.iter() {
        let mut session = start(jdk);
        let code = trapping_code(&mut session);
        session.step();
        assert_eq!(session.step(), "class Installed$Late");
        let finished = session.conclude(CodeResult(code));
        assert!(finished.outcome() == Outcome::Stale && finished.detail.contains("leaf_type"), "{finished:?}");
        session.next_request();
        assert_eq!(session.profile(session.request.method).decompilations, 0);
    }
}

fn state(code: &mut Code) -> &mut DebugInfo {
    let states = code.sites.iter_mut().filter_map(|site| match &mut site.site {
        Some(What::ForeignCall(call)) => call.debug.as_mut(),
        _ => None,
    });
    states.last().unwrap()
}

#[test]
fn malformed_code_is_rejected_with_its_fault() {
    type Damage = fn(&mut Code);
    let cases: [(Damage, &str); 12] = [
        (|code| code.frame_size = 40, "its frame has 40 bytes"),
        (|code| code.methods[0] = 1_000_000, "there never was a method 1000000"),
        (|code| code.sites.last_mut().unwrap().pc = 5000, "5000 is beyond the code"),
        (|code| code.sites.last_mut().unwrap().pc -= 1, "no call that reaches its target"),
        (|code| _ = code.sites.remove(0), "it has no MARK_VERIFIED_ENTRY"),
        (|code| code.frames[0].bci = 900, "Installed.hot(Ljava/lang/Object;JF)Ljava/lang/Object; has bci 900"),
        (|code| code.frames[0].locals.clear(), "frame 0 has no locals"),
        (|code| code.frames[0].locals[2] = 3, "without a dead slot"),
        (|code| code.values[1].location = Some(Location::StackOffset(4096)), "beyond the frame"),
        (|code| state(code).references.clear(), "is not in the oop map"),
        (|code| _ = state(code).virtual_objects[0].values.pop(), "virtual Installed$Derived do not match"),
        (|code| state(code).frame = Some(1), "there is no frame 1"),
    ];
    for (index, (damage, fault)) in cases.into_iter().enumerate() {
        let mut session = start(&JDKS[index % JDKS.len()]);
        let mut code = trapping_code(&mut session);
        damage(&mut code);
        let finished = session.conclude(CodeResult(code));
        assert!(finished.outcome() == Outcome::Rejected && finished.detail.contains(fault), "{finished:?}");
        assert_eq!(session.step(), "argument -5000000000 1.5");
    }
}
