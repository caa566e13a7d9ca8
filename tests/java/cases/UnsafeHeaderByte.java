// jdk 17 -Xbatch
// compiles UnsafeHeaderByte.length
// Unsafe reads a byte of a new array's header, which is taken for an element that is still zero.
public class UnsafeHeaderByte {
    static final sun.misc.Unsafe U;

    static {
        try {
            var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            U = (sun.misc.Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int length() { return U.getByte(new byte[5], 12L); }

    public static void main(String[] args) {
        for (int i = 0; i < 50000; i++) if (length() != 5) throw new AssertionError("at " + i + ": " + length());
        System.out.println("ok");
    }
}
