// jdk 17 -Xbatch -Xmx24m -XX:+UseSerialGC -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,OomMultiArray::append
// compiles OomMultiArray.append
// The heap runs out in an array of four dimensions while an object exists only in registers. The handlers must run.
public class OomMultiArray {
    static final class Span {
        long start, end, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z;
        Span(long start) { this.start = start; }
    }

    static Object head;
    static long total;
    static int finished, reported;

    static boolean append(int n) {
        Span span = new Span(n);
        try {
            Object[][][][] link = new Object[1][1][1][1];
            link[0][0][0][0] = head;
            head = link;
            total += span.start;
            return true;
        } catch (OutOfMemoryError full) {
            head = null;
            reported++;
            return false;
        } finally {
            finished++;
        }
    }

    public static void main(String[] args) {
        OutOfMemoryError.class.getName();
        for (int n = 0; n < 30_000; n++) {
            append(n);
            head = null;
        }
        int calls = 0;
        finished = reported = 0;
        try {
            while (append(calls++)) {}
        } catch (OutOfMemoryError escaped) {
            head = null;
            throw new AssertionError("the error passed its handler", escaped);
        }
        if (finished != calls || reported != 1) throw new AssertionError(reported);
        System.out.println("ok");
    }
}
