// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,InheritedFinalizer$Base::*
// compiles InheritedFinalizer$Base.<init>
// A constructor that is compiled by itself sees only objects of a subclass with a finaliser, and must register each.
import java.util.concurrent.atomic.AtomicInteger;

public class InheritedFinalizer {
    static final AtomicInteger FINALIZED = new AtomicInteger();

    static class Base { }

    static final class Resource extends Base {
        @Override @SuppressWarnings({"deprecation", "removal"}) protected void finalize() { FINALIZED.incrementAndGet(); }
    }

    @SuppressWarnings({"deprecation", "removal"})
    public static void main(String[] args) {
        for (int i = 0; i < 30_000; i++) new Resource();
        for (int i = 0; i < 20 && FINALIZED.get() < 30_000; i++) {
            System.gc();
            System.runFinalization();
        }
        if (FINALIZED.get() != 30_000) throw new AssertionError("only " + FINALIZED + " were finalised");
        System.out.println("ok");
    }
}
