// jdk 17 -Xbatch -XX:+UseSerialGC -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,RefersToPins::collect
// compiles RefersToPins.checksum
// The comparison in refersTo moves past a call. The frame then holds the referent, so a full collection does not clear it.
import java.lang.ref.WeakReference;
import java.util.function.BooleanSupplier;

public class RefersToPins {
    static BooleanSupplier probe;
    static int stale;

    static int checksum(WeakReference<Object> cache, byte[] data, boolean collects) {
        BooleanSupplier wasEmpty = probe = answer(cache.refersTo(null));
        int hash = 0;
        for (byte b : data) hash = 31 * hash + b;
        collect(collects);
        if (wasEmpty.getAsBoolean()) stale++;
        return hash;
    }

    static BooleanSupplier answer(boolean value) {
        return () -> value;
    }

    static void collect(boolean really) {
        if (really) System.gc();
    }

    public static void main(String[] args) {
        byte[] data = new byte[64];
        WeakReference<Object> full = new WeakReference<>(data), empty = new WeakReference<>(null);
        for (int n = 0; n < 100_000; n++) checksum(n % 3 == 0 ? full : empty, data, false);
        WeakReference<Object> cache = new WeakReference<>(new Object());
        checksum(cache, data, true);
        if (!cache.refersTo(null)) {
            System.out.println("FAILED: a weakly reachable object survived System.gc()");
            System.exit(1);
        }
        System.out.println("ok");
    }
}
