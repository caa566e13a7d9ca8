import java.lang.invoke.MethodHandles;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;

/** javac writes no such class, so this edits one before it is loaded. */
public class LaxFinals {
    static int hot() {
        return Old.FIXED + Old.changing;
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = LaxFinals.class.getResourceAsStream("Old.class").readAllBytes();
        bytes[7] = 52;
        // The flags of `changing` become static and final.
        int flags = new String(bytes, StandardCharsets.ISO_8859_1).indexOf("\0\u00c8");
        bytes[flags + 1] = Modifier.STATIC | Modifier.FINAL;
        Class<?> old = MethodHandles.lookup().defineClass(bytes);
        Old.change();
        Steps.run(LaxFinals::hot, () -> Modifier.toString(old.getDeclaredField("changing").getModifiers()));
    }
}

class Old {
    static final int FIXED = Integer.parseInt("1");
    static transient volatile int changing;

    static void change() {
        changing++;
    }
}
