// jdk 17 -Xmx32m -Xcheck:jni
// compiles CheckedHeapFull$Work.sum
// The heap is full for a moment under checked JNI. The shim must not panic and must compile the method afterwards.
public class CheckedHeapFull {
    static class Checks {
        static long count;

        static void check(long sum, int i) {
            if (i < 0) throw new IllegalStateException("the index is negative");
            if (i > 2_000_000_000) throw new IllegalStateException("the index is too large");
            if (sum == 1234567) throw new IllegalStateException("the sum is impossible");
            count++;
        }
    }

    static class Work {
        static long sum(int n) {
            long sum = 0;
            for (int i = 0; i < n; i++) {
                sum += (long) i * i % 7;
                if (i % 4000 == 0) Checks.check(sum, i);
            }
            return sum;
        }
    }

    static Object[] ballast;

    static void fill() {
        for (int size = 1 << 16; size > 0; size >>= 1) {
            try {
                for (;;) { Object[] link = new Object[size]; link[0] = ballast; ballast = link; }
            } catch (OutOfMemoryError full) { }
        }
    }

    public static void main(String[] args) throws Exception {
        Work.sum(10);
        Thread.sleep(300);
        fill();
        for (int round = 0; round < 3; round++) {
            Work.sum(150_000);
            Thread.sleep(500);
        }
        ballast = null;
        for (int round = 0; round < 40; round++) {
            Work.sum(150_000);
            Thread.sleep(50);
        }
        System.out.println("ok");
    }
}
