// jdk 17 -Xbatch -Xmx16m -XX:+UseSerialGC -Xshare:off -XX:-UseTLAB -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,BoxCacheOom::other
// compiles BoxCacheOom.work
// Installing code with a virtual box has HotSpot initialise all box caches. If the heap is full just then, Short.valueOf and its like throw NoClassDefFoundError for ever.
public class BoxCacheOom {
    static Object[] ballast;
    static Object spare;

    static void other() { }

    static int work(int i) {
        Integer box = i;
        other();
        return box + 1;
    }

    static void fill() {
        for (int size = 1 << 16; size > 0; size >>= 2) {
            try {
                for (;;) { Object[] link = new Object[size]; link[0] = ballast; ballast = link; }
            } catch (OutOfMemoryError full) { }
        }
    }

    public static void main(String[] args) {
        work(1);
        spare = new byte[2000];
        fill();
        spare = null;
        for (int i = 0; i < 30_000; i++) work(i & 63);
        ballast = null;
        Object[] all = {Byte.valueOf((byte) 1), Short.valueOf((short) 1), Character.valueOf('a'), Long.valueOf(1)};
        System.out.println("ok");
    }
}
