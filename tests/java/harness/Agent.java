package harness;

import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;

/** Redefines classes, in a JVM that was started with the tests' agent. */
public final class Agent {
    public static Instrumentation instrumentation;

    public static void premain(String arguments, Instrumentation given) {
        instrumentation = given;
    }

    public static byte[] classFileOf(Class<?> type) throws Exception {
        return ClassLoader.getSystemResourceAsStream(type.getName().replace('.', '/') + ".class").readAllBytes();
    }

    public static void redefine(Class<?> type, byte[] classFile) throws Exception {
        instrumentation.redefineClasses(new ClassDefinition(type, classFile));
    }
}
