// jdk 17 -Xbatch
// compiles StaleFinal.after
// A static final is replaced through Unsafe, as test tools do. Code that is first run afterwards should see the new value.
import java.lang.reflect.Field;
import sun.misc.Unsafe;

public class StaleFinal {
    static final String MODE = new String("old");

    static String before() { return MODE; }
    static String after() { return MODE; }

    @SuppressWarnings({"deprecation", "removal"})
    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20_000; i++) before();
        Field theUnsafe = Unsafe.class.getDeclaredField("theUnsafe"), mode = StaleFinal.class.getDeclaredField("MODE");
        theUnsafe.setAccessible(true);
        Unsafe unsafe = (Unsafe) theUnsafe.get(null);
        unsafe.putObject(unsafe.staticFieldBase(mode), unsafe.staticFieldOffset(mode), "new");
        for (int i = 0; i < 20_000; i++) {
            if (!after().equals("new")) {
                System.out.println("WRONG: call " + i + " went back to the old value");
                System.exit(1);
            }
        }
        System.out.println("ok");
    }
}
