//! `Math`, and the bit operations of the wrapper classes.

use super::{CallSite, Expansion, Parser};
use crate::facts::{ClassInfo, MethodInfo, Need, Symbol};
use crate::ir::*;

const TWO: i64 = 2f64.to_bits() as i64;

impl Parser<'_> {
    pub(super) fn math_intrinsic(
        &mut self,
        holder: &ClassInfo,
        method: &MethodInfo,
        args: &[Value],
    ) -> Option<Expansion> {
        let ty = self.build.ty(*args.first()?);
        let one = self.build.graph.constant(ty, 1);
        let result = match (&*method.name, args) {
            ("abs", &[a]) => self.build.unary(Unary::Abs, ty, a),
            ("sqrt", &[a]) => self.build.unary(Unary::Sqrt, ty, a),
            ("floor", &[a]) if self.target.supports(Unary::Floor) => self.build.unary(Unary::Floor, ty, a),
            ("ceil", &[a]) if self.target.supports(Unary::Ceil) => self.build.unary(Unary::Ceil, ty, a),
            ("rint", &[a]) if self.target.supports(Unary::Rint) => self.build.unary(Unary::Rint, ty, a),
            ("min", &[a, b]) if !ty.is_float() => self.build.minimum(a, b),
            ("max", &[a, b]) if !ty.is_float() => self.build.maximum(a, b),
            ("fma", [_, _, _]) if self.target.has_fused_multiply_add => {
                self.build.pure(Op::FusedMultiplyAdd, ty, args, Stamp::any(ty))
            }
            ("multiplyHigh", &[a, b]) => self.build.binary(Binary::MulHigh, a, b),
            ("unsignedMultiplyHigh", &[a, b]) => self.build.binary(Binary::UnsignedMulHigh, a, b),
            ("addExact", &[a, b]) => self.exactly(Binary::Add, a, b)?,
            ("subtractExact", &[a, b]) => self.exactly(Binary::Sub, a, b)?,
            ("multiplyExact", &[a, b]) if self.build.ty(b) == ty => self.exactly(Binary::Mul, a, b)?,
            ("incrementExact", &[a]) => self.exactly(Binary::Add, a, one)?,
            ("decrementExact", &[a]) => self.exactly(Binary::Sub, a, one)?,
            ("pow", &[a, b]) if holder.is("java/lang/Math") && self.build.graph.bits(b) == Some(TWO) => {
                self.build.binary(Binary::Mul, a, a)
            }
            // The interpreter uses the same stubs, so all tiers agree to the bit.
            (name @ ("sin" | "cos" | "tan" | "exp" | "log" | "log10" | "pow" | "tanh" | "cbrt"), _)
                if holder.is("java/lang/Math") =>
            {
                let target = self.routine(match name {
                    "sin" => Symbol::Sin,
                    "cos" => Symbol::Cos,
                    "tan" => Symbol::Tan,
                    "exp" => Symbol::Exp,
                    "log" => Symbol::Log,
                    "log10" => Symbol::Log10,
                    "pow" => Symbol::Pow,
                    "tanh" => Symbol::Tanh,
                    _ => Symbol::Cbrt,
                })?;
                self.build.pure(Op::Leaf { target, effect: Effect::Pure }, ty, args, Stamp::any(ty))
            }
            _ => return None,
        };
        Some(Expansion::Value(result))
    }

    fn exactly(&mut self, operation: Binary, a: Value, b: Value) -> Option<Value> {
        self.guard(!Test::Overflows(operation).of(a, b), self.usual_case()?);
        Some(self.build.binary(operation, a, b))
    }

    pub(super) fn bit_intrinsic(&mut self, method: &MethodInfo, args: &[Value]) -> Option<Expansion> {
        let &[value] = args else { return None };
        let operation = match &*method.name {
            "floatToRawIntBits" | "intBitsToFloat" | "doubleToRawLongBits" | "longBitsToDouble" => Unary::Reinterpret,
            "bitCount" => Unary::BitCount,
            "numberOfLeadingZeros" => Unary::LeadingZeros,
            "numberOfTrailingZeros" => Unary::TrailingZeros,
            "floatToFloat16" => Unary::ToHalf,
            "float16ToFloat" => Unary::FromHalf,
            "reverseBytes" => Unary::ReverseBytes,
            _ => return None,
        };
        if !self.target.supports(operation) {
            return None;
        }
        Some(Expansion::Value(self.build.unary(operation, Ty::of(method.return_kind()), value)))
    }

    /// Inlines `valueOf`, and marks its result so that later passes can do without the box.
    pub(super) fn box_value(
        &mut self,
        site: &mut CallSite,
        holder: &ClassInfo,
        method: &MethodInfo,
        args: &[Value],
    ) -> Option<Expansion> {
        if self.request.keep_boxes {
            return None;
        }
        let fields = self.facts.fields(holder.id, Need::Wanted)?;
        let [field] = &fields[..] else { return None };
        let (method, earlier) = (self.facts.method(method.id, Need::Incidental)?, site.results.len());
        self.inline(site, &method, args).then_some(())?;
        let Some(object) = self.build.join(site.results.split_off(earlier)) else { return Some(Expansion::Finished) };
        let (op, number) = (Op::Boxed(self.field_access(holder, field)), self.build.narrow(field.kind, args[0]));
        Some(Expansion::Value(self.build.pure(op, Ty::Ref, &[object, number], Stamp::exactly(holder.id))))
    }

    pub(super) fn check_index_intrinsic(&mut self, method: &MethodInfo, args: &[Value]) -> Option<Expansion> {
        let ("checkIndex", &[index, length, _]) = (&*method.name, args) else { return None };
        let trap = self.usual_case()?;
        self.guard_not_negative(length, trap);
        self.guard(Test::Below.of(index, length), trap);
        Some(Expansion::Value(index))
    }
}
