//! A whole session: its order of messages, its caches and its class table.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(jitserver::fuzzing::converse(bytes)));
