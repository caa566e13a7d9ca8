//! The only methods that may be expanded. `tests/e2e/intrinsics.rs` demands a row in its table for each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

/// Braces list alternatives, as in a shell. A name stands for all its overloads, in any JDK that has it.
const LIST: &[(&str, &str)] = &[
    ("java/lang/Object", "<init> getClass hashCode clone"),
    ("java/lang/System", "identityHashCode arraycopy nanoTime currentTimeMillis"),
    ("java/lang/Thread", "onSpinWait currentThread currentCarrierThread"),
    ("java/lang/ref/Reference", "refersTo0 reachabilityFence"),
    ("java/lang/ref/PhantomReference", "refersTo0"),
    ("java/lang/Class", "is{Primitive,Array,Interface,Hidden,Instance,AssignableFrom} get{Modifiers,Superclass} cast"),
    ("jdk/internal/reflect/Reflection", "getCallerClass"),
    ("java/lang/reflect/Array", "getLength newArray"),
    ("java/util/Arrays", "equals copyOf copyOfRange"),
    ("java/lang/{Math,StrictMath}", "min max sqrt"),
    ("java/lang/Math", "abs floor ceil rint fma sin cos tan exp log log10 pow tanh cbrt"),
    ("java/lang/Math", "{multiply,unsignedMultiply}High {add,subtract,multiply,increment,decrement}Exact"),
    ("java/lang/{Byte,Character,Short,Integer,Long}", "valueOf"),
    ("java/lang/{Integer,Long}", "bitCount numberOf{Leading,Trailing}Zeros reverseBytes"),
    ("java/lang/Float", "floatToRawIntBits intBitsToFloat floatToFloat16 float16ToFloat"),
    ("java/lang/Double", "doubleToRawLongBits longBitsToDouble"),
    ("java/lang/String{Latin1,UTF16}", "equals compareTo indexOf indexOfChar"),
    ("java/lang/StringLatin1", "inflate"),
    ("java/lang/StringUTF16", "getChar putChar compress"),
    ("java/lang/StringCoding", "countPositives hasNegatives implEncode{ISO,Ascii}Array"),
    ("sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray"),
    ("jdk/internal/util/ArraysSupport", "vectorizedMismatch"),
    ("jdk/internal/util/Preconditions", "checkIndex"),
    (
        "jdk/internal/misc/Unsafe",
        "{load,store,storeStore,full}Fence allocateInstance copyMemory0
         get{Boolean,Byte,Char,Short,Int,Long,Float,Double,Reference}{,Volatile,Acquire,Opaque}
         put{Boolean,Byte,Char,Short,Int,Long,Float,Double,Reference}{,Volatile,Release,Opaque}
         {get,put}{Char,Short,Int,Long}Unaligned {compareAndSet,getAndSet}{Int,Long,Reference} getAndAdd{Int,Long}
         weakCompareAndSet{Int,Long,Reference}{,Plain,Acquire,Release}
         compareAndExchange{Int,Long,Reference}{,Acquire,Release}",
    ),
    ("java/lang/invoke/MethodHandle", "invokeBasic linkTo{Static,Special,Virtual,Interface}"),
    ("java/lang/invoke/MethodHandleImpl", "profileBoolean isCompileConstant"),
    ("java/util/zip/CRC32", "update updateBytes0 updateByteBuffer0"),
    ("java/util/zip/CRC32C", "updateBytes updateDirectByteBuffer"),
    ("java/util/zip/Adler32", "updateBytes updateByteBuffer"),
    ("java/math/BigInteger", "impl{MultiplyToLen,SquareToLen,MulAdd} implMontgomery{Multiply,Square}"),
    ("java/math/BigInteger", "shift{Left,Right}ImplWorker"),
    ("java/util/Base64$Encoder", "encodeBlock"),
    ("java/util/Base64$Decoder", "decodeBlock"),
    ("sun/security/provider/{MD5,SHA,SHA2,SHA5}", "implCompress0"),
    ("sun/security/provider/DigestBase", "implCompressMultiBlock0"),
    ("com/sun/crypto/provider/AESCrypt", "impl{En,De}cryptBlock"),
    ("com/sun/crypto/provider/CipherBlockChaining", "impl{En,De}crypt"),
    ("com/sun/crypto/provider/ElectronicCodeBook", "implECB{En,De}crypt"),
    ("com/sun/crypto/provider/CounterMode", "implCrypt"),
    ("com/sun/crypto/provider/GHASH", "processBlocks"),
    ("com/sun/crypto/provider/ChaCha20Cipher", "implChaCha20Block"),
    ("com/sun/crypto/provider/Poly1305", "processMultipleBlocks"),
];

/// The names of the intrinsics, by the name of their class.
pub static INTRINSICS: LazyLock<BTreeMap<String, BTreeSet<String>>> = LazyLock::new(|| {
    let mut all = BTreeMap::<_, BTreeSet<_>>::new();
    for (classes, methods) in LIST {
        for class in spell_out(classes) {
            all.entry(class).or_default().extend(methods.split_whitespace().flat_map(spell_out));
        }
    }
    all
});

pub(super) fn has(class: &str, method: &str) -> bool {
    INTRINSICS.get(class).is_some_and(|methods| methods.contains(method))
}

fn spell_out(pattern: &str) -> Vec<String> {
    let Some((start, rest)) = pattern.split_once('{') else { return vec![pattern.into()] };
    let (choices, end) = rest.split_once('}').expect("braces pair up");
    choices.split(',').flat_map(|choice| spell_out(&format!("{start}{choice}{end}"))).collect()
}
