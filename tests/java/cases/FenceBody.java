// jdk 17 -Xbatch
// compiles FenceBody.use
// A tracing agent adds a call to Reference.reachabilityFence, which is no intrinsic in HotSpot. Compiled code drops that call.
import harness.Agent;
import java.lang.ref.Reference;

public class FenceBody {
    public static class Counter {
        public static int count;
        public static void called() { count++; }
    }
    static void use(Object object) { Reference.reachabilityFence(object); }

    public static void main(String[] args) throws Exception {
        Agent.traceEmptyMethod(Reference.class, "FenceBody$Counter", "called");
        int before = Counter.count;
        for (int i = 0; i < 100_000; i++) use(args);
        int seen = Counter.count - before;
        if (seen < 100_000) throw new AssertionError("the agent saw " + seen + " of 100000 calls");
        System.out.println("ok");
    }
}
