package harness;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Stays a call, at first to the interpreter's or C1's code and later to the server's. */
@Retention(RetentionPolicy.RUNTIME)
public @interface NotInlined {}
