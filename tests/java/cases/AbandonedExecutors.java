// jdk 21 -Xbatch -Xmx64m
// compiles AbandonedExecutors.mix
// An executor that nothing refers to is garbage, with its virtual threads that wait for ever. The shim's JVMTI event makes roots of them.
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.*;

public class AbandonedExecutors {
    static class Plugin { }
    static class Loader extends ClassLoader {
        void define(byte[] bytes) { defineClass(null, bytes, 0, bytes.length); }
    }

    static int mix(int x) { return x * 31 + (x >>> 7); }

    static WeakReference<Object> abandon(byte[] plugin) throws Exception {
        byte[] payload = new byte[1000];
        var started = new CompletableFuture<Thread>();
        Executors.newVirtualThreadPerTaskExecutor().submit(() -> {
            new Loader().define(plugin); // 21 leaks without this too
            started.complete(Thread.currentThread());
            new CountDownLatch(1).await();
            return payload;
        });
        while (started.get().getState() != Thread.State.WAITING) Thread.yield();
        return new WeakReference<>(payload);
    }

    public static void main(String[] arguments) throws Exception {
        byte[] plugin = AbandonedExecutors.class.getResourceAsStream("AbandonedExecutors$Plugin.class").readAllBytes();
        for (int i = 0; i < 100_000; i++) mix(i);
        List<WeakReference<Object>> all = new ArrayList<>();
        for (int i = 0; i < 200; i++) all.add(abandon(plugin));
        System.gc();
        System.gc();
        long kept = all.stream().filter(it -> it.get() != null).count();
        if (kept > 20) throw new AssertionError(kept + " of 200 abandoned threads are kept");
        System.out.println("ok");
    }
}
