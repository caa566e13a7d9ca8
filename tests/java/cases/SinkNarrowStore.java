// jdk 17 -Xbatch
// compiles SinkNarrowStore.f
// An array that seldom escapes is copied where it does. A one-byte store on another rare path decides how much of its element is copied.
import sun.misc.Unsafe;

public class SinkNarrowStore {
    static final Unsafe U;
    static final long BASE = Unsafe.ARRAY_LONG_BASE_OFFSET;
    static long[] kept;

    static {
        try {
            var field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            U = (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long f(int n, long value, byte[] tag) {
        long[] word = new long[1];
        if (n % 16 != 0) {
            word[0] = value;
            if (n % 16 == 1) {
                kept = word;
                return 1;
            }
            return word[0];
        }
        U.putByte(word, BASE, tag[0]);
        return word[0];
    }

    public static void main(String[] args) {
        byte[] tag = {7};
        for (int n = 0; n < 200_000; n++) {
            long value = 0x1122334455667700L + n;
            f(n, value, tag);
            if (n % 16 == 1 && kept[0] != value) {
                System.out.printf("FAILED at call %d: the array holds %x, expected %x%n", n, kept[0], value);
                System.exit(1);
            }
        }
        System.out.println("ok");
    }
}
