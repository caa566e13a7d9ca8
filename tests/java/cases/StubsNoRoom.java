// jdk 17 -Xbatch -XX:ReservedCodeCacheSize=3m -XX:-UseCodeCacheFlushing -XX:IncreaseFirstTierCompileThresholdAt=99 -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,StubsNoRoom*::work
// postpones StubsNoRoom.work
// The code cache is nearly full when the first code arrives, as after a server's late start. On 17 and 21 a stub that finds no room is a fatal error.
import java.lang.invoke.MethodHandles;
import java.lang.management.*;
import java.util.*;

public class StubsNoRoom {
    interface Job { int work(int x); }
    static class Filler implements Job {
        public int work(int x) { return x < 0 ? -x : x + 1; }
    }

    static int work(int x) { return x < 0 ? -x : x + 1; }

    public static void main(String[] args) throws Exception {
        byte[] bytes = StubsNoRoom.class.getResourceAsStream("StubsNoRoom$Filler.class").readAllBytes();
        var cache = ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().startsWith("Code")).findAny().get();
        var jobs = new ArrayList<Job>();
        for (int i = 0; i < 1000; i++) work(i);
        while (cache.getUsage().getMax() - cache.getUsage().getUsed() > 34_000 && jobs.size() < 5_000) {
            Job job = (Job) MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass().getDeclaredConstructor().newInstance();
            for (int i = 0; i < 300; i++) job.work(i); // C1 compiles it
            jobs.add(job);
        }
        for (int i = 0; i < 30_000; i++) work(i);
        System.out.println("ok");
    }
}
