// jdk 17-21 -Xbatch -XX:-RegisterFinalizersAtInit
// compiles FinalizedTwice.make
// With this option the allocation registers the finaliser. A later trap restarts before the `new`, so an object that the program never made is finalised.
public class FinalizedTwice {
    static volatile int ghosts, real;
    final int mark;

    FinalizedTwice(int mark) { this.mark = mark; }

    @Override protected void finalize() { if (mark == 0) ghosts++; else real++; }

    static Object make(boolean rare) { return new FinalizedTwice(rare ? 2 : 1); }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 30_000; i++) make(false);
        make(true);
        while (real < 30_001) { System.gc(); System.runFinalization(); }
        if (ghosts != 0) throw new AssertionError(ghosts + " finalised that no constructor had seen");
        System.out.println("ok");
    }
}
