//! The inner loops of strings, and comparisons of arrays. Each checks its bounds, and then runs a [`Kernel`].

use super::memory::raw_address;
use super::{Expansion, Invocation, Parser};
use crate::facts::Kind;
use crate::ir::*;

const WORD_BYTES: i32 = 8;

/// An array, seen as bytes or as chars whatever its type. Either is a *unit*.
#[derive(Clone, Copy)]
struct Text {
    array: Value,
    stored: Kind,
    is_chars: bool,
}

impl Text {
    fn latin1(array: Value) -> Self {
        Self { array, stored: Kind::Byte, is_chars: false }
    }

    fn utf16(array: Value, stored: Kind) -> Self {
        Self { array, stored, is_chars: true }
    }

    /// A string's bytes, in the encoding that the method's class is for.
    fn of_string(call: &Invocation, array: Value) -> Self {
        Self { array, stored: Kind::Byte, is_chars: call.holder.is("java/lang/StringUTF16") }
    }

    fn unit(self, parser: &Parser) -> Access {
        let element = parser.build.element(self.stored);
        if self.is_chars { Access { scale: Some(1), ..element.seen_as(Kind::Char) } } else { element }
    }

    /// Without a sign.
    fn unit_at(self, parser: &mut Parser, index: Value) -> Value {
        let access = self.unit(parser);
        let unit = parser.build.load(access, &[self.array, index], Stamp::of_kind(access.kind));
        parser.build.binary_by(Binary::And, unit, if self.is_chars { 0xffff } else { 0xff })
    }

    fn address(self, parser: &mut Parser, index: Value) -> Value {
        let access = self.unit(parser);
        parser.build.address(access, &[self.array, index])
    }

    /// In units.
    fn checked_length(self, parser: &mut Parser, trap: Trap) -> Value {
        parser.guard_not_null(self.array, trap);
        let length = parser.build.array_length(self.array);
        let has_two_elements_per_unit = self.is_chars && self.stored == Kind::Byte;
        parser.build.binary_by(Binary::Shr, length, has_two_elements_per_unit.into())
    }

    fn check_part(self, parser: &mut Parser, start: Value, count: Value, trap: Trap) {
        let length = self.checked_length(parser, trap);
        parser.guard_part(length, start, count, trap);
    }
}

/// The result is at most the count, which is the third argument.
fn run_kernel(parser: &mut Parser, kernel: Kernel, effect: Effect, args: &[Value]) -> Value {
    let count = args[2];
    let ty = parser.build.ty(count);
    let stamp = Stamp::range(0, parser.build.stamp(count).high.max(0));
    parser.build.append_with(Op::Leaf { target: Routine::Kernel(kernel), effect }, ty, args, None, stamp)
}

/// Its callers have checked the array and the index.
pub fn get_char(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [array, index] = call.args();
    Some(Expansion::Value(Text::of_string(call, array).unit_at(parser, index)))
}

/// Its callers have checked the array and the index.
pub fn put_char(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [array, index, char] = call.args();
    let access = Text::of_string(call, array).unit(parser);
    parser.build.store(access, &[array, index], char);
    Some(Expansion::Void)
}

/// Equal strings have equal bytes, in either encoding.
pub fn equals(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [a, b] = call.args();
    texts_equal(parser, call, Text::latin1(a), Text::latin1(b))
}

pub fn arrays_equal(parser: &mut Parser, call: &mut Invocation, stored: Kind) -> Option<Expansion> {
    let [a, b] = call.args();
    // An array equals itself, even while another thread writes it.
    let yes = parser.build.int(1);
    parser.return_if(call, Test::Equal.of(a, b), 0.05, yes);
    let is_chars = stored == Kind::Char;
    texts_equal(parser, call, Text { array: a, stored, is_chars }, Text { array: b, stored, is_chars })
}

fn texts_equal(parser: &mut Parser, call: &mut Invocation, a: Text, b: Text) -> Option<Expansion> {
    let trap = parser.usual_case()?;
    let no = parser.build.int(0);
    let length = a.checked_length(parser, trap);
    let other_length = b.checked_length(parser, trap);
    parser.return_if(call, !Test::Equal.of(length, other_length), 0.4, no);
    if !a.is_chars {
        return_whether_short_texts_equal(parser, call, a.array, b.array, length);
    }
    let difference = first_difference(parser, a, b, length);
    Some(Expansion::Value(parser.build.holds(Test::Equal.of(difference, length))))
}

/// Compares the two words that end with the bytes. Before the first byte come the class and the length, which agree.
fn return_whether_short_texts_equal(parser: &mut Parser, call: &mut Invocation, a: Value, b: Value, length: Value) {
    let layout = &parser.facts.vm.objects;
    if !layout.compressed_classes || layout.compact_headers {
        return;
    }
    let build = &mut parser.build;
    let most = build.int(2 * WORD_BYTES);
    let zero = build.int(0);
    let longer = build.continue_if(!Test::Less.of(most, length), 0.8);

    let word = build.element(Kind::Byte).seen_as(Kind::Long);
    let word_before = Access { offset: word.offset - WORD_BYTES, ..word };
    let rest = build.binary_by(Binary::Sub, length, WORD_BYTES.into());
    let first_end = build.maximum(rest, zero);
    let mut difference = build.long(0);
    for end in [length, first_end] {
        let of_a = build.load(word_before, &[a, end], Stamp::any(Ty::Long));
        let of_b = build.load(word_before, &[b, end], Stamp::any(Ty::Long));
        let bits = build.binary(Binary::Xor, of_a, of_b);
        difference = build.binary(Binary::Or, difference, bits);
    }
    let are_equal = build.is_zero(difference);
    let result = build.holds(are_equal);
    parser.return_to(call.site, Some(result));
    parser.build.resume_if_any(longer);
}

/// The index of the first unit that differs, or the count.
fn first_difference(parser: &mut Parser, a: Text, b: Text, count: Value) -> Value {
    let zero = parser.build.int(0);
    let log_unit_bytes = i64::from(a.is_chars);
    let count = parser.build.widen(count);
    let bytes = parser.build.binary_by(Binary::Shl, count, log_unit_bytes);
    let a = a.address(parser, zero);
    let b = b.address(parser, zero);
    let offset = run_kernel(parser, Kernel::Mismatch, Effect::Reads, &[a, b, bytes]);
    let index = parser.build.binary_by(Binary::Shr, offset, log_unit_bytes);
    parser.build.unary(Unary::Convert, Ty::Int, index)
}

pub fn compare_to(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [a, b] = call.args().map(|array| Text::of_string(call, array));
    let trap = parser.usual_case()?;
    let a_length = a.checked_length(parser, trap);
    let b_length = b.checked_length(parser, trap);
    let shorter = parser.build.minimum(a_length, b_length);
    let index = first_difference(parser, a, b, shorter);
    let is_prefix = parser.build.continue_if(!Test::Equal.of(index, shorter), 0.7);

    let a_unit = a.unit_at(parser, index);
    let b_unit = b.unit_at(parser, index);
    let difference = parser.build.binary(Binary::Sub, a_unit, b_unit);
    parser.return_to(call.site, Some(difference));

    parser.build.resume_if_any(is_prefix);
    Some(Expansion::Value(parser.build.binary(Binary::Sub, a_length, b_length)))
}

pub fn index_of_char(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [array, char, start, end] = call.args();
    let text = Text::of_string(call, array);
    let trap = parser.usual_case()?;
    let none = parser.build.int(-1);
    let unit_values = parser.build.int(if text.is_chars { 1 << 16 } else { 1 << 8 });
    parser.guard(Test::Below.of(char, unit_values), trap);
    let count = parser.build.binary(Binary::Sub, end, start);
    text.check_part(parser, start, count, trap);

    let address = text.address(parser, start);
    let kernel = if text.is_chars { Kernel::FindChar } else { Kernel::FindByte };
    let found = run_kernel(parser, kernel, Effect::Reads, &[address, char, count]);
    parser.return_if(call, Test::Equal.of(found, count), 0.5, none);
    Some(Expansion::Value(parser.build.binary(Binary::Add, start, found)))
}

struct Search {
    text: Text,
    length: Value,
    sought: Text,
    sought_length: Value,
    start: Value,
}

pub fn index_of(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [text, sought] = call.args().map(|array| Text::of_string(call, array));
    let trap = parser.usual_case()?;
    let start = parser.build.int(0);
    let length = text.checked_length(parser, trap);
    let sought_length = sought.checked_length(parser, trap);
    search(parser, call, Search { text, length, sought, sought_length, start })
}

pub fn index_of_from(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [text, length, sought, sought_length, start] = call.args();
    let text = Text::of_string(call, text);
    let sought = Text::of_string(call, sought);
    search(parser, call, Search { text, length, sought, sought_length, start })
}

fn search(parser: &mut Parser, call: &mut Invocation, search: Search) -> Option<Expansion> {
    let Search { text, length, sought, sought_length, start } = search;
    let trap = parser.usual_case()?;
    let zero = parser.build.int(0);
    let none = parser.build.int(-1);
    parser.guard(Test::Less.of(zero, sought_length), trap);
    sought.check_part(parser, zero, sought_length, trap);
    let rest = parser.build.binary(Binary::Sub, length, start);
    text.check_part(parser, start, rest, trap);
    parser.return_if(call, Test::Less.of(rest, sought_length), 0.1, none);

    let spare = parser.build.binary(Binary::Sub, rest, sought_length);
    let places = parser.build.binary_by(Binary::Add, spare, 1);
    let args = [text.address(parser, start), sought.address(parser, zero), places, sought_length];
    let kernel = if text.is_chars { Kernel::FindChars } else { Kernel::FindBytes };
    let found = run_kernel(parser, kernel, Effect::Reads, &args);
    parser.return_if(call, Test::Equal.of(found, places), 0.5, none);
    Some(Expansion::Value(parser.build.binary(Binary::Add, start, found)))
}

pub fn count_positives(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    Some(Expansion::Value(leading_positives(parser, call)?))
}

pub fn has_negatives(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [_, _, count] = call.args();
    let positives = leading_positives(parser, call)?;
    Some(Expansion::Value(parser.build.holds(!Test::Equal.of(positives, count))))
}

fn leading_positives(parser: &mut Parser, call: &Invocation) -> Option<Value> {
    let [array, start, count] = call.args();
    let text = Text::latin1(array);
    let trap = parser.usual_case()?;
    text.check_part(parser, start, count, trap);
    let address = text.address(parser, start);
    // This kernel has no use for its second argument.
    Some(run_kernel(parser, Kernel::FindNegative, Effect::Reads, &[address, count, count]))
}

/// The chars go to an array of this kind.
pub fn inflate(parser: &mut Parser, call: &mut Invocation, stored: Kind) -> Option<Expansion> {
    let [from, _, to, _, _] = call.args();
    convert(parser, call, Kernel::Inflate, Text::latin1(from), Text::utf16(to, stored))?;
    Some(Expansion::Void)
}

/// The chars come from an array of this kind.
pub fn encode(parser: &mut Parser, call: &mut Invocation, stored: Kind, kernel: Kernel) -> Option<Expansion> {
    let [from, _, to, _, _] = call.args();
    let done = convert(parser, call, kernel, Text::utf16(from, stored), Text::latin1(to))?;
    Some(Expansion::Value(done))
}

/// The chars come from an array of this kind.
pub fn compress(parser: &mut Parser, call: &mut Invocation, stored: Kind) -> Option<Expansion> {
    let [from, _, to, _, count] = call.args();
    let done = convert(parser, call, Kernel::CompressLatin1, Text::utf16(from, stored), Text::latin1(to))?;
    parser.return_if(call, Test::Equal.of(done, count), 0.99, count);
    // What it returns for a char that does not fit differs between releases.
    Some(parser.call_instead(call))
}

/// For a method whose arguments are those of `arraycopy`. Returns how many units were converted.
fn convert(parser: &mut Parser, call: &Invocation, kernel: Kernel, from: Text, to: Text) -> Option<Value> {
    let [_, from_index, _, to_index, count] = call.args();
    let trap = parser.usual_case()?;
    from.check_part(parser, from_index, count, trap);
    to.check_part(parser, to_index, count, trap);
    let args = [from.address(parser, from_index), to.address(parser, to_index), count];
    let effect = Effect::Writes(to.unit(parser).alias);
    Some(run_kernel(parser, kernel, effect, &args))
}

/// The result -1 says that no element differs, and that none is left for the caller to check.
pub fn vectorized_mismatch(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [a, a_offset, b, b_offset, count, scale] = call.args();
    // A fault in a kernel would kill the VM, so memory outside the heap is left to the bytecode.
    if !parser.build.stamp(a).is_non_null() || !parser.build.stamp(b).is_non_null() {
        return None;
    }
    let count = parser.build.unary(Unary::ZeroExtend, Ty::Long, count);
    let bytes = parser.build.binary(Binary::Shl, count, scale);
    let a = raw_address(parser, a, a_offset);
    let b = raw_address(parser, b, b_offset);
    let offset = run_kernel(parser, Kernel::Mismatch, Effect::Reads, &[a, b, bytes]);
    let index = parser.build.binary(Binary::Shr, offset, scale);
    let index = parser.build.unary(Unary::Convert, Ty::Int, index);
    let none = parser.build.int(-1);
    Some(Expansion::Value(parser.build.select(Test::Equal.of(offset, bytes), none, index)))
}
