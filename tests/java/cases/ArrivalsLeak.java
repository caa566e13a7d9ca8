// jdk 17 -Xbatch -Xmx64m -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,ArrivalsLeak::warm
// compiles ArrivalsLeak.warm
// The VM reports a class once for every loader that asks for it. While no request comes, the shim keeps a weak reference for each report, and drops only those of dead classes.
import java.lang.management.ManagementFactory;
import java.util.regex.Pattern;
import javax.management.ObjectName;

public class ArrivalsLeak {
    static final String[] NAMES = "Object String Class System Integer Long Math StringBuilder Exception Runnable".split(" ");

    static int warm(int i) { return i * i % 7; }

    static long weakReferences() throws Exception {
        String dump = (String) ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"),
            "threadPrint", new Object[] {null}, new String[] {String[].class.getName()});
        return Long.parseLong(Pattern.compile("weak refs: (\\d+)").matcher(dump).results().findFirst().get().group(1));
    }

    public static void main(String[] args) throws Exception {
        weakReferences();
        for (int i = 0; i < 30_000; i++) warm(i);
        long before = weakReferences();
        for (int script = 0; script < 10_000; script++) {
            ClassLoader loader = new ClassLoader() { };
            for (String name : NAMES) Class.forName("java.lang." + name, false, loader);
            if (script % 2000 == 0) System.gc();
        }
        System.gc();
        long kept = weakReferences() - before;
        if (kept > 20_000) throw new AssertionError(kept + " weak references outlive their loaders");
        System.out.println("ok");
    }
}
