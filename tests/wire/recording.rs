//! The server's decoding of facts and bytecode, and the compiler on whatever gets through.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(jitserver::fuzzing::compile(bytes)));
