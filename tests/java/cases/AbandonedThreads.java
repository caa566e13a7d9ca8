// jdk 21 -Xbatch -Xmx64m -Djdk.trackAllThreads=false
// compiles AbandonedThreads.warm
// Virtual threads that wait for ever, and that nothing refers to, are garbage. The shim's JVMTI event makes roots of them.
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

public class AbandonedThreads {
    public static class Plugin { }
    static class Loader extends ClassLoader {
        void define(byte[] b) { defineClass(null, b, 0, b.length); }
    }

    static int warm(int i) { return i * i % 7; }

    public static void main(String[] args) throws Exception {
        byte[] bytes = AbandonedThreads.class.getResourceAsStream("AbandonedThreads$Plugin.class").readAllBytes();
        for (int i = 0; i < 30_000; i++) warm(i);
        Runtime runtime = Runtime.getRuntime();
        for (int n = 0; n < 400; n++) {
            byte[] buffer = new byte[100_000];
            CountDownLatch started = new CountDownLatch(1);
            Thread.startVirtualThread(() -> {
                new Loader().define(bytes); // 21 leaks without this too
                started.countDown();
                for (;; buffer[0]++) LockSupport.park();
            });
            started.await();
        }
        Thread.sleep(200);
        System.gc();
        long used = runtime.totalMemory() - runtime.freeMemory() >> 20;
        if (used > 20) {
            System.out.println("WRONG: " + used + " MiB are still in use");
            System.exit(1);
        }
        System.out.println("ok");
    }
}
