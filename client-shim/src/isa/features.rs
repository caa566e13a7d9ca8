//! The features of the processor that the JVM has found, and that its options allow.

use jitserver_proto::v1::Processor;

/// `has` takes the name of a `VM_Version::CPU_*` without its prefix, and `is_on` that of an option.
pub fn processor<E>(
    jdk_version: u32,
    has: impl Fn(&str) -> Result<bool, E>,
    is_on: impl Fn(&str) -> bool,
) -> Result<Processor, E> {
    Ok(Processor {
        sse4_1: has("SSE4_1")?,
        sse4_2: has("SSE4_2")?,
        popcnt: has("POPCNT")? && is_on("UsePopCountInstruction"),
        lzcnt: has("LZCNT")? && is_on("UseCountLeadingZerosInstruction"),
        bmi1: has("BMI1")? && is_on("UseBMI1Instructions"),
        bmi2: has("BMI2")? && is_on("UseBMI2Instructions"),
        avx: has("AVX")?,
        avx2: has("AVX2")?,
        f16c: jdk_version >= 21 && has("F16C")? && has("AVX")?,
        fma: has("FMA")? && is_on("UseFMA"),
    })
}
