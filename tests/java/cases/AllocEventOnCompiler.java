// jdk 25 -Xbatch --enable-native-access=ALL-UNNAMED
// compiles AllocEventOnCompiler.count
// The shim makes a field's array class with JVM_NewArray, which posts VMObjectAlloc on the compiler thread. An agent whose callback calls Java aborts the JVM.
public class AllocEventOnCompiler {
    static int events;

    static class Item { }

    static Item[] all;

    static int count() { return all == null ? 0 : all.length; }

    static void allocated(long jvmti, long jni, long thread, long object, long type, long size) { events++; }

    public static void main(String[] args) throws Throwable {
        Jvmti.watchAllocations(AllocEventOnCompiler.class, "allocated");
        for (int i = 0; i < 1000; i++) count(); // C1 would make the array class, if Item were loaded by now
        new Item();
        for (int i = 0; i < 30_000; i++) count();
        System.out.println("ok");
    }
}
