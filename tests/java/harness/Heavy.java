package harness;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** One call is enough to profile this check's loops, so it gets only a few before it is compiled. */
@Retention(RetentionPolicy.RUNTIME)
public @interface Heavy {}
