// jdk 17-17 -Xbatch -Xshare:off -XX:CompressedClassSpaceSize=4m -XX:+UseSerialGC
// compiles PoolArrayPoisons.sum
// The class space is full for a while, and the shim looks up an array class that a pool names, which makes it. To hand over the error, JVMCI initialises Pattern, which then fails for ever.
import java.util.*;

public class PoolArrayPoisons {
    public static class Plugin { }
    static class Row { }
    static class Loader extends ClassLoader {
        void define(byte[] b) { defineClass(null, b, 0, b.length); }
    }

    static int sum(Object rows, int i) { return rows instanceof Row[] ? 0 : i * i % 7; }

    static void run(int n) { for (int i = 0; i < n; i++) sum(null, i); }

    /** Uses up what is left in the chunk of this class's loader. */
    static void fillWithArrays(Class<?> c) {
        try { for (int i = 0; i < 255; i++) c = c.arrayType(); } catch (OutOfMemoryError full) { }
    }

    public static void main(String[] args) throws Exception {
        // This stands for a boot loader that has just enough room left to load these.
        try { Class.forName("jdk.vm.ci.hotspot.HotSpotJVMCIRuntime", false, null); } catch (ClassNotFoundException stock) { }
        Class.forName("java.util.regex.Pattern", false, null);

        byte[] bytes = PoolArrayPoisons.class.getResourceAsStream("PoolArrayPoisons$Plugin.class").readAllBytes();
        Class<?>[] elements = {Plugin.class, Loader.class, String.class, Thread.class, List.class, Map.class, Long.class};
        run(3000);
        new Row();
        List<Loader> plugins = new ArrayList<>();
        try { for (;;) { Loader loader = new Loader(); plugins.add(loader); loader.define(bytes); } } catch (OutOfMemoryError full) { }
        for (Class<?> element : elements) fillWithArrays(element);
        run(20_000);
        plugins.clear();
        System.gc();
        java.util.regex.Pattern.compile("a+");
        for (int i = 0; i < 15; i++) { Thread.sleep(100); run(20_000); }
        System.out.println("ok");
    }
}
