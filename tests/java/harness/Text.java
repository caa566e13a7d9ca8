package harness;

import java.lang.reflect.Array;
import java.util.StringJoiner;

/** Describes a value on one line, exactly, and the same in every JVM. */
public final class Text {
    public static String of(Object value) {
        if (value == null) {
            return "null";
        }
        if (value instanceof Throwable thrown) {
            return ofThrowable(thrown);
        }
        if (value.getClass().isArray()) {
            StringJoiner elements = new StringJoiner(", ", value.getClass().getSimpleName() + "{", "}");
            for (int i = 0; i < Array.getLength(value); i++) {
                elements.add(of(Array.get(value, i)));
            }
            return elements.toString();
        }
        // Hexadecimal shows every bit but those of a NaN, which Java leaves open.
        if (value instanceof Double number) {
            return Double.toHexString(number);
        }
        if (value instanceof Float number) {
            return Float.toHexString(number) + "f";
        }
        if (value instanceof Long number) {
            return number + "L";
        }
        // An identity hash and the name of a lambda's class differ from run to run.
        Class<?> type = value.getClass();
        String text = type.isHidden() ? "lambda" : value.toString();
        return text.startsWith(type.getName() + "@") ? type.getName() : escaped(text);
    }

    /** With the program's own frames, which proves that inlining describes them rightly. An intrinsic has none. */
    private static String ofThrowable(Throwable thrown) {
        StringBuilder text = new StringBuilder(escaped(thrown.toString()));
        for (StackTraceElement frame : thrown.getStackTrace()) {
            // The VM has frames only for the first few of those.
            if (!(thrown instanceof OutOfMemoryError) && frame.getClassName().startsWith("programs.")) {
                text.append(" < ").append(frame.getMethodName()).append(':').append(frame.getLineNumber());
            }
        }
        return text + (thrown.getCause() == null ? "" : " caused by " + of(thrown.getCause()))
                + (thrown.getSuppressed().length == 0 ? "" : " suppressing " + of(thrown.getSuppressed()));
    }

    private static String escaped(String text) {
        StringBuilder ascii = new StringBuilder();
        for (char c : text.toCharArray()) {
            if (c >= ' ' && c <= '~') {
                ascii.append(c);
            } else {
                ascii.append("\\u").append(Integer.toHexString(c));
            }
        }
        return ascii.toString();
    }
}
