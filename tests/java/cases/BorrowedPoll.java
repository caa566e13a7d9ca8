// jdk 17 -Xbatch -XX:+UnlockDiagnosticVMOptions -XX:+SafepointTimeout -XX:SafepointTimeoutDelay=10000 -XX:+AbortVMOnSafepointTimeout -XX:+UseG1GC -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,BorrowedPoll::serve
// compiles BorrowedPoll.serve
// A peeled turn leaves a poll amid a loop, for which the loop around that loses its own. Then the first goes too, and a collection waits for ever.
public class BorrowedPoll {
    static volatile boolean stop, started;
    static int taken, skipped;

    static void take(Class<?> type, Object item, boolean all) {
        boolean more = true;
        while (more) {
            if (!type.isInstance(item)) throw new IllegalArgumentException();
            taken++;
            more = all && taken % 32 != 0;
        }
    }

    static int serve(int[] slots, Class<?> type, Object item, boolean counts) {
        if (item == null || !type.isInstance(2)) return -1;
        next:
        while (!stop) {
            started = true;
            for (int i = 0; i < slots.length; i++) {
                int slot = slots[i];
                if (counts) skipped++;
                if (slot > 0) {
                    take(type, item, false);
                    if (slot > 1) {
                        slots[i] = slot - step;
                        continue next;
                    }
                }
            }
            return 0;
        }
        return 1;
    }

    static int step = 1;

    public static void main(String[] args) throws Exception {
        for (int n = 0; n < 20_000; n++) take(Number.class, n % 2 == 0 ? (Object) 1 : (Object) 1L, true);
        int[] slots = new int[48];
        for (int n = 0; n < 20_000; n++) {
            for (int i = 0; i < slots.length; i++) slots[i] = i & 1;
            slots[47] = 3;
            stop = n % 10 == 0;
            serve(slots, Number.class, 1, n % 2 == 0);
        }
        stop = started = false;
        step = 0;
        Thread server = new Thread(() -> serve(new int[] {3}, Number.class, 1, true));
        server.start();
        while (!started) Thread.sleep(1);
        System.gc();
        stop = true;
        server.join();
        System.out.println("ok");
    }
}
