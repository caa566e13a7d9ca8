// jdk 17 -Xbatch -Xmx32m -Xmn2m -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,FenceLost::use
// compiles FenceLost.use
// An object is collected before its reachabilityFence, in an allocation that the compiler moved down with an earlier state.
import java.lang.ref.*;

public class FenceLost {
    static class Event { long a, b, c, d; Event(int i) { a = i; } }
    static final class Cache extends WeakReference<Object> { Cache(Object resource) { super(resource); } }
    static Event last;

    /** True if the resource died while it was held. */
    static boolean use(Cache cache, int i) {
        Event event = new Event(i);
        if ((i & 1) == 0) return event.a < 0;
        Object resource = cache.get();
        if (resource == null) return false;
        last = event;
        boolean died = cache.refersTo(null);
        Reference.reachabilityFence(resource);
        return died;
    }

    public static void main(String[] args) {
        Cache cache = new Cache(new Object());
        for (int i = 0; i < 50_000_000; i++) {
            if (i % 1000 == 0) cache = new Cache(i % 3000 == 0 ? null : new Object());
            if (use(cache, i)) {
                System.out.println("WRONG: collected before its fence, at call " + i);
                System.exit(1);
            }
        }
        System.out.println("ok");
    }
}
