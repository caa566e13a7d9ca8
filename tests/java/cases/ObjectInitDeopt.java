// jdk 17 -Xbatch -Xshare:off
// compiles ObjectInitDeopt.make
// An allocation profiler adds a call to Object's constructor. A trap in it loses `this`, which the interpreter's return reads.
import harness.Agent;

public class ObjectInitDeopt {
    public static class Counter {
        public static int count;
        public static boolean sampling;
        public static void made() { if (sampling) count++; }
    }
    static class Point { int x; Point(int x) { this.x = x; } }
    static Object last;
    static void make(int i) { last = new Point(i); }

    public static void main(String[] args) throws Exception {
        Agent.traceEmptyMethod(Object.class, "ObjectInitDeopt$Counter", "made");
        for (int i = 0; i < 100_000; i++) make(i);
        Counter.sampling = true;
        make(0);
        System.out.println("ok");
    }
}
