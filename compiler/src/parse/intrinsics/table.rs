//! The table of intrinsics. `tests/e2e/intrinsics.rs` demands a check of each.
//!
//! A row has a method's name, the start of its descriptor, and the function that expands it, with any further arguments
//! of that. Braces list alternatives, as in a shell. A row counts only where the JDK has the method, and that is native
//! or an `@IntrinsicCandidate`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::*;
use crate::facts::Kind;
use crate::ir::MemoryOrder::{Acquire, Opaque, Plain, Release, Volatile};

type Expand = fn(&mut Parser, &mut Invocation) -> Option<Expansion>;

struct Row {
    classes: &'static str,
    names: &'static str,
    descriptors: &'static str,
    expand: Expand,
}

macro_rules! rows {
    ($($classes:literal {
        $($names:literal $descriptors:expr => $module:ident::$function:ident $(($($argument:expr),*))?;)*
    })*) => {
        &[$($(Row {
            classes: $classes,
            names: $names,
            descriptors: $descriptors,
            expand: |parser, call| $module::$function(parser, call $($(, $argument)*)?),
        },)*)*]
    };
}

/// The descriptors of `Unsafe`'s accesses: a base, an offset, and no, one or two values.
const GET: &str = "(Ljava/lang/Object;J)";
const PUT: &str = "(Ljava/lang/Object;J{Z,B,C,S,I,J,F,D,Ljava/lang/Object;})";
const COMPARE: &str = "(Ljava/lang/Object;J{II,JJ,Ljava/lang/Object;Ljava/lang/Object;})";
/// Of a method that takes whatever its call site passes.
const ANY: &str = "(";

const ROWS: &[Row] = rows! {
    "java/lang/Object" {
        "<init>" "()" => objects::construct;
        "getClass" "()" => objects::get_class;
        "hashCode" "()" => objects::identity_hash;
        "clone" "()" => copies::clone;
    }
    "java/lang/System" {
        "identityHashCode" "(Ljava/lang/Object;)" => objects::identity_hash;
        "arraycopy" "(Ljava/lang/Object;ILjava/lang/Object;II)" => copies::arraycopy;
        "nanoTime" "()" => objects::clock(Symbol::TimeNanos);
        "currentTimeMillis" "()" => objects::clock(Symbol::TimeMillis);
    }
    "java/lang/Thread" {
        "onSpinWait" "()" => objects::on_spin_wait;
        "currentThread" "()" => objects::current_thread;
        "currentCarrierThread" "()" => objects::current_carrier_thread;
    }
    "java/lang/ref/Reference" {
        "refersTo0" "(Ljava/lang/Object;)" => objects::refers_to(Strength::Weak);
        "reachabilityFence" "(Ljava/lang/Object;)" => objects::reachability_fence;
    }
    "java/lang/ref/PhantomReference" {
        "refersTo0" "(Ljava/lang/Object;)" => objects::refers_to(Strength::Phantom);
    }
    "java/lang/Class" {
        "isPrimitive" "()" => classes::is_primitive;
        "isArray" "()" => classes::is_array;
        "isInterface" "()" => classes::is_interface;
        "isHidden" "()" => classes::is_hidden;
        "getModifiers" "()" => classes::get_modifiers;
        "getSuperclass" "()" => classes::get_superclass;
        "isInstance" "(Ljava/lang/Object;)" => classes::is_instance;
        "isAssignableFrom" "(Ljava/lang/Class;)" => classes::is_assignable_from;
        "cast" "(Ljava/lang/Object;)" => classes::cast;
    }
    "jdk/internal/reflect/Reflection" {
        "getCallerClass" "()" => classes::get_caller_class;
    }
    "java/lang/reflect/Array" {
        "getLength" "(Ljava/lang/Object;)" => copies::get_length;
        "newArray" "(Ljava/lang/Class;I)" => copies::new_array;
    }
    "java/util/Arrays" {
        "equals" "([B[B)" => strings::arrays_equal(Kind::Byte);
        "equals" "([C[C)" => strings::arrays_equal(Kind::Char);
        "copyOf" "([Ljava/lang/Object;ILjava/lang/Class;)" => copies::copy_of;
        "copyOfRange" "([Ljava/lang/Object;IILjava/lang/Class;)" => copies::copy_of_range;
    }
    "java/lang/invoke/MethodHandle" {
        "invokeBasic" ANY => handles::invoke_basic;
        "linkTo{Static,Special}" ANY => handles::link_to(handles::Binding::Exact);
        "linkTo{Virtual,Interface}" ANY => handles::link_to(handles::Binding::ByReceiver);
    }
    "java/lang/invoke/MethodHandleImpl" {
        "profileBoolean" "(Z[I)" => handles::profile_boolean;
        "isCompileConstant" "(Ljava/lang/Object;)" => handles::is_compile_constant;
    }

    "java/lang/{Math,StrictMath}" {
        "min" "({II,JJ})" => numbers::minimum;
        "max" "({II,JJ})" => numbers::maximum;
        "sqrt" "(D)" => numbers::unary(Unary::Sqrt);
    }
    "java/lang/Math" {
        "abs" "({I,J,F,D})" => numbers::unary(Unary::Abs);
        "floor" "(D)" => numbers::unary(Unary::Floor);
        "ceil" "(D)" => numbers::unary(Unary::Ceil);
        "rint" "(D)" => numbers::unary(Unary::Rint);
        "fma" "({FFF,DDD})" => numbers::fused_multiply_add;
        "multiplyHigh" "(JJ)" => numbers::binary(Binary::MulHigh);
        "unsignedMultiplyHigh" "(JJ)" => numbers::binary(Binary::UnsignedMulHigh);
        "addExact" "({II,JJ})" => numbers::exact(Binary::Add);
        "subtractExact" "({II,JJ})" => numbers::exact(Binary::Sub);
        "multiplyExact" "({II,JJ})" => numbers::exact(Binary::Mul);
        "incrementExact" "({I,J})" => numbers::exact_by_one(Binary::Add);
        "decrementExact" "({I,J})" => numbers::exact_by_one(Binary::Sub);
        "sin" "(D)" => numbers::by_stub(Symbol::Sin);
        "cos" "(D)" => numbers::by_stub(Symbol::Cos);
        "tan" "(D)" => numbers::by_stub(Symbol::Tan);
        "tanh" "(D)" => numbers::by_stub(Symbol::Tanh);
        "cbrt" "(D)" => numbers::by_stub(Symbol::Cbrt);
        "exp" "(D)" => numbers::by_stub(Symbol::Exp);
        "log" "(D)" => numbers::by_stub(Symbol::Log);
        "log10" "(D)" => numbers::by_stub(Symbol::Log10);
        "pow" "(DD)" => numbers::power;
    }
    "java/lang/{Byte,Character,Short,Integer,Long}" {
        "valueOf" "({B,C,S,I,J})" => numbers::value_of;
    }
    "java/lang/{Integer,Long}" {
        "bitCount" "({I,J})" => numbers::unary(Unary::BitCount);
        "numberOfLeadingZeros" "({I,J})" => numbers::unary(Unary::LeadingZeros);
        "numberOfTrailingZeros" "({I,J})" => numbers::unary(Unary::TrailingZeros);
        "reverseBytes" "({I,J})" => numbers::unary(Unary::ReverseBytes);
    }
    "java/lang/Float" {
        "floatToRawIntBits" "(F)" => numbers::unary(Unary::Reinterpret);
        "intBitsToFloat" "(I)" => numbers::unary(Unary::Reinterpret);
        "floatToFloat16" "(F)" => numbers::unary(Unary::ToHalf);
        "float16ToFloat" "(S)" => numbers::unary(Unary::FromHalf);
    }
    "java/lang/Double" {
        "doubleToRawLongBits" "(D)" => numbers::unary(Unary::Reinterpret);
        "longBitsToDouble" "(J)" => numbers::unary(Unary::Reinterpret);
    }
    "jdk/internal/util/Preconditions" {
        "checkIndex" "({II,JJ}Ljava/util/function/BiFunction;)" => numbers::check_index;
    }

    "java/lang/String{Latin1,UTF16}" {
        "equals" "([B[B)" => strings::equals;
        "compareTo" "([B[B)" => strings::compare_to;
        "indexOf" "([B[B)" => strings::index_of;
        "indexOf" "([BI[BII)" => strings::index_of_from;
        "indexOfChar" "([BIII)" => strings::index_of_char;
    }
    "java/lang/StringLatin1" {
        "inflate" "([BI[BII)" => strings::inflate(Kind::Byte);
        "inflate" "([BI[CII)" => strings::inflate(Kind::Char);
    }
    "java/lang/StringUTF16" {
        "getChar" "([BI)" => strings::get_char;
        "putChar" "([BII)" => strings::put_char;
        "compress" "([BI[BII)" => strings::compress(Kind::Byte);
        "compress" "([CI[BII)" => strings::compress(Kind::Char);
    }
    "java/lang/StringCoding" {
        "countPositives" "([BII)" => strings::count_positives;
        "hasNegatives" "([BII)" => strings::has_negatives;
        "implEncodeISOArray" "([BI[BII)" => strings::encode(Kind::Byte, Kernel::CompressLatin1);
        "implEncodeAsciiArray" "([CI[BII)" => strings::encode(Kind::Char, Kernel::CompressAscii);
    }
    "sun/nio/cs/ISO_8859_1$Encoder" {
        "implEncodeISOArray" "([CI[BII)" => strings::encode(Kind::Char, Kernel::CompressLatin1);
    }
    "jdk/internal/util/ArraysSupport" {
        "vectorizedMismatch" "(Ljava/lang/Object;JLjava/lang/Object;JII)" => strings::vectorized_mismatch;
    }

    "jdk/internal/misc/Unsafe" {
        "loadFence" "()" => memory::fence(Fence::ACQUIRE);
        "storeFence" "()" => memory::fence(Fence::RELEASE);
        "storeStoreFence" "()" => memory::fence(Fence::STORE_STORE);
        "fullFence" "()" => memory::fence(Fence::FULL);
        "allocateInstance" "(Ljava/lang/Class;)" => memory::allocate_instance;
        "copyMemory0" "(Ljava/lang/Object;JLjava/lang/Object;JJ)" => memory::copy_memory;

        "get{Boolean,Byte,Char,Short,Int,Long,Float,Double,Reference}" GET => memory::get_field_or_memory;
        "get{Boolean,Byte,Char,Short,Int,Long,Float,Double,Reference}Opaque" GET => memory::get(Opaque);
        "get{Boolean,Byte,Char,Short,Int,Long,Float,Double,Reference}Acquire" GET => memory::get(Acquire);
        "get{Boolean,Byte,Char,Short,Int,Long,Float,Double,Reference}Volatile" GET => memory::get(Volatile);
        "get{Char,Short,Int,Long}Unaligned" GET => memory::get(Plain);

        "put{Boolean,Byte,Char,Short,Int,Long,Float,Double,Reference}" PUT => memory::put_field_or_memory;
        "put{Boolean,Byte,Char,Short,Int,Long,Float,Double,Reference}Opaque" PUT => memory::put(Opaque);
        "put{Boolean,Byte,Char,Short,Int,Long,Float,Double,Reference}Release" PUT => memory::put(Release);
        "put{Boolean,Byte,Char,Short,Int,Long,Float,Double,Reference}Volatile" PUT => memory::put(Volatile);
        "put{Char,Short,Int,Long}Unaligned" PUT => memory::put(Plain);

        "getAndSet{Int,Long,Reference}" PUT => memory::update(Atomic::Exchange, Volatile);
        "getAndAdd{Int,Long}" PUT => memory::update(Atomic::Add, Volatile);
        "{compare,weakCompare}AndSet{Int,Long,Reference}" COMPARE => memory::update(Atomic::CompareAndSet, Volatile);
        "weakCompareAndSet{Int,Long,Reference}Plain" COMPARE => memory::update(Atomic::CompareAndSet, Plain);
        "weakCompareAndSet{Int,Long,Reference}Acquire" COMPARE => memory::update(Atomic::CompareAndSet, Acquire);
        "weakCompareAndSet{Int,Long,Reference}Release" COMPARE => memory::update(Atomic::CompareAndSet, Release);
        "compareAndExchange{Int,Long,Reference}" COMPARE => memory::update(Atomic::CompareAndExchange, Volatile);
        "compareAndExchange{Int,Long,Reference}Acquire" COMPARE => memory::update(Atomic::CompareAndExchange, Acquire);
        "compareAndExchange{Int,Long,Reference}Release" COMPARE => memory::update(Atomic::CompareAndExchange, Release);
    }

    "java/util/zip/CRC32" {
        "update" "(II)" => stubs::crc32_of_byte;
        "updateBytes0" "(I[BII)" => stubs::checksum_by_length(Symbol::Crc32);
        "updateByteBuffer0" "(IJII)" => stubs::checksum_by_length(Symbol::Crc32);
    }
    "java/util/zip/CRC32C" {
        "updateBytes" "(I[BII)" => stubs::checksum_by_end(Symbol::Crc32c);
        "updateDirectByteBuffer" "(IJII)" => stubs::checksum_by_end(Symbol::Crc32c);
    }
    "java/util/zip/Adler32" {
        "updateBytes" "(I[BII)" => stubs::checksum_by_length(Symbol::Adler32);
        "updateByteBuffer" "(IJII)" => stubs::checksum_by_length(Symbol::Adler32);
    }
    "java/util/Base64$Encoder" {
        "encodeBlock" "([BII[BIZ)" => stubs::base64(Symbol::Base64Encode);
    }
    "java/util/Base64$Decoder" {
        "decodeBlock" "([BII[BIZZ)" => stubs::base64(Symbol::Base64Decode);
    }
    "java/math/BigInteger" {
        "implMultiplyToLen" "([II[II[I)" => stubs::multiply_to_len;
        "implSquareToLen" "([II[II)" => stubs::into_array(Symbol::SquareToLen, 2);
        "implMontgomeryMultiply" "([I[I[IIJ[I)" => stubs::into_array(Symbol::MontgomeryMultiply, 5);
        "implMontgomerySquare" "([I[IIJ[I)" => stubs::into_array(Symbol::MontgomerySquare, 4);
        "implMulAdd" "([I[IIII)" => stubs::mul_add;
        "shiftLeftImplWorker" "([I[IIII)" => stubs::on_int_arrays(Symbol::BigShiftLeft);
        "shiftRightImplWorker" "([I[IIII)" => stubs::on_int_arrays(Symbol::BigShiftRight);
    }

    "sun/security/provider/{MD5,SHA,SHA2,SHA5}" {
        "implCompress0" "([BI)" => crypto::compress_block;
    }
    "sun/security/provider/DigestBase" {
        "implCompressMultiBlock0" "([BII)" => crypto::compress_blocks;
    }
    "com/sun/crypto/provider/AESCrypt" {
        "implEncryptBlock" "([BI[BI)" => crypto::aes_block(Symbol::AesEncryptBlock);
        "implDecryptBlock" "([BI[BI)" => crypto::aes_block(Symbol::AesDecryptBlock);
    }
    "com/sun/crypto/provider/CipherBlockChaining" {
        "implEncrypt" "([BII[BI)" => crypto::block_chaining(Symbol::AesCbcEncrypt);
        "implDecrypt" "([BII[BI)" => crypto::block_chaining(Symbol::AesCbcDecrypt);
    }
    "com/sun/crypto/provider/ElectronicCodeBook" {
        "implECBEncrypt" "([BII[BI)" => crypto::code_book(Symbol::AesEcbEncrypt);
        "implECBDecrypt" "([BII[BI)" => crypto::code_book(Symbol::AesEcbDecrypt);
    }
    "com/sun/crypto/provider/CounterMode" {
        "implCrypt" "([BII[BI)" => crypto::counter_mode;
    }
    "com/sun/crypto/provider/GHASH" {
        "processBlocks" "([BII[J[J)" => crypto::ghash;
    }
    "com/sun/crypto/provider/ChaCha20Cipher" {
        "implChaCha20Block" "([I[B)" => crypto::chacha20;
    }
    "com/sun/crypto/provider/Poly1305" {
        "processMultipleBlocks" "([BII[J[J)" => crypto::poly1305;
    }
};

struct Overload {
    descriptor_start: String,
    expand: Expand,
}

/// By the method's name.
type Methods = FxHashMap<String, Vec<Overload>>;

/// The rows with their braces spelt out, by the name of the class.
static CLASSES: LazyLock<FxHashMap<String, Methods>> = LazyLock::new(|| {
    let mut classes = FxHashMap::<String, Methods>::default();
    for row in ROWS {
        for class in spell_out(row.classes) {
            let methods = classes.entry(class).or_default();
            for name in spell_out(row.names) {
                let overloads = methods.entry(name).or_default();
                for descriptor_start in spell_out(row.descriptors) {
                    overloads.push(Overload { descriptor_start, expand: row.expand });
                }
            }
        }
    }
    classes
});

pub(super) fn find(holder: &ClassInfo, method: &MethodInfo) -> Option<Expand> {
    let methods = CLASSES.get(&*holder.name)?;
    let overloads = methods.get(&*method.name)?;
    let overload = overloads.iter().find(|overload| method.descriptor.starts_with(&overload.descriptor_start))?;
    Some(overload.expand)
}

/// Each method that has an intrinsic, as in `java/lang/Math.abs`.
pub fn intrinsic_names() -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (class, methods) in CLASSES.iter() {
        names.extend(methods.keys().map(|name| format!("{class}.{name}")));
    }
    names
}

fn spell_out(pattern: &str) -> Vec<String> {
    let Some((start, rest)) = pattern.split_once('{') else { return vec![pattern.into()] };
    let (choices, end) = rest.split_once('}').expect("braces pair up");
    choices.split(',').flat_map(|choice| spell_out(&format!("{start}{choice}{end}"))).collect()
}
