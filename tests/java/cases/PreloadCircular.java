// jdk 17
// no server
// The shim loads AbstractMethodError just after premain, so that is the first class a transformer sees. One whose helper catches that error gets a ClassCircularityError, and is broken for good.
import java.lang.instrument.*;
import java.security.ProtectionDomain;

public class PreloadCircular {
    /** As logging libraries do, it allows for a plug-in that was built for another version. */
    static class Plugins {
        static String name(Object plugin) {
            try { return plugin.toString(); } catch (AbstractMethodError e) { return "old"; }
        }
    }

    static class Log {
        static final String PREFIX = Plugins.name("agent");
        static volatile String last;
    }

    static class Work {}

    static volatile Throwable failure;
    static volatile String failedAt;

    public static void premain(String arguments, Instrumentation agent) {
        agent.addTransformer(new ClassFileTransformer() {
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                try { Log.last = name; } catch (Throwable e) { if (failure == null) { failure = e; failedAt = name; } }
                return null;
            }
        });
    }

    public static void main(String[] args) {
        new Work();
        if (failure != null) System.out.println("the transformer failed at " + failedAt + " with " + failure);
        System.out.println(Log.last != null ? "ok" : "WRONG: no agent");
    }
}
