// jdk 17 -Xbatch
// compiles TwoLatchWrap.fill
// A counter cannot wrap on the first back edge but can on the second, and yet its range check moves out of the loop.
public class TwoLatchWrap {
    static int fill(int[] a, int from, int to, int shift) {
        int i = from, small = 0;
        while (i < to) {
            a[i + shift] = 7;
            if (i < 1000) {
                small++;
                i += 4;
                continue;
            }
            i += 4;
        }
        return small;
    }

    public static void main(String[] args) {
        int[] a = new int[400];
        for (int n = 0; n < 20_000; n++) {
            fill(a, 800, 1200, -800);
            fill(a, 900, 1300, -900);
        }
        int from = Integer.MAX_VALUE - 399;
        try {
            fill(a, from, Integer.MAX_VALUE, -from);
        } catch (ArrayIndexOutOfBoundsException expected) {
            System.out.println("ok");
            return;
        }
        throw new AssertionError("no exception");
    }
}
