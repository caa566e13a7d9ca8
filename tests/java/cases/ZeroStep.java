// jdk 17 -Xbatch
// compiles ZeroStep.scan
// A counter's step turns out to be zero once an object is replaced. The range check before the loop divides by it.
public class ZeroStep {
    static final class Policy { byte change; }

    static int scan(int[] data, int credit) {
        Policy policy = new Policy();
        int sum = 0;
        for (int j = 0; credit > 0 && credit < 1000; j++, credit += policy.change) {
            if (data[j] < 0) break;
            sum += data[j];
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] data = new int[50];
        java.util.Arrays.fill(data, 1);
        data[49] = -1;
        for (int i = 0; i < 30000; i++) if (scan(data, 5) != 49) throw new AssertionError();
        System.out.println("ok");
    }
}
