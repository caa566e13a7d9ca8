package harness;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** This check has long loops, and must be entered while one of them runs. */
@Retention(RetentionPolicy.RUNTIME)
public @interface Osr {}
