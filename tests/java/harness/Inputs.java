package harness;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Returns fresh arguments for parameters of the array's element type, the most ordinary first. */
@Retention(RetentionPolicy.RUNTIME)
public @interface Inputs {}
