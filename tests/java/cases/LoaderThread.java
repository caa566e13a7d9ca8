// jdk 17 -Xbatch
// compiles Plugin$Summer.applyAsInt
// The shim links a bytecode that has never run. That calls the application's class loader on a compiler thread, and if
// the loader cannot answer there, the JVM remembers the failure.
import java.util.*;
import java.util.function.IntUnaryOperator;

public class LoaderThread {
    /** A container's loader: it finds classes through the context of the calling thread. */
    static class Loader extends ClassLoader {
        static final ThreadLocal<ClassLoader> CONTEXT = new ThreadLocal<>();
        final List<String> strangers = Collections.synchronizedList(new ArrayList<>());
        Loader() { super(null); }
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (CONTEXT.get() == null) {
                strangers.add(name + " on " + Thread.currentThread().getName());
                throw new ClassNotFoundException(name);
            }
            try {
                byte[] bytes = CONTEXT.get().getResourceAsStream(name + ".class").readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException e) { throw new ClassNotFoundException(name, e); }
        }
    }

    public static void main(String[] args) throws Exception {
        Loader.CONTEXT.set(LoaderThread.class.getClassLoader());
        Loader loader = new Loader();
        var plugin = (IntUnaryOperator) loader.loadClass("Plugin$Summer").getConstructor().newInstance();
        Class.forName("Plugin$Totals", true, loader);
        try {
            plugin.applyAsInt(300_000);
            plugin.applyAsInt(-1);
        } catch (LinkageError e) {
            System.out.println("WRONG: " + e + "\nThe loader was asked for " + loader.strangers);
            System.exit(1);
        }
        System.out.println("ok");
    }
}

class Plugin {
    static class Totals {
        private static int errors;
    }

    public static class Summer implements IntUnaryOperator {
        public int applyAsInt(int n) {
            int sum = 0;
            check(n, n);
            for (int i = 0; i < n; i++) {
                sum += i * i % 7;
                if (i % 4000 == 0) check(sum, i);
            }
            return sum;
        }

        static void check(int sum, int i) {
            if (i < 0) Totals.errors++;
            if (sum < 0) Totals.errors++;
            if (sum == Integer.MAX_VALUE) Totals.errors++;
            if (i == Integer.MAX_VALUE) Totals.errors++;
        }
    }
}
