// jdk 17-17 -Xbatch -Xshare:off -XX:CompressedClassSpaceSize=4m -XX:+UseSerialGC
// compiles MetaspacePoisons.sum
// The class space is full for a while, and the shim has a parameter's array class made. To hand over the error, JVMCI initialises Pattern, which then fails for ever.

public class MetaspacePoisons {
    static class Row { }

    static int sum(Row[] rows, int i) { return rows == null ? i * i % 7 : 0; }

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
