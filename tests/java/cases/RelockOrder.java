// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,RelockOrder::step
// compiles RelockOrder.outer
// JDK 17, like 21 up to its fourth update, takes dropped locks again from the innermost frame outwards, so the callee's unlock frees an object that its caller still holds.
public class RelockOrder {
    static int rare;
    static Object kept;

    static class Counter {
        int n;

        synchronized void add(int k) {
            if (k < 0) rare++;
            n++;
        }
    }

    static void step() {}

    static int outer(int k) {
        Counter counter = new Counter();
        try {
            step();
        } catch (RuntimeException e) {
            // For C2 the object escapes here. Without this handler, C2 on 17 has this fault too.
            kept = counter;
        }
        synchronized (counter) {
            counter.add(k);
            if (k < 0) counter.notifyAll();
        }
        return counter.n;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 50_000; i++) outer(i);
        outer(-1);
        System.out.println("ok");
    }
}
