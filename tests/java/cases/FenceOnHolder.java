// jdk 17 -Xbatch -Xmx32m -Xmn2m -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,FenceOnHolder::use
// compiles FenceOnHolder.use
// The reachabilityFence of a replaced object is dropped, so what it holds is collected in an allocation that moved down.
import java.lang.ref.*;

public class FenceOnHolder {
    static final class Lease { final Object resource; Lease(Object resource) { this.resource = resource; } }
    static final class Cache extends WeakReference<Object> { Cache(Object resource) { super(resource); } }
    static byte[] last;

    /** True if the resource died while it was held. */
    static boolean use(Cache cache, byte[] from) {
        byte[] copy = new byte[from.length];
        Object resource = cache.get();
        if (resource == null) return false;
        Lease lease = new Lease(resource);
        System.arraycopy(from, 0, copy, 0, from.length);
        last = copy;
        boolean died = cache.refersTo(null);
        Reference.reachabilityFence(lease);
        return died;
    }

    public static void main(String[] args) {
        byte[] from = new byte[200];
        for (int i = 0; i < 3_000_000; i++) {
            Object resource = new Object();
            Cache cache = new Cache(resource);
            if (i >= 100_000) resource = null;
            if (use(cache, from)) {
                System.out.println("WRONG: collected before its fence, at call " + i);
                System.exit(1);
            }
            Reference.reachabilityFence(resource);
        }
        System.out.println("ok");
    }
}
