// jdk 17 -Xshare:off -Xbootclasspath/a:.
// compiles Helper$Summer.sum
// For a class of the boot loader the shim lets the VM load the nest's host, so an agent's transformer runs on a compiler thread. One that logs deadlocks with a thread that holds the log and uses the host.
import java.lang.instrument.*;
import java.security.ProtectionDomain;

public class BootNestHost {
    static final Object LOG = new Object();
    static volatile String waiter;

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread(), watchdog = new Thread(() -> {
            try { main.join(8_000); } catch (InterruptedException e) { return; }
            if (!main.isAlive()) return;
            System.out.println("WRONG: hangs in " + main.getStackTrace()[0] + ", with the transformer on " + waiter);
            Runtime.getRuntime().halt(1);
        });
        watchdog.setDaemon(true);
        watchdog.start();
        // This class is the boot loader's too.
        var agent = (Instrumentation) ClassLoader.getSystemClassLoader().loadClass("harness.Agent").getField("instrumentation").get(null);
        agent.addTransformer(new ClassFileTransformer() {
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                if (!"Helper".equals(name)) return null;
                waiter = Thread.currentThread().getName();
                synchronized (LOG) { return null; }
            }
        });
        Class.forName("Helper$Totals");
        synchronized (LOG) {
            for (int round = 0; round < 30 && waiter == null; round++) {
                Helper.Summer.sum(10_000);
                Thread.sleep(50);
            }
            new Helper();
        }
        System.out.println("ok");
    }
}

class Helper {
    static class Totals {
        private static int errors;
    }

    static class Summer {
        static int sum(int n) {
            int sum = 0;
            check(n, n);
            for (int i = 0; i < n; i++) {
                sum += i * i % 7;
                if (i % 4000 == 0) check(sum, i);
            }
            return sum;
        }

        static void check(int sum, int i) {
            if (i < 0) Totals.errors++;
            if (sum == Integer.MAX_VALUE) Totals.errors++;
            if (i == Integer.MAX_VALUE) Totals.errors++;
        }
    }
}
