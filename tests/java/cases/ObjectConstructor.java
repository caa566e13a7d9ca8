// jdk 17 -Xbatch -Xshare:off
// compiles ObjectConstructor.make
// An allocation profiler adds a call to Object's constructor. Compiled code must go on making that call.
import harness.Agent;

public class ObjectConstructor {
    public static class Counter {
        public static int count;
        public static void made() { count++; }
    }
    static class Point { int x; Point(int x) { this.x = x; } }
    static Object last;
    static void make(int i) { last = new Point(i); }

    public static void main(String[] args) throws Exception {
        Agent.traceEmptyMethod(Object.class, "ObjectConstructor$Counter", "made");
        int before = Counter.count;
        for (int i = 0; i < 1_000_000; i++) make(i);
        int seen = Counter.count - before;
        System.out.println(seen >= 1_000_000 ? "ok" : "WRONG: the agent saw " + seen + " of 1000000 constructions");
        System.exit(seen >= 1_000_000 ? 0 : 1);
    }
}
