//! The shim in a real JVM, on every JDK of `JITSERVER_TEST_JDKS`. The test takes the server's part, so that it can
//! look at single facts and send code that no compiler would.

mod facts;
mod install;
mod lax_finals;
mod support;
mod welcome;
