// jdk 17 -Xbatch --add-opens java.base/java.lang=ALL-UNNAMED
// compiles TrustedString.length
// The "no-copy string" of serialisers: make an empty String, then put the bytes in by reflection.
import java.lang.reflect.Field;

public class TrustedString {
    static Field value;

    static int length(byte[] bytes) throws Exception {
        String text = new String();
        value.set(text, bytes);
        return text.length();
    }

    public static void main(String[] args) throws Exception {
        value = String.class.getDeclaredField("value");
        value.setAccessible(true);
        for (int i = 0; i < 50_000; i++) {
            int length = length(new byte[5]);
            if (length != 5) {
                System.out.println("WRONG at call " + i + ": length " + length + ", expected 5");
                System.exit(1);
            }
        }
        System.out.println("ok");
    }
}
