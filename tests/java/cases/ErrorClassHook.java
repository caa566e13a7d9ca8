// jdk 17 -XX:CompileCommand=quiet -XX:CompileCommand=inline,*::check
// compiles ErrorClassHook.sum
// A field that is never read has become private. The shim tries the link, so the VM loads the error's classes on a compiler thread, and an agent's transformer runs there. One that logs deadlocks with a thread that holds the log and needs the same class.
import harness.Agent;
import java.lang.instrument.*;
import java.lang.invoke.MethodHandles;
import java.security.ProtectionDomain;

public class ErrorClassHook {
    static final Object LOG = new Object();
    static volatile String waiter, awaited;
    static Object seen;

    static int sum(int n) {
        int sum = 0;
        check(n);
        for (int i = 0; i < n; i++) {
            sum += i * i % 7;
            if (i % 4000 == 0) check(i);
        }
        return sum;
    }

    static void check(int i) { if (i < 0) seen = HookLibrary.level; }

    public static void main(String[] args) throws Exception {
        byte[] b = ErrorClassHook.class.getResourceAsStream("HookLibrary.class").readAllBytes();
        for (int i = 0; i + 1 < b.length; i++) if (b[i] == 0 && b[i + 1] == 0x4c) b[i + 1] = 0x4a; // protected becomes private
        MethodHandles.lookup().ensureInitialized(MethodHandles.lookup().defineClass(b));
        Thread main = Thread.currentThread(), watchdog = new Thread(() -> {
            try { main.join(8_000); } catch (InterruptedException e) { return; }
            if (!main.isAlive()) return;
            System.out.println("WRONG: hangs in " + main.getStackTrace()[0] + ", with the transformer for " + awaited + " on " + waiter);
            Runtime.getRuntime().halt(1);
        });
        watchdog.setDaemon(true);
        watchdog.start();
        Agent.instrumentation.addTransformer(new ClassFileTransformer() {
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                if (Thread.currentThread() == main || Thread.currentThread() == watchdog) return null;
                awaited = name;
                waiter = Thread.currentThread().getName();
                synchronized (LOG) { return null; }
            }
        });
        synchronized (LOG) {
            for (int round = 0; round < 30 && waiter == null; round++) {
                sum(10_000);
                Thread.sleep(50);
            }
            try { check(-1); } catch (LinkageError expected) { }
        }
        System.out.println("ok");
    }
}

class HookLibrary { protected static volatile Object level; }
