// jdk 17 -Xbatch --add-opens=java.base/java.lang=ALL-UNNAMED
// compiles StaleElement.after
// A string's bytes are wiped through reflection, as is done with secrets. Code that is first run afterwards should see that.
import java.lang.reflect.Field;
import java.util.Arrays;

public class StaleElement {
    static final String SECRET = new String(new char[] {'p', 'i', 'n'});

    static char before() { return SECRET.charAt(0); }
    static char after() { return SECRET.charAt(0); }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20_000; i++) before();
        Field value = String.class.getDeclaredField("value");
        value.setAccessible(true);
        Arrays.fill((byte[]) value.get(SECRET), (byte) '*');
        for (int i = 0; i < 20_000; i++) {
            if (after() != '*') {
                System.out.println("WRONG: call " + i + " went back to the old value");
                System.exit(1);
            }
        }
        System.out.println("ok");
    }
}
