// jdk 17 -Xbatch -Xmx24m -XX:+UseSerialGC -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=oom.hprof -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,OomUnreported::grow
// compiles OomUnreported.grow
// An array does not fit but an exception does. The stub makes the error itself, so -XX:+HeapDumpOnOutOfMemoryError, ExitOnOutOfMemoryError and the like do nothing.
import java.io.File;

public class OomUnreported {
    static final class Span {
        long start, end;
        Span(long start) { this.start = start; }
    }

    static final Object[] kept = new Object[4096];
    static long total;

    static boolean grow(int n, int length) {
        Span span = new Span(n);
        try {
            kept[n] = new long[length];
            total += span.start;
            return true;
        } catch (OutOfMemoryError full) {
            return false;
        }
    }

    public static void main(String[] args) {
        OutOfMemoryError.class.getName();
        for (int n = 0; n < 30_000; n++) grow(0, n & 7);
        int n = 0;
        while (grow(n, 16_000)) n++;
        while (n > 0) kept[--n] = null;
        if (!new File("oom.hprof").delete()) throw new AssertionError("the VM never heard of the OutOfMemoryError");
        System.out.println("ok");
    }
}
