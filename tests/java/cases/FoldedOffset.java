// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,*::call -XX:CompileCommand=dontinline,*::f
// compiles FoldedOffset.f
// Each rebuild folds one more constant of an index into the access's offset. Only each constant is bounded, so their sum wraps.
public class FoldedOffset {
    static final int C = 60_000_000;

    static final class Link {
        Link next;
        int position;
    }

    static void call() { }

    static int less(Link link) {
        call();
        int position = link.position;
        if (position < 0) throw new IllegalStateException();
        return position - C;
    }

    static long f(long[] array, int position) {
        Link a = new Link(), b = new Link(), c = new Link(), d = new Link(), e = new Link(), g = new Link();
        a.next = b;
        b.next = c;
        c.next = d;
        d.next = e;
        e.next = g;
        g.position = position;
        e.position = less(g);
        d.position = less(e);
        c.position = less(d);
        b.position = less(c);
        return array[less(b)];
    }

    public static void main(String[] args) {
        long[] array = {10, 11, 12, 13};
        for (int n = 0; n < 100_000; n++) {
            long got = f(array, 5 * C + n % 4);
            if (got != 10 + n % 4) throw new AssertionError("call " + n + " read " + got);
        }
        System.out.println("ok");
    }
}
