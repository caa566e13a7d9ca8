import java.util.*;

/** Fills the class space for a while. An error that JVMCI hands over meanwhile would break Pattern for ever. */
final class FullClassSpace {
    public static class Plugin { }

    static class Loader extends ClassLoader {
        void define(byte[] b) { defineClass(null, b, 0, b.length); }
    }

    private final byte[] plugin = FullClassSpace.class.getResourceAsStream("FullClassSpace$Plugin.class").readAllBytes();
    private final Class<?>[] elements = {Plugin.class, Loader.class, String.class, Thread.class, List.class, Map.class, Long.class};
    private final List<Loader> plugins = new ArrayList<>();

    FullClassSpace() throws Exception {
        // This stands for a boot loader that has just enough room left to load these.
        try { Class.forName("jdk.vm.ci.hotspot.HotSpotJVMCIRuntime", false, null); } catch (ClassNotFoundException stock) { }
        Class.forName("java.util.regex.Pattern", false, null);
    }

    void fill() {
        try { for (;;) { Loader loader = new Loader(); plugins.add(loader); loader.define(plugin); } } catch (OutOfMemoryError full) { }
        for (Class<?> element : elements) fillWithArrays(element);
    }

    /** Uses up what is left in the chunk of this class's loader. */
    private static void fillWithArrays(Class<?> c) {
        try { for (int i = 0; i < 255; i++) c = c.arrayType(); } catch (OutOfMemoryError full) { }
    }

    void freeAndUsePattern() {
        plugins.clear();
        System.gc();
        java.util.regex.Pattern.compile("a+");
    }
}
