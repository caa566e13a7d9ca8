// jdk 17-21 -Xbatch -Xmx16m -XX:+UseSerialGC -XX:CompileCommand=quiet -XX:CompileCommand=inline,*::check -XX:-UseTLAB
// postpones ThrownPoisons.sum
// The shim interns a string while the heap is nearly full. To hand over the error, JVMCI initialises Pattern (17) or CRC32 (21), which then fail for ever.
public class ThrownPoisons {
    static final String A = "0123456789012345678901234567890123456789", B = A + A + A + A + A + A + A + A + A + A, C = B + B + B + B + B + B + B + B + B + B;
    static Object[] ballast;
    static Object spare;

    static class Checks {
        static void check(int i) {
            if (i < 0) spare = C + C + C + C + C + C + C + C + C + C;
        }
    }

    static long sum(int n) {
        long sum = 0;
        for (int i = 0; i < n; i++) {
            sum += (long) i * i % 7;
            if (i % 4000 == 0) Checks.check(i);
        }
        return sum;
    }

    static void fill() {
        for (int size = 1 << 16; size > 0; size >>= 2) {
            try {
                for (;;) { Object[] link = new Object[size]; link[0] = ballast; ballast = link; }
            } catch (OutOfMemoryError full) { }
        }
    }

    public static void main(String[] args) throws Exception {
        sum(10);
        spare = new byte[System.getProperty("java.version").startsWith("17") ? 1450 : 2500]; // enough to load the classes, too little to initialise them
        fill();
        spare = null;
        sum(150_000);
        ballast = null;
        java.util.regex.Pattern.compile("a+");
        new java.util.zip.GZIPOutputStream(new java.io.ByteArrayOutputStream()).close();
        System.out.println("ok");
    }
}
