// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,ZeroStepPlan::scan
// compiles ZeroStepPlan.scan
// A counter's step turns out to be zero after the last rebuild. The compiler divides by it to bound the turns.
public class ZeroStepPlan {
    static boolean charges;

    static int body(int[] data, int credit, boolean charged) {
        charges = charged;
        int sum = 0, change = 0;
        for (int j = 0; credit > 0; j++) {
            if (data[j] < 0) break;
            sum += data[j];
            if (change > 0 || change < -1) break;
            credit += change;
            if (charges) change = -1;
        }
        return sum;
    }

    static int scan(int[] data, int credit) { return body(data, credit, false); }

    public static void main(String[] args) {
        int[] data = {1, 1, 1, 1, -1};
        for (int i = 0; i < 30000; i++) if (scan(data, 5) != 4 || body(data, 3, true) != 4) throw new AssertionError();
        System.out.println("ok");
    }
}
