// jdk 17 -Xbatch
// compiles SelectRange.f
// A branch becomes a conditional move, and "x - 1" keeps the range that it had inside the branch.
public class SelectRange {
    static int f(int[] a, int x) {
        int previous = x > 0 ? x - 1 : 0;
        int sum = previous;
        for (int i = 0; i < a.length; i++) sum += a[i];      // any hot counted loop in the method
        return sum + (x - 1) / 4;
    }

    public static void main(String[] args) {
        int[] a = new int[20];
        for (int n = 0; n < 200_000; n++) {
            int x = n % 21 - 10;
            int got = f(a, x), want = Math.max(x - 1, 0) + (int) ((x - 1) / 4.0);
            if (got != want) {
                System.out.println("WRONG at call " + n + ": f(" + x + ") = " + got + ", expected " + want);
                System.exit(1);
            }
        }
        System.out.println("ok");
    }
}
