// jdk 17 -Xbatch -Xmx24m -XX:+UseSerialGC -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,OomVirtual::grow -XX:CompileCommand=dontinline,OomVirtual::by*
// compiles OomVirtual.byInstance OomVirtual.byArray OomVirtual.byCall OomVirtual.byLength
// The heap runs out while an object exists only in registers. There is no room to make it, yet the handlers must run.
import java.util.function.IntPredicate;

public class OomVirtual {
    static final class Span {
        long start, end, a, b, c, d, e, f;
        Span(long start) { this.start = start; }
    }
    record Link(Object next) {}

    static Object head;
    static long total;
    static int finished, reported;

    static void grow() { head = new Link(head); }

    static boolean byInstance(int n) {
        Span span = new Span(n), needed = new Span(n + 1);
        try {
            head = new Link(head);
            total += span.start;
            return true;
        } catch (OutOfMemoryError full) {
            head = null;
            reported += needed.start == n + 1 ? 1 : 1000;
            return false;
        } finally {
            finished++;
        }
    }

    static boolean byArray(int n) {
        Span span = new Span(n);
        try {
            synchronized (OomVirtual.class) {
                head = new Object[] {head};
            }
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

    static boolean byCall(int n) {
        Span span = new Span(n);
        try {
            grow();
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

    /** The heap has room, so the error is the VM's own for that length. */
    static String byLength(int length) {
        Span span = new Span(length);
        try {
            head = new long[length];
            total += span.start;
            return "";
        } catch (OutOfMemoryError refused) {
            return refused.getMessage();
        }
    }

    static void fillBy(IntPredicate append) {
        for (int n = 0; n < 30_000; n++) {
            append.test(n);
            head = null;
        }
        int calls = 0;
        finished = reported = 0;
        try {
            while (append.test(calls++)) {}
        } catch (OutOfMemoryError escaped) {
            head = null;
            throw new AssertionError("the error passed its handler", escaped);
        }
        if (finished != calls || reported != 1 || Thread.holdsLock(OomVirtual.class)) throw new AssertionError(reported);
    }

    public static void main(String[] args) {
        OutOfMemoryError.class.getName();
        fillBy(OomVirtual::byInstance);
        fillBy(OomVirtual::byArray);
        fillBy(OomVirtual::byCall);
        String expected = byLength(Integer.MAX_VALUE);
        for (int n = 0; n < 30_000; n++) byLength(n & 7);
        if (!byLength(Integer.MAX_VALUE).equals(expected)) throw new AssertionError("the message has changed");
        System.out.println("ok");
    }
}
