// jdk 17 -Xbatch
// compiles ShadowedAbstract$Caller.applyAsInt
// A call is bound to the only implementation of an abstract package-private method. A class that is loaded later has none, but inherits a namesake from another package, so the code stays and runs the wrong class's method on it.
import java.util.*;
import java.util.function.*;

public class ShadowedAbstract {
    public static abstract class Top { abstract int m(); }
    /** In the other loader, so its m overrides nothing. */
    public static abstract class OtherMiddle extends Top { int m() { return -1; } }
    public static abstract class Context extends OtherMiddle {}
    public static class Only extends Context {
        public String text = "abc";
        int m() { return text.length(); }
    }
    public static class OnlyToo extends Only {}
    public static class OtherLate extends Context { public int number = 0x7ffffff0; }

    public static class Caller implements ToIntFunction<Object> {
        static int call(Context c) { return ((Top) c).m(); }
        public int applyAsInt(Object o) { return call((Context) o); }
    }

    /** One package, split over two loaders. */
    static class Loader extends ClassLoader {
        static final Loader ONE = new Loader(), OTHER = new Loader();
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("ShadowedAbstract$")) return super.loadClass(name, resolve);
            Loader owner = name.contains("$Other") ? OTHER : ONE;
            Class<?> known = owner.findLoadedClass(name);
            if (known != null) return known;
            try {
                byte[] bytes = getSystemResourceAsStream(name + ".class").readAllBytes();
                return owner.defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException e) { throw new ClassNotFoundException(name, e); }
        }
    }

    static Object make(String name) throws Exception {
        return Loader.ONE.loadClass("ShadowedAbstract$" + name).getConstructor().newInstance();
    }

    public static void main(String[] args) throws Exception {
        var caller = (ToIntFunction<Object>) make("Caller");
        Object[] receivers = { make("Only"), make("OnlyToo") };
        for (int i = 0; i < 30_000; i++) caller.applyAsInt(receivers[i & 1]);
        try {
            throw new AssertionError("the call returned " + caller.applyAsInt(make("OtherLate")));
        } catch (AbstractMethodError expected) {
            System.out.println("ok");
        }
    }
}
