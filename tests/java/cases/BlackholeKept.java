// jdk 17 -Xbatch -XX:+UnlockExperimentalVMOptions -XX:CompileCommand=quiet -XX:CompileCommand=blackhole,BlackholeKept::consume
// compiles BlackholeKept.measured
// A benchmark harness registers an empty method as a compiler blackhole; what is passed to it must still be computed.
import java.lang.management.*;

public class BlackholeKept {
    static long kept;

    static void consume(long value) {}

    static long scramble(long x) {
        x = (x ^ x >>> 29) * 0x9e3779b97f4a7c15L;
        return Double.doubleToRawLongBits(Math.sqrt(x >>> 1));
    }

    static void measured(long[] data) {
        for (long value : data) consume(scramble(value));
    }

    static void reference(long[] data) {
        long sum = 0;
        for (long value : data) sum += scramble(value);
        kept = sum;
    }

    static long best(Runnable task) {
        long best = Long.MAX_VALUE;
        for (int i = 0; i < 3_000; i++) {
            long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
            task.run();
            best = Math.min(best, ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start);
        }
        return best;
    }

    public static void main(String[] args) {
        long[] data = new java.util.Random(1).longs(20_000).toArray();
        long consumed = best(() -> measured(data)), summed = best(() -> reference(data));
        if (args.length > 0) System.out.println(consumed + " " + summed);
        check(consumed * 4 > summed, "the consumed work vanished: " + consumed + " ns, against " + summed + " ns when it is summed");
        System.out.println("ok");
    }

    static void check(boolean holds, String what) {
        if (holds) return;
        System.out.println("FAILED: " + what);
        Runtime.getRuntime().halt(1);
    }
}
