// jdk 17 -Xbatch --add-opens=java.base/java.lang=ALL-UNNAMED
// compiles StableAlias.wipe
// An array that was once read from a stable field counts as stable however it is reached. So a plain read of it misses the store just before.
public class StableAlias {
    static final String SECRET = new String(new char[] {'k', 'e', 'y'});
    static final byte[] BYTES;
    static {
        try {
            var value = String.class.getDeclaredField("value");
            value.setAccessible(true);
            BYTES = (byte[]) value.get(SECRET);
        } catch (ReflectiveOperationException e) { throw new AssertionError(e); }
    }

    static int wipe() {
        if (SECRET.isEmpty()) return -1;
        BYTES[0] = 0;
        int left = BYTES[0];
        BYTES[0] = 'k';
        return left;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 30_000; i++) {
            int left = wipe();
            if (left != 0) throw new AssertionError("turn " + i + ": " + left);
        }
        System.out.println("ok");
    }
}
