package harness;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Runs once, and has its own methods compiled at the right moments with {@link Vm#optimise}. */
@Retention(RetentionPolicy.RUNTIME)
public @interface Scenario {}
