// jdk 17-17 -Xmx64m -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,*::take
// compiles StaleMethod.offer
// A virtual call's Method* is read, then its argument is allocated, and meanwhile the class is redefined.
import harness.Agent;
import java.lang.instrument.*;

public class StaleMethod {
    static class Event { final int number; Event(int number) { this.number = number; } }
    static abstract class Sink { abstract int take(Event e); }
    static class A extends Sink { int take(Event e) { return e.number; } }
    static class B extends Sink { int take(Event e) { return e.number; } }
    static class C extends Sink { int take(Event e) { return e.number; } }
    static class D extends Sink { int take(Event e) { return e.number; } }
    static class E extends Sink { int take(Event e) { return e.number; } }
    static class F extends Sink { int take(Event e) { return e.number; } }
    static volatile boolean done;

    static int offer(Sink sink, int i) {
        Event event = new Event(i);
        if ((i & 1) == 0) return event.number;
        return sink.take(event);
    }

    public static void main(String[] args) throws Exception {
        Sink[] sinks = {new A(), new B(), new C(), new D(), new E(), new F()};
        var definitions = new ClassDefinition[sinks.length];
        for (int i = 0; i < sinks.length; i++) definitions[i] = new ClassDefinition(sinks[i].getClass(), Agent.classFileOf(sinks[i].getClass()));
        Agent.instrumentation.redefineClasses(definitions);
        for (int t = 0; t < 24; t++) {
            new Thread(() -> {
                for (int i = 0; !done; i++) {
                    if (offer(sinks[(i >>> 1) % sinks.length], i) != i) { System.out.println("WRONG"); System.exit(1); }
                }
            }).start();
        }
        Thread.sleep(2000);
        for (long end = System.nanoTime() + 5_000_000_000L; System.nanoTime() < end; ) {
            Agent.instrumentation.redefineClasses(definitions);
            System.gc();
        }
        done = true;
        System.out.println("ok");
    }
}
