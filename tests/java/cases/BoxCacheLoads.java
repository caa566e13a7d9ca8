// jdk 17 -Xbatch -Xshare:off
// compiles BoxCacheLoads.sum
// Installing code with a virtual box loads the box caches on a compiler thread. A native agent's class file hook runs there too, and one that takes a lock can deadlock.
import java.lang.management.ManagementFactory;

public class BoxCacheLoads {
    static Object kept;

    static int sum(int n, boolean keeps) {
        Integer boxed = n;
        if (keeps) kept = boxed;
        return boxed + 1;
    }

    public static void main(String[] args) {
        var classes = ManagementFactory.getClassLoadingMXBean();
        sum(0, false);
        long before = classes.getTotalLoadedClassCount();
        for (int i = 0; i < 30_000; i++) sum(i, false);
        long loaded = classes.getTotalLoadedClassCount() - before;
        if (loaded != 0) throw new AssertionError(loaded + " classes were loaded");
        System.out.println("ok");
    }
}
