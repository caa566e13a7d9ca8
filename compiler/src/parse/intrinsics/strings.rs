//! The inner loops of strings, and comparisons of arrays.

use super::{CallSite, Expansion, Parser};
use crate::facts::{ClassInfo, Kind, MethodInfo};
use crate::ir::*;

/// An array, seen as bytes or as chars whatever its type.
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
}

impl Parser<'_> {
    pub(super) fn string_intrinsic(
        &mut self,
        site: &mut CallSite,
        holder: &ClassInfo,
        method: &MethodInfo,
        args: &[Value],
    ) -> Option<Expansion> {
        let is_utf16 = holder.is("java/lang/StringUTF16");
        let own = |array| Text { is_chars: is_utf16, ..Text::latin1(array) };
        let first = if method.descriptor.starts_with("([C") { Kind::Char } else { Kind::Byte };
        // An array equals itself, even while another thread writes it.
        if let (true, &[a, b]) = (holder.is("java/util/Arrays"), args) {
            let yes = self.build.int(1);
            self.return_if(site, Test::Equal.of(a, b), 0.05, yes);
        }
        let result = match (&*method.name, args) {
            // The callers of these two have checked the array and the index.
            ("getChar", &[array, index]) => self.unit_at(own(array), index),
            ("putChar", &[array, index, char]) => {
                self.build.store(self.unit(own(array)), &[array, index], char);
                return Some(Expansion::Void);
            }
            ("equals", &[a, b]) if first == Kind::Char => {
                self.texts_equal(site, [a, b].map(|array| Text::utf16(array, first)))?
            }
            ("equals", &[a, b]) => self.texts_equal(site, [a, b].map(Text::latin1))?,
            ("compareTo", &[a, b]) => self.compare_texts(site, [own(a), own(b)])?,
            ("indexOfChar", &[array, char, start, end]) => self.index_of_char(site, own(array), char, start, end)?,
            ("indexOf", &[array, length, sought, sought_length, start]) => {
                self.index_of_text(site, [(own(array), length), (own(sought), sought_length)], start)?
            }
            ("indexOf", &[array, sought]) => {
                let (trap, start) = (self.usual_case()?, self.build.int(0));
                let texts = [array, sought].map(|array| (own(array), self.checked_length(own(array), trap)));
                self.index_of_text(site, texts, start)?
            }
            ("countPositives", &[array, start, count]) => self.count_positives(array, start, count)?,
            ("hasNegatives", &[array, start, count]) => {
                let positives = self.count_positives(array, start, count)?;
                self.build.holds(!Test::Equal.of(positives, count))
            }
            ("inflate", &[from, from_index, to, to_index, count]) => {
                let to = Text::utf16(to, if method.descriptor.contains('C') { Kind::Char } else { Kind::Byte });
                self.convert_text(Kernel::Inflate, [(Text::latin1(from), from_index), (to, to_index)], count)?;
                return Some(Expansion::Void);
            }
            (
                name @ ("compress" | "implEncodeISOArray" | "implEncodeAsciiArray"),
                &[from, from_index, to, to_index, count],
            ) => {
                let kernel =
                    if name == "implEncodeAsciiArray" { Kernel::CompressAscii } else { Kernel::CompressLatin1 };
                let done = self.convert_text(
                    kernel,
                    [(Text::utf16(from, first), from_index), (Text::latin1(to), to_index)],
                    count,
                )?;
                if name != "compress" {
                    return Some(Expansion::Value(done));
                }
                // What this returns for a char that does not fit differs between releases.
                self.return_if(site, Test::Equal.of(done, count), 0.99, count);
                self.call(site);
                return Some(Expansion::Finished);
            }
            // A fault in a stub would kill the VM, so memory outside the heap is left to the bytecode.
            ("vectorizedMismatch", &[a, a_offset, b, b_offset, count, scale])
                if [a, b].iter().all(|&base| self.build.stamp(base).is_non_null()) =>
            {
                self.mismatch_at([[a, a_offset], [b, b_offset]], count, scale)
            }
            _ => return None,
        };
        Some(Expansion::Value(result))
    }

    fn unit(&self, text: Text) -> Access {
        let element = self.build.element(text.stored);
        if text.is_chars { Access { scale: Some(1), ..element.seen_as(Kind::Char) } } else { element }
    }

    fn unit_at(&mut self, text: Text, index: Value) -> Value {
        let access = self.unit(text);
        let unit = self.build.load(access, &[text.array, index], Stamp::of_kind(access.kind));
        self.build.binary_by(Binary::And, unit, if text.is_chars { 0xffff } else { 0xff })
    }

    fn checked_length(&mut self, text: Text, trap: Trap) -> Value {
        self.guard_not_null(text.array, trap);
        let length = self.build.array_length(text.array);
        self.build.binary_by(Binary::Shr, length, (text.is_chars && text.stored == Kind::Byte).into())
    }

    fn checked_part(&mut self, text: Text, start: Value, count: Value, trap: Trap) {
        let length = self.checked_length(text, trap);
        self.guard_part(length, start, count, trap);
    }

    fn unit_address(&mut self, text: Text, index: Value) -> Value {
        self.build.address(self.unit(text), &[text.array, index])
    }

    /// The result is at most the count, which is the third argument.
    fn run_kernel<const N: usize>(&mut self, kernel: Kernel, effect: Effect, args: [Value; N]) -> Value {
        let (ty, count) = (self.build.ty(args[2]), self.build.stamp(args[2]));
        let op = Op::Leaf { target: Routine::Kernel(kernel), effect };
        self.build.append_with(op, ty, &args, None, Stamp::range(0, count.high.max(0)))
    }

    /// The index of the first unit that differs, or the count.
    fn first_difference(&mut self, texts: [Text; 2], count: Value) -> Value {
        let (start, shift, count) = (self.build.int(0), texts[0].is_chars.into(), self.build.widen(count));
        let bytes = self.build.binary_by(Binary::Shl, count, shift);
        let [a, b] = texts.map(|text| self.unit_address(text, start));
        let offset = self.run_kernel(Kernel::Mismatch, Effect::Reads, [a, b, bytes]);
        let index = self.build.binary_by(Binary::Shr, offset, shift);
        self.build.unary(Unary::Convert, Ty::Int, index)
    }

    fn texts_equal(&mut self, site: &mut CallSite, texts: [Text; 2]) -> Option<Value> {
        let (trap, no) = (self.usual_case()?, self.build.int(0));
        let [length, other_length] = texts.map(|text| self.checked_length(text, trap));
        self.return_if(site, !Test::Equal.of(length, other_length), 0.4, no);
        if !texts[0].is_chars {
            self.return_whether_short_texts_equal(site, texts.map(|text| text.array), length);
        }
        let difference = self.first_difference(texts, length);
        Some(self.build.holds(Test::Equal.of(difference, length)))
    }

    /// Compares the two words that end with the bytes. Before the first byte come the class and the length, which agree.
    fn return_whether_short_texts_equal(&mut self, site: &mut CallSite, arrays: [Value; 2], length: Value) {
        let layout = &self.facts.vm.objects;
        if !layout.compressed_classes || layout.compact_headers {
            return;
        }
        let (most, zero) = (self.build.int(16), self.build.int(0));
        let longer = self.build.continue_if(!Test::Less.of(most, length), 0.8);
        let word =
            Access { offset: layout.elements(Kind::Byte) - 8, ..self.build.element(Kind::Byte).seen_as(Kind::Long) };
        let rest = self.build.binary_by(Binary::Sub, length, 8);
        let (ends, mut difference) = ([length, self.build.maximum(rest, zero)], self.build.long(0));
        for end in ends {
            let [a, b] = arrays.map(|array| self.build.load(word, &[array, end], Stamp::any(Ty::Long)));
            let bits = self.build.binary(Binary::Xor, a, b);
            difference = self.build.binary(Binary::Or, difference, bits);
        }
        let are_equal = self.build.is_zero(difference);
        let result = self.build.holds(are_equal);
        self.return_to(site, Some(result));
        self.build.resume_if_any(longer);
    }

    fn compare_texts(&mut self, site: &mut CallSite, texts: [Text; 2]) -> Option<Value> {
        let trap = self.usual_case()?;
        let [length, other_length] = texts.map(|text| self.checked_length(text, trap));
        let shorter = self.build.minimum(length, other_length);
        let index = self.first_difference(texts, shorter);
        let is_prefix = self.build.continue_if(!Test::Equal.of(index, shorter), 0.7);
        let [a, b] = texts.map(|text| self.unit_at(text, index));
        let difference = self.build.binary(Binary::Sub, a, b);
        self.return_to(site, Some(difference));
        self.build.resume_if_any(is_prefix);
        Some(self.build.binary(Binary::Sub, length, other_length))
    }

    fn index_of_char(
        &mut self,
        site: &mut CallSite,
        text: Text,
        char: Value,
        start: Value,
        end: Value,
    ) -> Option<Value> {
        let (trap, none) = (self.usual_case()?, self.build.int(-1));
        let (kernel, chars) = if text.is_chars { (Kernel::FindChar, 1 << 16) } else { (Kernel::FindByte, 1 << 8) };
        let fits = Test::Below.of(char, self.build.int(chars));
        self.guard(fits, trap);
        let count = self.build.binary(Binary::Sub, end, start);
        self.checked_part(text, start, count, trap);
        let address = self.unit_address(text, start);
        let found = self.run_kernel(kernel, Effect::Reads, [address, char, count]);
        self.return_if(site, Test::Equal.of(found, count), 0.5, none);
        Some(self.build.binary(Binary::Add, start, found))
    }

    /// Each text comes with its length.
    fn index_of_text(&mut self, site: &mut CallSite, texts: [(Text, Value); 2], start: Value) -> Option<Value> {
        let [(text, length), (sought, sought_length)] = texts;
        let (trap, zero, none) = (self.usual_case()?, self.build.int(0), self.build.int(-1));
        self.guard(Test::Less.of(zero, sought_length), trap);
        self.checked_part(sought, zero, sought_length, trap);
        let rest = self.build.binary(Binary::Sub, length, start);
        self.checked_part(text, start, rest, trap);
        self.return_if(site, Test::Less.of(rest, sought_length), 0.1, none);
        let spare = self.build.binary(Binary::Sub, rest, sought_length);
        let places = self.build.binary_by(Binary::Add, spare, 1);
        let args = [self.unit_address(text, start), self.unit_address(sought, zero), places, sought_length];
        let found =
            self.run_kernel(if text.is_chars { Kernel::FindChars } else { Kernel::FindBytes }, Effect::Reads, args);
        self.return_if(site, Test::Equal.of(found, places), 0.5, none);
        Some(self.build.binary(Binary::Add, start, found))
    }

    fn count_positives(&mut self, array: Value, start: Value, count: Value) -> Option<Value> {
        self.checked_part(Text::latin1(array), start, count, self.usual_case()?);
        let address = self.unit_address(Text::latin1(array), start);
        Some(self.run_kernel(Kernel::FindNegative, Effect::Reads, [address, count, count]))
    }

    /// The source comes first. Returns how many units were converted.
    fn convert_text(&mut self, kernel: Kernel, parts: [(Text, Value); 2], count: Value) -> Option<Value> {
        let trap = self.usual_case()?;
        parts.into_iter().for_each(|(text, start)| self.checked_part(text, start, count, trap));
        let [from, to] = parts.map(|(text, start)| self.unit_address(text, start));
        Some(self.run_kernel(kernel, Effect::Writes(self.unit(parts[1].0).alias), [from, to, count]))
    }

    /// Each place is a base and an offset, as for `Unsafe`. -1 says that no element differs and none is left to check.
    fn mismatch_at(&mut self, places: [[Value; 2]; 2], count: Value, scale: Value) -> Value {
        let count = self.build.unary(Unary::ZeroExtend, Ty::Long, count);
        let bytes = self.build.binary(Binary::Shl, count, scale);
        let access = Access::indexed(Kind::Byte, Alias::Unknown, 0, 0);
        let [a, b] = places.map(|place| self.build.address(access, &place));
        let offset = self.run_kernel(Kernel::Mismatch, Effect::Reads, [a, b, bytes]);
        let index = self.build.binary(Binary::Shr, offset, scale);
        let (index, none) = (self.build.unary(Unary::Convert, Ty::Int, index), self.build.int(-1));
        self.build.select(Test::Equal.of(offset, bytes), none, index)
    }
}
