// jdk 17-17 -Xbatch -XX:+UnlockDiagnosticVMOptions -XX:DisableIntrinsic=_dsin
// compiles MathCallNoPoll.spin
// A loop with a call gets no poll. But the interpreter's entry for Math.sin has none either, so a collection waits for ever.
public class MathCallNoPoll {
    static volatile boolean done;
    static volatile int turns;
    static double sum;

    static void spin(int limit) {
        for (int i = 0; !done && i != limit; i = i + 1 & 0xffff) {
            sum += Math.sin(i);
            turns++;
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20_000; i++) {
            done = i % 100 == 0;
            spin(10);
        }
        done = false;
        turns = 0;
        Thread thread = new Thread(() -> spin(-1));
        thread.start();
        while (turns < 1_000_000) Thread.onSpinWait();
        System.gc();
        done = true;
        thread.join();
        System.out.println("ok");
    }
}
