// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=inline,*::check
// compiles RefusedLinkLoads.sum
// A field that is never read has become private. If the shim asks the VM to link it, JVMCI loads classes on a compiler thread to hand the error over, and a native agent's hook can deadlock there.
import java.lang.management.ManagementFactory;

public class RefusedLinkLoads {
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

    static void check(int i) { if (i < 0) seen = RefusedLibrary.level; }

    public static void main(String[] args) throws Exception {
        BrokenLink.defineWithPrivateField("RefusedLibrary");
        var classes = ManagementFactory.getClassLoadingMXBean();
        Thread.sleep(1);
        sum(1);
        long before = classes.getTotalLoadedClassCount();
        for (int round = 0; round < 30; round++) { sum(10_000); Thread.sleep(20); }
        long loaded = classes.getTotalLoadedClassCount() - before;
        if (loaded != 0) throw new AssertionError(loaded + " classes were loaded");
        System.out.println("ok");
    }
}

class RefusedLibrary { protected static volatile Object level; }
