//! The names of the VM's routines and data. The IR holds these and no address, so a graph says nothing of one process.

use crate::text::*;

macro_rules! symbols {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A routine of the VM, or a piece of its data.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Symbol {
            $($(#[$doc])* $variant,)*
        }

        impl Symbol {
            /// Its key in `VmDescription::routines`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        text_enums! { Symbol { $($variant),* } }
    };
}

symbols! {
    // Calls, returns and deoptimisation.
    InlineCacheMiss = "ic_miss_stub",
    HandleWrongMethod = "handle_wrong_method_stub",
    EntryBarrier = "nmethod_entry_barrier",
    ReturnPollHandler = "polling_page_return_handler",
    DeoptUnpack = "deopt_blob_unpack",
    UncommonTrap = "deopt_blob_uncommon_trap",
    OsrMigrationEnd = "OSR_migration_end",
    EnableReservedStack = "enable_stack_reserved_zone",

    // Exceptions.
    HandlerForPc = "exception_handler_for_pc",
    HandlerForReturnAddress = "exception_handler_for_return_address",
    ThrowWithMessage = "throw_and_post_jvmti_exception",
    ThrowClassCast = "throw_class_cast_exception",
    ThrowWithClassName = "throw_klass_external_name_exception",
    ThrowDelayedStackOverflow = "throw_delayed_StackOverflowError",

    // Objects.
    NewInstance = "new_instance_or_null",
    NewArray = "new_array_or_null",
    NewMultiArray = "new_multi_array_or_null",
    MonitorEnter = "monitorenter",
    MonitorExit = "monitorexit",
    PreBarrier = "write_barrier_pre",
    PostBarrier = "write_barrier_post",
    /// An int that is not zero while an agent listens for the VM's own allocations.
    AllocationsAreWatched = "_should_notify_object_alloc",

    // Clocks and text.
    TimeMillis = "javaTimeMillis",
    TimeNanos = "javaTimeNanos",
    Snprintf = "snprintf",
    VmMessage = "vm_message",

    // Arithmetic.
    DoubleRemainder = "fmod",
    FloatRemainder = "fmodf",
    Sin = "dsin",
    Cos = "dcos",
    Tan = "dtan",
    Tanh = "dtanh",
    Cbrt = "dcbrt",
    Exp = "dexp",
    Log = "dlog",
    Log10 = "dlog10",
    Pow = "dpow",

    // Copies. Those for disjoint arrays copy upwards.
    CopyBytes = "jbyte_arraycopy",
    CopyShorts = "jshort_arraycopy",
    CopyInts = "jint_arraycopy",
    CopyLongs = "jlong_arraycopy",
    CopyReferences = "oop_arraycopy",
    CopyDisjointBytes = "jbyte_disjoint_arraycopy",
    CopyDisjointShorts = "jshort_disjoint_arraycopy",
    CopyDisjointInts = "jint_disjoint_arraycopy",
    CopyDisjointLongs = "jlong_disjoint_arraycopy",
    CopyDisjointReferences = "oop_disjoint_arraycopy",
    CopyAnyArray = "generic_arraycopy",
    CopyMemory = "unsafe_arraycopy",

    // Checksums and encodings.
    /// 256 ints.
    Crc32Table = "crc_table_adr",
    Crc32 = "updateBytesCRC32",
    Crc32c = "updateBytesCRC32C",
    Adler32 = "updateBytesAdler32",
    Base64Encode = "base64_encodeBlock",
    Base64Decode = "base64_decodeBlock",

    // `BigInteger`.
    MultiplyToLen = "multiplyToLen",
    SquareToLen = "squareToLen",
    MulAdd = "mulAdd",
    MontgomeryMultiply = "montgomeryMultiply",
    MontgomerySquare = "montgomerySquare",
    BigShiftLeft = "bigIntegerLeftShiftWorker",
    BigShiftRight = "bigIntegerRightShiftWorker",

    // Digests.
    Md5Block = "md5_implCompress",
    Md5Blocks = "md5_implCompressMB",
    Sha1Block = "sha1_implCompress",
    Sha1Blocks = "sha1_implCompressMB",
    Sha256Block = "sha256_implCompress",
    Sha256Blocks = "sha256_implCompressMB",
    Sha512Block = "sha512_implCompress",
    Sha512Blocks = "sha512_implCompressMB",

    // Ciphers.
    AesEncryptBlock = "aescrypt_encryptBlock",
    AesDecryptBlock = "aescrypt_decryptBlock",
    AesCbcEncrypt = "cipherBlockChaining_encryptAESCrypt",
    AesCbcDecrypt = "cipherBlockChaining_decryptAESCrypt",
    AesEcbEncrypt = "electronicCodeBook_encryptAESCrypt",
    AesEcbDecrypt = "electronicCodeBook_decryptAESCrypt",
    AesCounterMode = "counterMode_AESCrypt",
    Ghash = "ghash_processBlocks",
    ChaCha20 = "chacha20Block",
    Poly1305 = "poly1305_processBlocks",
}
