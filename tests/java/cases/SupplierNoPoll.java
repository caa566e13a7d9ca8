// jdk 17 -Xbatch
// compiles SupplierNoPoll.await
// An interface call is taken to poll, whatever it selects. But the interpreter's entry for Reference.get has no poll, so a collection waits for ever.
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.function.Supplier;

public class SupplierNoPoll {
    static class Weak extends WeakReference<Object> implements Supplier<Object> {
        Weak(Object referent) { super(referent); }
    }

    static volatile boolean started;
    static int left;

    static Object next() { return --left > 0 ? "" : null; }

    // With two calls, neither of which is on every way round, C2 keeps its poll.
    static void await(Supplier<Object> a, Supplier<Object> b) {
        for (boolean first = true; (first ? a.get() : b.get()) != null; ) first = !first;
    }

    public static void main(String[] args) throws Exception {
        List<Supplier<Object>> many = List.of(() -> next(), () -> next(), () -> next(), () -> next(), () -> next(), () -> next(), () -> next(), () -> next(),
                () -> next(), () -> next(), () -> next(), () -> next(), () -> next(), () -> next(), () -> next(), () -> next());
        Object referent = new Object();
        Weak weak = new Weak(referent);
        for (int i = 0; i < 30_000; i++) {
            left = 3;
            await(many.get(i % 16), many.get(i % 16));
        }
        Thread thread = new Thread(() -> { started = true; await(weak, weak); });
        thread.start();
        while (!started) Thread.sleep(10);
        Thread.sleep(300);
        System.gc();
        weak.clear();
        thread.join();
        Reference.reachabilityFence(referent);
        System.out.println("ok");
    }
}
