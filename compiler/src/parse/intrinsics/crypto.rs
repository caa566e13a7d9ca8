//! Digests and ciphers, through the VM's stubs. Those take the state that the JDK keeps in fields of these objects.

use std::sync::Arc;

use super::stubs::Passed::{self, *};
use super::stubs::call_stub;
use super::{Expansion, Invocation, Parser};
use crate::facts::{ClassId, ClassInfo, Field, Kind, MethodInfo, Need, Symbol};
use crate::ir::*;

const AES: &str = "com/sun/crypto/provider/AESCrypt";
/// A profile has a class such as `SHA2$SHA256`, and the stub goes by that or one of the two above it.
const SEARCHED_CLASSES: usize = 3;

struct Digest {
    one_block: Symbol,
    many_blocks: Symbol,
    /// Of the elements of its state.
    state: Kind,
}

impl Digest {
    fn of(class: &ClassInfo) -> Option<Self> {
        if !class.is_jdk {
            return None;
        }
        Some(match class.name.strip_prefix("sun/security/provider/")? {
            "MD5" => Self { one_block: Symbol::Md5Block, many_blocks: Symbol::Md5Blocks, state: Kind::Int },
            "SHA" => Self { one_block: Symbol::Sha1Block, many_blocks: Symbol::Sha1Blocks, state: Kind::Int },
            "SHA2" => Self { one_block: Symbol::Sha256Block, many_blocks: Symbol::Sha256Blocks, state: Kind::Int },
            "SHA5" => Self { one_block: Symbol::Sha512Block, many_blocks: Symbol::Sha512Blocks, state: Kind::Long },
            _ => return None,
        })
    }
}

fn named_field(parser: &Parser, class: ClassId, name: &str) -> Option<Field> {
    let fields = parser.facts.fields(class, Need::Wanted)?;
    fields.iter().rfind(|field| *field.name == *name).cloned()
}

fn named_access(parser: &Parser, class: ClassId, name: &str) -> Option<Access> {
    let field = named_field(parser, class, name)?;
    let holder = parser.facts.class(field.holder, Need::Wanted)?;
    Some(parser.field_access(&holder, &field))
}

fn read(parser: &mut Parser, class: ClassId, name: &str, object: Value) -> Option<Value> {
    let access = named_access(parser, class, name)?;
    Some(parser.build.load(access, &[object], Stamp::of_kind(access.kind)))
}

/// The wanted ones among the classes that the method's calls have seen, and their near superclasses.
fn seen_by(parser: &Parser, method: &MethodInfo, is_wanted: fn(&ClassInfo) -> bool) -> Vec<Arc<ClassInfo>> {
    let mut classes = Vec::new();
    let profile = parser.facts.profile(method.id, Need::Wanted).unwrap_or_default();
    for &(seen, _count) in profile.records.iter().flat_map(|record| &record.classes) {
        if let Some(found) = wanted_superclass(parser, seen, is_wanted)
            && !classes.contains(&found)
        {
            classes.push(found);
        }
    }
    classes
}

fn wanted_superclass(parser: &Parser, mut class: ClassId, is_wanted: fn(&ClassInfo) -> bool) -> Option<Arc<ClassInfo>> {
    for _ in 0..SEARCHED_CLASSES {
        let info = parser.facts.class(class, Need::Wanted)?;
        if is_wanted(&info) {
            return Some(info);
        }
        class = info.superclass?;
    }
    None
}

pub fn compress_block(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [object, data, start] = call.args();
    let digest = Digest::of(call.holder)?;
    let state = read(parser, call.holder.id, "state", object)?;
    call_stub(parser, call, digest.one_block, &[Bytes(data, start), Start(digest.state, state)])
}

pub fn compress_blocks(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [object, data, start, limit] = call.args();
    let seen = seen_by(parser, call.method, |class| Digest::of(class).is_some());
    // With several kinds of digest the bytecode's loop calls their stubs, one block at a time.
    let [class] = &seen[..] else { return None };
    let digest = Digest::of(class)?;
    let trap = parser.usual_case()?;
    if !parser.facts.vm.has(digest.many_blocks) {
        return None;
    }
    let is_that_digest = parser.build.is_instance(object, class.id, false, Null::Fails);
    parser.guard(is_that_digest, trap);
    parser.guard(!Test::Less.of(limit, start), trap);
    let state = read(parser, class.id, "state", object)?;
    let passed = [Bytes(data, start), Start(digest.state, state), Number(start), Number(limit)];
    call_stub(parser, call, digest.many_blocks, &passed)
}

pub fn aes_block(parser: &mut Parser, call: &mut Invocation, stub: Symbol) -> Option<Expansion> {
    let [aes, from, from_index, to, to_index] = call.args();
    let keys = read(parser, call.holder.id, "K", aes)?;
    call_stub(parser, call, stub, &[Bytes(from, from_index), Bytes(to, to_index), Start(Kind::Int, keys)])
}

/// The round keys of the cipher that a mode of operation has, on the speculation that it is AES.
fn embedded_keys(parser: &mut Parser, call: &Invocation, stub: Symbol) -> Option<Passed> {
    if !parser.facts.vm.has(stub) {
        return None;
    }
    let field = named_field(parser, call.holder.id, "embeddedCipher")?;
    let aes = aes_class(parser, call.method, &field)?;
    let cipher = read(parser, call.holder.id, "embeddedCipher", call.args[0])?;
    let is_aes = parser.build.is_instance(cipher, aes, false, Null::Fails);
    let trap = parser.usual_case()?;
    parser.guard(is_aes, trap);
    Some(Start(Kind::Int, read(parser, aes, "K", cipher)?))
}

/// If the method has seen it, or it is the only cipher that the field could hold so far.
fn aes_class(parser: &Parser, method: &MethodInfo, cipher: &Field) -> Option<ClassId> {
    if let Some(seen) = seen_by(parser, method, |class| class.is(AES)).pop() {
        return Some(seen.id);
    }
    let only = parser.facts.hierarchy(cipher.class?, Need::Incidental)?.concrete_subtype?;
    if parser.facts.class(only, Need::Wanted)?.is(AES) { Some(only) } else { None }
}

pub fn code_book(parser: &mut Parser, call: &mut Invocation, stub: Symbol) -> Option<Expansion> {
    let [_, from, from_index, length, to, to_index] = call.args();
    let keys = embedded_keys(parser, call, stub)?;
    call_stub(parser, call, stub, &[Bytes(from, from_index), Bytes(to, to_index), keys, Number(length)])
}

pub fn block_chaining(parser: &mut Parser, call: &mut Invocation, stub: Symbol) -> Option<Expansion> {
    let [mode, from, from_index, length, to, to_index] = call.args();
    let keys = embedded_keys(parser, call, stub)?;
    let last_block = read(parser, call.holder.id, "r", mode)?;
    // That stub reads each block again after it has written it.
    if stub == Symbol::AesCbcDecrypt {
        let trap = parser.usual_case()?;
        parser.guard(!Test::Equal.of(from, to), trap);
    }
    let passed = [Bytes(from, from_index), Bytes(to, to_index), keys, Start(Kind::Byte, last_block), Number(length)];
    call_stub(parser, call, stub, &passed)
}

pub fn counter_mode(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [mode, from, from_index, length, to, to_index] = call.args();
    let keys = embedded_keys(parser, call, Symbol::AesCounterMode)?;
    let counter = read(parser, call.holder.id, "counter", mode)?;
    let encrypted_counter = read(parser, call.holder.id, "encryptedCounter", mode)?;
    let used = named_access(parser, call.holder.id, "used")?;
    let passed = [
        Bytes(from, from_index),
        Bytes(to, to_index),
        keys,
        Start(Kind::Byte, counter),
        Number(length),
        Start(Kind::Byte, encrypted_counter),
        FieldOf(used, mode),
    ];
    call_stub(parser, call, Symbol::AesCounterMode, &passed)
}

pub fn ghash(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [data, start, blocks, state, key] = call.args();
    let passed = [Start(Kind::Long, state), Start(Kind::Long, key), Bytes(data, start), Number(blocks)];
    call_stub(parser, call, Symbol::Ghash, &passed)
}

pub fn chacha20(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [state, key_stream] = call.args();
    call_stub(parser, call, Symbol::ChaCha20, &[Start(Kind::Int, state), Start(Kind::Byte, key_stream)])
}

pub fn poly1305(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [_, data, start, length, sum, key] = call.args();
    let passed = [Bytes(data, start), Number(length), Start(Kind::Long, sum), Start(Kind::Long, key)];
    call_stub(parser, call, Symbol::Poly1305, &passed)
}
