// jdk 17 -Xbatch --add-opens=java.base/java.lang=ALL-UNNAMED
// compiles StableAliasInList.wipe
// An array still counts as stable if its other way leads through a stable field or element of no array type, as in List.of. So a plain read of it misses the store just before.
import java.util.List;

public class StableAliasInList {
    static final String SECRET = new String(new char[] {'k', 'e', 'y'});
    static final List<byte[]> BYTES;
    static {
        try {
            var value = String.class.getDeclaredField("value");
            value.setAccessible(true);
            BYTES = List.of((byte[]) value.get(SECRET));
        } catch (ReflectiveOperationException e) { throw new AssertionError(e); }
    }

    static int wipe() {
        if (SECRET.isEmpty()) return -1;
        byte[] bytes = BYTES.get(0);
        bytes[0] = 0;
        int left = bytes[0];
        bytes[0] = 'k';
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
