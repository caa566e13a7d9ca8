//! Calls of the VM's own stubs, and those for checksums, Base64 and `BigInteger`. The JDK checks the arguments before
//! each of these methods, and the VM has a stub only where the processor allows.

use super::{Expansion, Invocation, Parser};
use crate::facts::{Kind, Symbol};
use crate::ir::*;

/// An argument of a stub. Addresses are taken just before the call, since none may cross a safepoint.
#[derive(Clone, Copy)]
pub enum Passed {
    Number(Value),
    /// The address of the first element of an array of this kind.
    Start(Kind, Value),
    /// The address of a byte array's element at an index.
    Bytes(Value, Value),
    FieldOf(Access, Value),
}

use Passed::*;

/// Its result is that of the method, if that returns an int.
pub fn call_stub(parser: &mut Parser, call: &Invocation, stub: Symbol, passed: &[Passed]) -> Option<Expansion> {
    let target = parser.routine(stub)?;
    let build = &mut parser.build;
    let mut args = Args::new();
    for &argument in passed {
        args.push(match argument {
            Number(number) => number,
            Start(kind, array) => build.address(Access { scale: None, ..build.element(kind) }, &[array]),
            Bytes(array, index) => build.address(build.element(Kind::Byte), &[array, index]),
            FieldOf(access, object) => build.address(access, &[object]),
        });
    }
    let op = Op::Leaf { target, effect: Effect::Writes(Alias::Unknown) };
    if call.method.return_kind() == Kind::Int {
        return Some(Expansion::Value(build.append(op, Ty::Int, &args, None)));
    }
    build.append(op, Ty::Void, &args, None);
    Some(Expansion::Void)
}

/// One step through the VM's table, in line.
pub fn crc32_of_byte(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    if !parser.facts.vm.has(Symbol::Crc32Table) {
        return None;
    }
    let [sum, byte] = call.args();
    let build = &mut parser.build;
    let table = build.symbol(Symbol::Crc32Table);
    let inverted = build.binary_by(Binary::Xor, sum, -1);
    let mixed = build.binary(Binary::Xor, inverted, byte);
    let index = build.binary_by(Binary::And, mixed, 0xff);
    let rest = build.binary_by(Binary::UnsignedShr, inverted, 8);
    let access = Access::indexed(Kind::Int, Alias::Runtime, 0, parser.facts.vm.objects.scale(Kind::Int));
    let entry = build.load(access, &[table, index], Stamp::any(Ty::Int));
    let next = build.binary(Binary::Xor, entry, rest);
    Some(Expansion::Value(build.binary_by(Binary::Xor, next, -1)))
}

pub fn checksum_by_length(parser: &mut Parser, call: &mut Invocation, stub: Symbol) -> Option<Expansion> {
    let [sum, data, start, length] = call.args();
    let data = bytes_from(parser, data, start);
    call_stub(parser, call, stub, &[Number(sum), data, Number(length)])
}

pub fn checksum_by_end(parser: &mut Parser, call: &mut Invocation, stub: Symbol) -> Option<Expansion> {
    let [sum, data, start, end] = call.args();
    let length = parser.build.binary(Binary::Sub, end, start);
    let data = bytes_from(parser, data, start);
    call_stub(parser, call, stub, &[Number(sum), data, Number(length)])
}

/// The data is an array, or the address of a direct buffer.
fn bytes_from(parser: &mut Parser, data: Value, start: Value) -> Passed {
    if parser.build.ty(data) == Ty::Ref {
        return Bytes(data, start);
    }
    let start = parser.build.widen(start);
    Number(parser.build.binary(Binary::Add, data, start))
}

/// The stub's arguments are the method's, with the address of the first element for each array.
fn as_they_are(parser: &Parser, element: Kind, args: &[Value]) -> Vec<Passed> {
    let pass = |&value: &Value| if parser.build.ty(value) == Ty::Ref { Start(element, value) } else { Number(value) };
    args.iter().map(pass).collect()
}

pub fn base64(parser: &mut Parser, call: &mut Invocation, stub: Symbol) -> Option<Expansion> {
    let after_receiver = &call.args[1..];
    let passed = as_they_are(parser, Kind::Byte, after_receiver);
    call_stub(parser, call, stub, &passed)
}

pub fn on_int_arrays(parser: &mut Parser, call: &mut Invocation, stub: Symbol) -> Option<Expansion> {
    let passed = as_they_are(parser, Kind::Int, call.args);
    call_stub(parser, call, stub, &passed)
}

/// The method returns the array that it has filled, which is its argument at this position.
pub fn into_array(parser: &mut Parser, call: &mut Invocation, stub: Symbol, position: usize) -> Option<Expansion> {
    on_int_arrays(parser, call, stub)?;
    Some(Expansion::Value(call.args[position]))
}

pub fn mul_add(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [to, from, offset, length, factor] = call.args();
    let whole = parser.build.array_length(to);
    let end = parser.build.binary(Binary::Sub, whole, offset);
    let passed = as_they_are(parser, Kind::Int, &[to, from, end, length, factor]);
    call_stub(parser, call, Symbol::MulAdd, &passed)
}

pub fn multiply_to_len(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    if !parser.facts.vm.has(Symbol::MultiplyToLen) {
        return None;
    }
    let [x, x_length, y, y_length, product] = call.args();
    let length = parser.build.binary(Binary::Add, x_length, y_length);
    let product = with_room(parser, product, length)?;
    let passed = as_they_are(parser, Kind::Int, &[x, x_length, y, y_length, product, length]);
    call_stub(parser, call, Symbol::MultiplyToLen, &passed)?;
    Some(Expansion::Value(product))
}

/// The array of ints, or a new one if it is null or shorter.
fn with_room(parser: &mut Parser, array: Value, length: Value) -> Option<Value> {
    let trap = parser.usual_case()?;
    parser.guard_not_negative(length, trap);

    let mut lacking = Vec::new();
    let is_null = parser.build.is_null(array);
    lacking.extend(parser.build.continue_if(!is_null, 0.5));
    let room = parser.build.array_length(array);
    lacking.extend(parser.build.continue_if(!Test::Less.of(room, length), 0.9));
    let mut paths = Vec::new();
    paths.extend(parser.leave_with(Some(array)));

    parser.build.merge(lacking);
    let class = parser.build.class(parser.facts.array_class(Kind::Int));
    let fresh = parser.allocate_array(class, Kind::Int, length);
    paths.extend(parser.leave_with(Some(fresh)));
    Some(parser.build.join(paths).unwrap_or(fresh))
}
