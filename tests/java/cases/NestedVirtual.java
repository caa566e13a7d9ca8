// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,*::call -XX:CompileCommand=dontinline,*::f
// compiles NestedVirtual.f
// Replaced objects that share their parts are walked as a tree.
public class NestedVirtual {
    static void call() { }
    static int f(int n) {
        int[] a = {n};
        Object[] b = {a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a};
        Object[] c = {b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b};
        Object[] d = {c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c};
        Object[] e = {d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d, d};
        call(); call(); call(); call();
        return e[3] == null ? 0 : e.length + (n == -5 ? e.hashCode() : 0);
    }
    public static void main(String[] args) throws Exception {
        for (int n = 0; n < 100_000; n++) if (f(n) != 32) throw new AssertionError();
        System.out.println("ok");
    }
}
