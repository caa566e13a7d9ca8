// jdk 17 -XX:CompileCommand=quiet -XX:CompileCommand=inline,*::check
// compiles InitLinkHook.sum
// As ErrorClassHook, but the field's class is still being initialised. Then the shim tries the link in spite of the agent, and the classes that hand the error over are loaded on a compiler thread.
import harness.Agent;
import java.lang.instrument.*;
import java.lang.invoke.MethodHandles;
import java.security.ProtectionDomain;

public class InitLinkHook {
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

    static void check(int i) { if (i < 0) seen = InitLibrary.level; }

    public static void main(String[] args) throws Exception {
        byte[] b = InitLinkHook.class.getResourceAsStream("InitLibrary.class").readAllBytes();
        for (int i = 0; i + 1 < b.length; i++) if (b[i] == 0 && b[i + 1] == 0x4c) b[i + 1] = 0x4a; // protected becomes private
        MethodHandles.lookup().ensureInitialized(MethodHandles.lookup().defineClass(b));
        System.out.println("ok");
    }

    static void work() throws Exception {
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
                if (Thread.currentThread() == main || Thread.currentThread() == watchdog || !name.startsWith("java/util/")) return null;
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
            if (awaited != null) Class.forName(awaited.replace('/', '.'), false, null); // the program happens to need it too
        }
    }
}

class InitLibrary {
    protected static volatile Object level;

    static { try { InitLinkHook.work(); } catch (Exception e) { throw new AssertionError(e); } }
}
