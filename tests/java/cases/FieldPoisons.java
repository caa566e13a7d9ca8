// jdk 17-21 -Xbatch -Xmx16m -XX:+UseSerialGC -XX:-UseTLAB -XX:CompileCommand=quiet -XX:CompileCommand=inline,*::check
// compiles FieldPoisons.sum
// A field that is never read has become private, and the heap is nearly full. The shim tries the link, and to hand over the error JVMCI initialises Pattern (17) or Deflater (21), which then fail for ever.
import java.lang.invoke.MethodHandles;
public class FieldPoisons {
    static Object[] ballast;
    static Object spare;
    static long sum(int n) {
        long sum = 0;
        for (int i = 0; i < n; i++) {
            sum += (long) i * i % 7;
            if (i % 4000 == 0) check(i);
        }
        return sum;
    }
    static void check(int i) { if (i < 0) spare = FieldLibrary.level; }
    static void fill() {
        for (int size = 1 << 16; size > 0; size >>= 2) {
            try { for (;;) { Object[] link = new Object[size]; link[0] = ballast; ballast = link; } } catch (OutOfMemoryError full) { }
        }
    }
    public static void main(String[] args) throws Exception {
        byte[] b = FieldPoisons.class.getResourceAsStream("FieldLibrary.class").readAllBytes();
        for (int i = 0; i + 1 < b.length; i++) if (b[i] == 0 && b[i + 1] == 0x4c) b[i + 1] = 0x4a; // protected becomes private
        MethodHandles.lookup().ensureInitialized(MethodHandles.lookup().defineClass(b));
        sum(10);
        spare = new byte[Integer.getInteger("n", 2500)]; // enough to load the classes, too little to initialise them
        fill();
        spare = null;
        sum(150_000);
        ballast = null;
        java.util.regex.Pattern.compile("a+");
        new java.util.zip.GZIPOutputStream(new java.io.ByteArrayOutputStream()).close();
        System.out.println("ok");
    }
}
class FieldLibrary { protected static volatile Object level; }
