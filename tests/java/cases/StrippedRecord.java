// jdk 17 -Xbatch
// compiles StrippedRecord.read
// A record whose Record attribute a shrinker has dropped is an ordinary class, so reflection may set its fields. They are folded all the same.
import java.lang.invoke.MethodHandles;
import java.util.function.IntSupplier;

public class StrippedRecord {
    public record Limit(int getAsInt) implements IntSupplier {}

    static final IntSupplier LIMIT;

    static {
        try {
            String text = new String(StrippedRecord.class.getResourceAsStream("StrippedRecord$Limit.class").readAllBytes(), "ISO-8859-1");
            var type = MethodHandles.lookup().defineClass(text.replace("\0\6Record", "\0\6Unused").getBytes("ISO-8859-1"));
            LIMIT = (IntSupplier) type.getConstructor(int.class).newInstance(1);
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static int read() {
        return LIMIT.getAsInt();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 30_000; i++) read();
        var field = LIMIT.getClass().getDeclaredField("getAsInt");
        field.setAccessible(true);
        field.setInt(LIMIT, 2);
        if (read() != 2) throw new AssertionError("the old value");
        System.out.println("ok");
    }
}
