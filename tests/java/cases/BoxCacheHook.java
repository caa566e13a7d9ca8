// jdk 17 -Xshare:off
// compiles BoxCacheHook.sum
// Installing code with a virtual box loads all box caches on a compiler thread, so an agent's transformer runs there. One that logs deadlocks with a thread that holds the log and boxes a value.
import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;

public class BoxCacheHook {
    static final Object LOG = new Object();
    static volatile boolean waits;
    static Object kept;

    static int sum(int n, boolean keeps) {
        Integer boxed = n;
        if (keeps) kept = boxed;
        return boxed + 1;
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread(), watchdog = new Thread(() -> {
            try { main.join(8_000); } catch (InterruptedException e) { return; }
            if (!main.isAlive()) return;
            System.out.println("WRONG: hangs in " + main.getStackTrace()[0]);
            Runtime.getRuntime().halt(1);
        });
        watchdog.setDaemon(true);
        watchdog.start();
        harness.Agent.instrumentation.addTransformer(new ClassFileTransformer() {
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                if (!"java/lang/Short$ShortCache".equals(name)) return null;
                waits = true;
                synchronized (LOG) { return null; }
            }
        });
        synchronized (LOG) {
            for (int round = 0; round < 200 && !waits; round++) {
                for (int i = 0; i < 1000; i++) sum(i, false);
                Thread.sleep(10);
            }
            kept = Short.valueOf((short) 1);
        }
        System.out.println("ok");
    }
}
