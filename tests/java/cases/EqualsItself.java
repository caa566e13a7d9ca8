// jdk 17 -Xbatch
// compiles EqualsItself.same
// Arrays.equals(a, a) is true without a look at the elements. The intrinsic reads each twice, so another thread's write makes it false.
import java.util.Arrays;

public class EqualsItself {
    static volatile boolean done;

    static boolean same(byte[] a, byte[] b) {
        return Arrays.equals(a, b);
    }

    public static void main(String[] args) throws Exception {
        byte[] shared = new byte[64];
        for (int i = 0; i < 30_000; i++) same(shared, (i & 1) == 0 ? shared : new byte[64]);
        Thread writer = new Thread(() -> {
            for (int n = 0; !done; n++) shared[n & 63]++;
        });
        writer.setDaemon(true);
        writer.start();
        for (int i = 0; i < 100_000_000; i++) {
            if (!same(shared, shared)) throw new AssertionError("an array differs from itself, in call " + i);
        }
        done = true;
        System.out.println("ok");
    }
}
