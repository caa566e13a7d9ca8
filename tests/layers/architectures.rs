//! Only the folders for an architecture, and the protocol's conversions, name its registers, instructions and features.

use std::fs;
use std::path::Path;

use crate::rust_files;

const NEUTRAL: &[&str] = &["client-shim/src", "common/src", "compiler/src", "server/src"];
const EXEMPT: &[&str] = &["client-shim/src/isa", "compiler/src/isa", "server/src/wire"];

const X86_WORDS: &str = "rax rbx rcx rdx rsi rdi rsp rbp eax ebx ecx edx r8 r9 r10 r11 r12 r13 r14 r15 \
    cmov cmpxchg lea mfence vzeroupper popcnt lzcnt tzcnt bmi1 bmi2 f16c";
const X86_PREFIXES: &[&str] = &["xmm", "ymm", "zmm", "avx", "sse2", "sse4"];

fn x86_words(text: &str) -> Vec<String> {
    let text = text.to_lowercase();
    let mut found = Vec::new();
    for word in text.split(|character: char| !character.is_alphanumeric()) {
        if X86_WORDS.split(' ').any(|it| it == word) || X86_PREFIXES.iter().any(|prefix| word.starts_with(prefix)) {
            found.push(word.to_owned());
        }
    }
    found
}

#[test]
fn neutral_code_names_nothing_of_x86() {
    assert_eq!(x86_words("in RAX, or with has_avx2 in xmm0; leave it"), ["rax", "avx2", "xmm0"]);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for file in NEUTRAL.iter().flat_map(|folder| rust_files(&root.join(folder))) {
        if !EXEMPT.iter().any(|folder| file.starts_with(root.join(folder))) {
            let found = x86_words(&fs::read_to_string(&file).unwrap());
            assert!(found.is_empty(), "{} names {found:?}", file.display());
        }
    }
}
