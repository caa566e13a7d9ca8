import java.lang.instrument.*;
import java.security.ProtectionDomain;

/** A transformer that takes a log's lock, and a watchdog that ends the JVM if the program then hangs. */
final class LoggingAgent {
    static final Object LOG = new Object();
    /** The last thread of the JVM's own that wanted the log, and the class that it was loading. */
    static volatile String waiter, awaited;

    /** It logs the classes with this prefix that are loaded on other threads than the caller's. */
    static void start(Instrumentation instrumentation, String prefix) {
        Thread main = Thread.currentThread();
        Thread watchdog = new Thread(() -> {
            try { main.join(8_000); } catch (InterruptedException e) { return; }
            if (!main.isAlive()) return;
            System.out.println("WRONG: hangs in " + main.getStackTrace()[0] + ", with the transformer for " + awaited + " on " + waiter);
            Runtime.getRuntime().halt(1);
        });
        watchdog.setDaemon(true);
        watchdog.start();
        instrumentation.addTransformer(new ClassFileTransformer() {
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                if (Thread.currentThread() == main || Thread.currentThread() == watchdog || !name.startsWith(prefix)) return null;
                awaited = name;
                waiter = Thread.currentThread().getName();
                synchronized (LOG) { return null; }
            }
        });
    }
}
