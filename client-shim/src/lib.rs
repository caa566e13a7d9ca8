//! The library that HotSpot loads as its JVMCI compiler.

#[cfg(panic = "abort")]
compile_error!("the shim must catch its panics, or they would end the JVM");
