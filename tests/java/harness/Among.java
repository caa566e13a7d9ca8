package harness;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** The arguments for an int parameter, the most ordinary first. */
@Retention(RetentionPolicy.RUNTIME)
public @interface Among {
    int[] value();
}
