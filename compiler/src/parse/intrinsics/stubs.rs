//! Checksums, digests, ciphers and `BigInteger`, through the VM's own stubs. The JDK checks the arguments before each of
//! these methods, and the VM has a stub only where the processor allows.

use std::sync::Arc;

use super::{Expansion, Parser};
use crate::facts::{ClassId, ClassInfo, Field, Kind, MethodInfo, Need, Symbol};
use crate::ir::*;

/// The class, its stubs for one block and for many, and the kind of its state.
const DIGESTS: [(&str, [Symbol; 2], Kind); 4] = [
    ("sun/security/provider/MD5", [Symbol::Md5Block, Symbol::Md5Blocks], Kind::Int),
    ("sun/security/provider/SHA", [Symbol::Sha1Block, Symbol::Sha1Blocks], Kind::Int),
    ("sun/security/provider/SHA2", [Symbol::Sha256Block, Symbol::Sha256Blocks], Kind::Int),
    ("sun/security/provider/SHA5", [Symbol::Sha512Block, Symbol::Sha512Blocks], Kind::Long),
];
const AES: &str = "com/sun/crypto/provider/AESCrypt";

/// An argument of a stub.
#[derive(Clone, Copy)]
enum Passed {
    Number(Value),
    /// The address of an array's first element, or of that at an index.
    Start(Kind, Value),
    Bytes(Value, Value),
    FieldOf(Access, Value),
}

use Passed::*;

impl Parser<'_> {
    pub(super) fn stub_intrinsic(
        &mut self,
        holder: &ClassInfo,
        method: &MethodInfo,
        args: &[Value],
    ) -> Option<Expansion> {
        let result = match holder.name.rsplit_once('/')? {
            ("java/util/zip", class) => self.checksum(class, method, args)?,
            ("java/math", "BigInteger") => self.big_integer(method, args)?,
            ("java/util", "Base64$Encoder" | "Base64$Decoder") => {
                let [_, from, start, end, to, rest @ ..] = args else { return None };
                let mut passed = vec![Start(Kind::Byte, *from), Number(*start), Number(*end), Start(Kind::Byte, *to)];
                passed.extend(rest.iter().copied().map(Number));
                self.call_stub(
                    if *method.name == *"encodeBlock" { Symbol::Base64Encode } else { Symbol::Base64Decode },
                    method,
                    &passed,
                )?
            }
            ("sun/security/provider", _) => self.digest(holder, method, args)?,
            ("com/sun/crypto/provider", _) => self.cipher(holder, method, args)?,
            _ => return None,
        };
        Some(if method.return_kind() == Kind::Void { Expansion::Void } else { Expansion::Value(result) })
    }

    fn call_stub(&mut self, name: Symbol, method: &MethodInfo, passed: &[Passed]) -> Option<Value> {
        let target = self.routine(name)?;
        let mut pass = |passed: &Passed| match *passed {
            Number(number) => number,
            Start(kind, array) => self.build.address(Access { scale: None, ..self.build.element(kind) }, &[array]),
            Bytes(array, index) => self.build.address(self.build.element(Kind::Byte), &[array, index]),
            FieldOf(access, object) => self.build.address(access, &[object]),
        };
        let args: Args = passed.iter().map(&mut pass).collect();
        let ty = if method.return_kind() == Kind::Int { Ty::Int } else { Ty::Void };
        Some(self.build.append(Op::Leaf { target, effect: Effect::Writes(Alias::Unknown) }, ty, &args, None))
    }

    fn checksum(&mut self, class: &str, method: &MethodInfo, args: &[Value]) -> Option<Value> {
        if let ("CRC32", "update", &[sum, byte]) = (class, &*method.name, args) {
            if !self.facts.vm.has(Symbol::Crc32Table) {
                return None;
            }
            let table = self.build.symbol(Symbol::Crc32Table);
            let inverted = self.build.binary_by(Binary::Xor, sum, -1);
            let mixed = self.build.binary(Binary::Xor, inverted, byte);
            let (index, rest) = (
                self.build.binary_by(Binary::And, mixed, 0xff),
                self.build.binary_by(Binary::UnsignedShr, inverted, 8),
            );
            let access = Access { scale: Some(2), ..Access::at(Kind::Int, Alias::Runtime, 0) };
            let entry = self.build.load(access, &[table, index], Stamp::any(Ty::Int));
            let next = self.build.binary(Binary::Xor, entry, rest);
            return Some(self.build.binary_by(Binary::Xor, next, -1));
        }
        let &[sum, data, start, length_or_end] = args else { return None };
        let length =
            if class == "CRC32C" { self.build.binary(Binary::Sub, length_or_end, start) } else { length_or_end };
        let data = if self.build.ty(data) == Ty::Ref {
            Bytes(data, start)
        } else {
            let start = self.build.widen(start);
            Number(self.build.binary(Binary::Add, data, start))
        };
        self.call_stub(
            match class {
                "CRC32" => Symbol::Crc32,
                "CRC32C" => Symbol::Crc32c,
                _ => Symbol::Adler32,
            },
            method,
            &[Number(sum), data, Number(length)],
        )
    }

    fn big_integer(&mut self, method: &MethodInfo, args: &[Value]) -> Option<Value> {
        let ints = |array| Start(Kind::Int, array);
        let (name, passed, result) = match (&*method.name, args) {
            ("implMultiplyToLen", &[x, x_length, y, y_length, z]) => {
                self.routine(Symbol::MultiplyToLen)?;
                let length = self.build.binary(Binary::Add, x_length, y_length);
                let z = self.with_room(z, length)?;
                (
                    Symbol::MultiplyToLen,
                    vec![ints(x), Number(x_length), ints(y), Number(y_length), ints(z), Number(length)],
                    Some(z),
                )
            }
            ("implSquareToLen", &[x, length, z, z_length]) => {
                (Symbol::SquareToLen, vec![ints(x), Number(length), ints(z), Number(z_length)], Some(z))
            }
            ("implMulAdd", &[to, from, offset, length, factor]) => {
                let whole = self.build.array_length(to);
                let end = self.build.binary(Binary::Sub, whole, offset);
                (Symbol::MulAdd, vec![ints(to), ints(from), Number(end), Number(length), Number(factor)], None)
            }
            ("implMontgomeryMultiply", &[a, b, modulus, length, inverse, z]) => (
                Symbol::MontgomeryMultiply,
                vec![ints(a), ints(b), ints(modulus), Number(length), Number(inverse), ints(z)],
                Some(z),
            ),
            ("implMontgomerySquare", &[a, modulus, length, inverse, z]) => (
                Symbol::MontgomerySquare,
                vec![ints(a), ints(modulus), Number(length), Number(inverse), ints(z)],
                Some(z),
            ),
            (worker @ ("shiftLeftImplWorker" | "shiftRightImplWorker"), &[to, from, index, bits, count]) => {
                let name = if worker.contains("Left") { Symbol::BigShiftLeft } else { Symbol::BigShiftRight };
                (name, vec![ints(to), ints(from), Number(index), Number(bits), Number(count)], None)
            }
            _ => return None,
        };
        self.call_stub(name, method, &passed).map(|returned| result.unwrap_or(returned))
    }

    /// The array of ints, or a new one if it is null or shorter.
    fn with_room(&mut self, array: Value, length: Value) -> Option<Value> {
        self.guard_not_negative(length, self.usual_case()?);
        let is_null = self.build.is_null(array);
        let mut lacking = Vec::from_iter(self.build.continue_if(!is_null, 0.5));
        let room = self.build.array_length(array);
        lacking.extend(self.build.continue_if(!Test::Less.of(room, length), 0.9));
        let mut paths = Vec::from_iter(self.build.leave().map(|edge| (edge, Some(array))));
        self.build.merge(lacking);
        let class = self.build.class(self.facts.array_class(Kind::Int));
        let fresh = self.allocate_array(class, Kind::Int, length);
        paths.extend(self.build.leave().map(|edge| (edge, Some(fresh))));
        self.build.join(paths).or(Some(fresh))
    }

    fn named_field(&self, class: ClassId, name: &str) -> Option<(Field, Access)> {
        let field = self.facts.fields(class, Need::Wanted)?.iter().rfind(|field| *field.name == *name)?.clone();
        let access = self.field_access(&*self.facts.class(field.holder, Need::Wanted)?, &field);
        Some((field, access))
    }

    fn read(&mut self, class: ClassId, name: &str, object: Value) -> Option<Value> {
        let (field, access) = self.named_field(class, name)?;
        Some(self.build.load(access, &[object], Stamp::of_kind(field.kind)))
    }

    /// The wanted ones among the classes that the method's calls have seen, and their near superclasses.
    fn seen_by(&self, method: &MethodInfo, is_wanted: impl Fn(&ClassInfo) -> bool) -> Vec<Arc<ClassInfo>> {
        let mut classes: Vec<Arc<ClassInfo>> = Vec::new();
        let profile = self.facts.profile(method.id, Need::Wanted).unwrap_or_default();
        for &(seen, _) in profile.records.iter().flat_map(|record| &record.classes) {
            let class = |id: Option<ClassId>| self.facts.class(id?, Need::Wanted);
            let found = std::iter::successors(class(Some(seen)), |below| class(below.superclass))
                .take(3)
                .find(|it| is_wanted(it));
            classes.extend(found.filter(|found| !classes.contains(found)));
        }
        classes
    }

    fn digest(&mut self, holder: &ClassInfo, method: &MethodInfo, args: &[Value]) -> Option<Value> {
        let kind_of = |class: &ClassInfo| DIGESTS.iter().find(|digest| class.is(digest.0));
        if let ("implCompress0", &[digest, data, start]) = (&*method.name, args) {
            let &(_, name, kind) = kind_of(holder)?;
            let state = self.read(holder.id, "state", digest)?;
            return self.call_stub(name[0], method, &[Bytes(data, start), Start(kind, state)]);
        }
        let ("implCompressMultiBlock0", &[digest, data, start, limit]) = (&*method.name, args) else { return None };
        // With several kinds of digest the bytecode's loop calls their stubs, one block at a time.
        let [class] = &self.seen_by(method, |class| kind_of(class).is_some())[..] else { return None };
        let (&(_, name, kind), trap) = (kind_of(class)?, self.usual_case()?);
        let name = name[1];
        self.routine(name)?;
        let is_that = self.build.is_instance(digest, class.id, false, Null::Fails);
        self.guard(is_that, trap);
        self.guard(!Test::Less.of(limit, start), trap);
        let state = self.read(class.id, "state", digest)?;
        self.call_stub(name, method, &[Bytes(data, start), Start(kind, state), Number(start), Number(limit)])
    }

    /// The round keys of the cipher that a mode of operation has, on the speculation that it is AES.
    fn embedded_keys(&mut self, stub: Symbol, method: &MethodInfo, mode: Value) -> Option<Passed> {
        self.routine(stub)?;
        let (field, _) = self.named_field(method.holder, "embeddedCipher")?;
        let only = || self.facts.hierarchy(field.class?, Need::Incidental)?.concrete_subtype;
        let only = || self.facts.class(only()?, Need::Wanted).filter(|class| class.is(AES));
        let aes = self.seen_by(method, |class| class.is(AES)).pop().or_else(only)?;
        let cipher = self.read(method.holder, "embeddedCipher", mode)?;
        let is_aes = self.build.is_instance(cipher, aes.id, false, Null::Fails);
        self.guard(is_aes, self.usual_case()?);
        Some(Start(Kind::Int, self.read(aes.id, "K", cipher)?))
    }

    fn cipher(&mut self, holder: &ClassInfo, method: &MethodInfo, args: &[Value]) -> Option<Value> {
        let directed = |encrypt, decrypt| if method.name.contains("Encrypt") { encrypt } else { decrypt };
        let (name, passed) = match (holder.name.rsplit('/').next()?, args) {
            ("AESCrypt", &[aes, from, from_index, to, to_index]) if method.name.ends_with("Block") => {
                let keys = Start(Kind::Int, self.read(holder.id, "K", aes)?);
                (
                    directed(Symbol::AesEncryptBlock, Symbol::AesDecryptBlock),
                    vec![Bytes(from, from_index), Bytes(to, to_index), keys],
                )
            }
            (
                class @ ("CipherBlockChaining" | "ElectronicCodeBook" | "CounterMode"),
                &[mode, from, from_index, length, to, to_index],
            ) => {
                let name = match class {
                    "CipherBlockChaining" => directed(Symbol::AesCbcEncrypt, Symbol::AesCbcDecrypt),
                    "ElectronicCodeBook" => directed(Symbol::AesEcbEncrypt, Symbol::AesEcbDecrypt),
                    _ => Symbol::AesCounterMode,
                };
                let mut passed =
                    vec![Bytes(from, from_index), Bytes(to, to_index), self.embedded_keys(name, method, mode)?];
                let mut bytes = |field| Some(Start(Kind::Byte, self.read(holder.id, field, mode)?));
                match class {
                    "CipherBlockChaining" => passed.extend([bytes("r")?, Number(length)]),
                    "ElectronicCodeBook" => passed.push(Number(length)),
                    _ => {
                        passed.extend([bytes("counter")?, Number(length), bytes("encryptedCounter")?]);
                        passed.push(FieldOf(self.named_field(holder.id, "used")?.1, mode));
                    }
                }
                // The stub reads each block again after it has written it.
                if name == Symbol::AesCbcDecrypt {
                    self.guard(!Test::Equal.of(from, to), self.usual_case()?);
                }
                (name, passed)
            }
            ("GHASH", &[data, start, blocks, state, key]) => {
                let passed = vec![Start(Kind::Long, state), Start(Kind::Long, key), Bytes(data, start), Number(blocks)];
                (Symbol::Ghash, passed)
            }
            ("ChaCha20Cipher", &[state, stream]) => {
                (Symbol::ChaCha20, vec![Start(Kind::Int, state), Start(Kind::Byte, stream)])
            }
            ("Poly1305", &[_, data, start, length, sum, key]) => {
                let passed = vec![Bytes(data, start), Number(length), Start(Kind::Long, sum), Start(Kind::Long, key)];
                (Symbol::Poly1305, passed)
            }
            _ => return None,
        };
        self.call_stub(name, method, &passed)
    }
}
