// jdk 17 -Xbatch
// compiles DeadClass$Filter.count
// A loop keeps the address of a class, but not the class. Another thread replaces the field, and the class is unloaded.
public class DeadClass {
    public static class Plugin { }
    static class Loader extends ClassLoader {
        Loader() { super(null); }
        Class<?> define(byte[] b) { return defineClass(null, b, 0, b.length); }
    }
    static class Filter {
        Class<?> type;
        long count(Object[] events, long rounds) {
            if (type.isInstance(events)) return 0;
            long n = 0;
            for (long i = 0; i < rounds; i++) {
                Object event = events[(int) i & 7];
                if (type.isInstance(event)) n++;
            }
            return n;
        }
    }
    static volatile boolean done;
    public static void main(String[] args) throws Exception {
        byte[] bytes = DeadClass.class.getResourceAsStream("DeadClass$Plugin.class").readAllBytes();
        Object[] events = {"a", 1, 2L, 3.0, 'c', new int[0], new Object(), 4f};
        Filter filter = new Filter();
        filter.type = Number.class;
        for (int i = 0; i < 20_000; i++) filter.count(events, 100);
        filter.type = new Loader().define(bytes);
        Thread reloader = new Thread(() -> {
            while (!done) {
                try { Thread.sleep(20); } catch (InterruptedException e) { }
                filter.type = Void.class;
                System.gc();
                System.gc();
                for (int i = 0; i < 50; i++) filter.type = new Loader().define(bytes);
            }
        });
        reloader.start();
        long matches = 0, end = System.nanoTime() + 5_000_000_000L;
        while (System.nanoTime() < end) matches += filter.count(events, 200_000_000L);
        done = true;
        System.out.println(matches == 0 ? "ok" : "WRONG: " + matches + " events were instances of a class that has none");
    }
}
