//! The shim's checks of code from the server.

#![no_main]

mod agreeable;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    agreeable::check_and_install(bytes);
});
