import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;

/** For bytecode that javac never writes. */
final class Assembled {
    /** Defines the class, which is in the syntax of {@code harness.Assembler}, and returns its public method of that name. */
    static Method method(String text, String name) throws Exception {
        for (Method method : MethodHandles.lookup().defineClass(harness.Assembler.assemble(text)).getMethods()) {
            if (method.getName().equals(name)) return method;
        }
        throw new NoSuchMethodException(name);
    }
}
