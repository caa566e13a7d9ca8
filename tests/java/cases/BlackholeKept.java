// jdk 17 -Xbatch -XX:+UnlockExperimentalVMOptions -XX:CompileCommand=quiet -XX:CompileCommand=blackhole,BlackholeKept::consume
// compiles BlackholeKept.measured
// A benchmark harness registers an empty method as a compiler blackhole; what is passed to it must still be made.
import java.lang.management.ManagementFactory;

public class BlackholeKept {
    static void consume(Object value) {}

    static void measured(long value) { consume(new long[] {value}); }

    public static void main(String[] args) {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        for (int i = 0; i < 100_000; i++) measured(i);
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 10_000; i++) measured(i);
        long bytes = threads.getCurrentThreadAllocatedBytes() - before;
        System.out.println(bytes >= 240_000 ? "ok" : "WRONG: the consumed arrays vanished, leaving " + bytes + " bytes");
    }
}
