package harness;

/**
 * What the code of this check must hold, thanks to one pass. It is looked for in the finished graph and the disassembly.
 * {@code tests/e2e/passes.rs} reads it from the source, so it stands on one line, just before its method.
 */
public @interface Code {
    String pass();

    String has() default "";

    /** How often exactly it has that, if it matters. */
    int times() default 0;

    String lacks() default "";

    /** The newest JDK on which the pass has this work. */
    int until() default Integer.MAX_VALUE;
}
