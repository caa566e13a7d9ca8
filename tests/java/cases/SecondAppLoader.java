// jdk 17 -Xbatch --add-opens=java.base/jdk.internal.loader=ALL-UNNAMED
// compiles SecondAppLoader.call
// A second instance of the application loader's class is taken for the built-in one, whose classes are never unloaded.
import java.lang.ref.WeakReference;
import java.net.URL;
import java.util.function.IntSupplier;

public class SecondAppLoader {
    public static class Plugin implements IntSupplier { public int getAsInt() { return 1; } }
    public static class Other implements IntSupplier { public int getAsInt() { return 2; } }

    static int call(IntSupplier s) { return s.getAsInt(); }

    static WeakReference<?> use(String name, int expected) throws Exception {
        Class<?> type = ClassLoader.getSystemClassLoader().getClass(), path = Class.forName("jdk.internal.loader.URLClassPath");
        var make = type.getDeclaredConstructors()[0];
        make.setAccessible(true);
        boolean isOld = Runtime.version().feature() < 24;
        var makePath = isOld ? path.getDeclaredConstructor(URL[].class, Class.forName("java.security.AccessControlContext")) : path.getDeclaredConstructor(URL[].class);
        makePath.setAccessible(true);
        URL[] urls = {SecondAppLoader.class.getProtectionDomain().getCodeSource().getLocation()};
        var loader = (ClassLoader) make.newInstance(ClassLoader.getPlatformClassLoader(), isOld ? makePath.newInstance(urls, null) : makePath.newInstance((Object) urls));
        var s = (IntSupplier) loader.loadClass(name).getConstructor().newInstance();
        for (int i = 0; i < 30_000; i++) if (call(s) != expected) throw new AssertionError("wrong method at " + i);
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 20; round++) {
            var loader = use(round % 2 == 0 ? "SecondAppLoader$Plugin" : "SecondAppLoader$Other", 1 + round % 2);
            for (int i = 0; i < 3; i++) System.gc();
        }
        System.out.println("ok");
    }
}
