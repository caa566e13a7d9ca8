// jdk 17 -Xbatch
// compiles ArrayInitializes.count
// The shim makes a field's array class with JNI's NewObjectArray, which runs the element class's initialiser on a compiler thread.
public class ArrayInitializes {
    static volatile String initializedBy;
    static Lazy[] all;

    static class Lazy {
        static {
            initializedBy = Thread.currentThread().getName();
        }
    }

    static int count() {
        return all == null ? 0 : all.length;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1_000; i++) count();
        // Only now, or C1 would have made the array class.
        Class<?> loaded = Lazy.class;
        for (int i = 0; i < 30_000; i++) count();
        if (initializedBy != null) throw new AssertionError("nothing uses Lazy, but it was initialised by " + initializedBy);
        System.out.println("ok");
    }
}
