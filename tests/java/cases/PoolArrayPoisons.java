// jdk 17-17 -Xbatch -Xshare:off -XX:CompressedClassSpaceSize=4m -XX:+UseSerialGC
// compiles PoolArrayPoisons.sum
// The class space is full for a while, and the shim looks up an array class that a pool names, which makes it. To hand over the error, JVMCI initialises Pattern, which then fails for ever.

public class PoolArrayPoisons {
    static class Row { }

    static int sum(Object rows, int i) { return rows instanceof Row[] ? 0 : i * i % 7; }

    static void run(int n) { for (int i = 0; i < n; i++) sum(null, i); }

    public static void main(String[] args) throws Exception {
        FullClassSpace space = new FullClassSpace();
        run(3000);
        new Row();
        space.fill();
        run(20_000);
        space.freeAndUsePattern();
        for (int i = 0; i < 15; i++) { Thread.sleep(100); run(20_000); }
        System.out.println("ok");
    }
}
