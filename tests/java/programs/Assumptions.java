package programs;

import harness.Scenario;
import harness.Vm;
import java.util.concurrent.CountDownLatch;

/** Classes that are loaded or initialised after, or while, code that depends on them runs. */
public final class Assumptions {
    static class Animal {
        int legs() { return 4; }
    }

    interface Source {
        int next();
    }

    record First(int next) implements Source {}

    abstract static class Vehicle {}

    static final class Car extends Vehicle {}

    static class Leaf {}

    static Animal animal = new Animal();
    static Source source = new First(1);
    static Vehicle vehicle = new Car();
    static Object thing = new Leaf();

    /** By name, since the verifier would load a class that the code mentions. */
    @SuppressWarnings("unchecked")
    static <T> T create(String name, Object... arguments) {
        try {
            return (T) Class.forName("programs.Latecomers$" + name).getDeclaredConstructors()[0].newInstance(arguments);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static String observe(Runnable change) {
        int before = animal.legs() + source.next();
        change.run();
        Leaf[] leaves = new Leaf[1];
        leaves[0] = (Leaf) thing;
        return before + " " + animal.legs() + source.next() + (vehicle instanceof Car) + (leaves[0].getClass() == Leaf.class);
    }

    @Scenario public static String subclassesAppearUnderRunningCode() throws Throwable {
        Runnable[] changes = {() -> animal = create("Bird"), () -> source = create("Second", 7),
            () -> vehicle = create("Boat"), () -> thing = create("Twig")};
        String log = "";
        for (Runnable change : changes) {
            Later later = new Later();
            Vm.optimise(Assumptions.class, "observe", () -> observe(later));
            later.action = change;
            log += observe(later) + ", ";
        }
        return log;
    }

    static class Childless {}

    static int classify(Object object) {
        return object instanceof Childless ? 1 : 0;
    }

    /** The profile has many classes, so only the hierarchy can justify a comparison with one. */
    @Scenario public static int aLeafClassGainsASubclass() throws Throwable {
        Object[] known = {new Childless(), "text", 0, 0L};
        Vm.optimise(Assumptions.class, "classify", () -> {
            for (Object object : known) classify(object);
        });
        return classify(create("Child"));
    }

    static final StringBuffer EVENTS = new StringBuffer();

    static final class ByField { static int value = 5; static { EVENTS.append("field "); } }

    static final class ByCall { static { EVENTS.append("call "); } static int value() { return 6; } }

    static final class ByNew { static { EVENTS.append("new "); } }

    static final class Failing { static int value = Integer.parseInt("none"); }

    static int touch(int which) {
        try {
            return which == 1 ? ByField.value : which == 2 ? ByCall.value() : which == 3 ? new ByNew().hashCode() & 0
                    : which == 4 ? Failing.value : new ByNew[1].length + (thing instanceof ByCall ? 1 : 0);
        } catch (LinkageError e) {
            return e instanceof ExceptionInInitializerError ? -1 : -2;
        }
    }

    @Scenario public static String initialisedAtFirstUse() throws Throwable {
        for (int which : new int[] {1, 2, 3, 4, 4, 1}) {
            Vm.optimise(Assumptions.class, "touch", () -> touch(0));
            EVENTS.append("before ").append(touch(which)).append(", ");
        }
        Vm.optimise(Assumptions.class, "touch", () -> touch(4));
        return EVENTS.toString() + touch(4);
    }

    static final CountDownLatch COMPILED = new CountDownLatch(1);

    static final class Slow {
        static final int CONSTANT;
        static int state = 1;

        static int read() { return state * 10 + constant(); }
        static int constant() { return CONSTANT; }

        static {
            for (int i = 0; i < 40_000; i++) {
                readSlow();
            }
            Vm.requestCode(Slow.class, "read");
            Vm.requestCode(Assumptions.class, "readSlow");
            COMPILED.countDown();
            pause();
            state = 2;
            CONSTANT = 3;
        }
    }

    static int readSlow() { return Slow.read() + Slow.state * 100; }

    static void pause() {
        try {
            Thread.sleep(200);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Code that was compiled during the initialiser must hold other threads back, and fold nothing. */
    @Scenario public static String otherThreadsWaitForAnInitialiser() throws Throwable {
        int[] seen = new int[3];
        Threads.runTogether(3, id -> {
            if (id > 0) COMPILED.await();
            seen[id] = id == 2 ? Slow.read() : readSlow();
        });
        Vm.optimise(Assumptions.class, "readSlow", Assumptions::readSlow);
        return java.util.Arrays.toString(seen) + readSlow();
    }

    interface Measured { int measure(); }
    interface Extra1 {}
    interface Extra2 {}
    interface Extra3 {}
    interface Extra4 {}
    static class One implements Measured { public int measure() { return 1; } }
    static class Two implements Measured { public int measure() { return 2; } }
    static class Three implements Measured { public int measure() { return 3; } }
    static class Four implements Measured { public int measure() { return 4; } }
    static class Five implements Measured { public int measure() { return 5; } }

    static int search(Object object) {
        return object instanceof Measured measured ? measured.measure() : -1;
    }

    @Scenario public static String searchesGoOnPastWhatWasUnrolled() throws Throwable {
        Object[] known = {new One(), new Two(), new Three(), new Four(), new Five(), "none", 0};
        Vm.optimise(Assumptions.class, "search", () -> java.util.Arrays.stream(known).forEach(Assumptions::search));
        String log = "";
        for (String name : new String[] {"Amid", "Without"}) {
            log += search(create(name));
        }
        return log + " " + (Vm.whenCompiled(1, 0) == 0 || Vm.hasServerCode(Assumptions.class, "search"));
    }

    static int descend(Object lock, long a, double b, int limit) {
        synchronized (lock) {
            return limit == 0 ? 0 : descend(lock, a + 1, b * 2, limit - 1) + (int) (a + b);
        }
    }

    @Scenario public static String stackOverflowIsCaught() throws Throwable {
        Object lock = new Object();
        Vm.optimise(Assumptions.class, "descend", () -> descend(lock, 1, 2, 5));
        String log = "";
        for (int round = 0; round < 3; round++) {
            try {
                log += descend(lock, 1, 2, -1);
            } catch (StackOverflowError e) {
                log += "overflow " + Thread.holdsLock(lock);
            }
        }
        return log;
    }

    static final class Flag { volatile boolean raised; int payload; }

    static int await(Flag flag) {
        int stale = flag.payload;
        while (!flag.raised) {
            Thread.onSpinWait();
        }
        return Math.max(stale, flag.payload);
    }

    @Scenario public static int volatileLoadsStayInTheirLoop() throws Throwable {
        int[] seen = new int[1];
        Vm.Action handOver = () -> {
            Flag flag = new Flag();
            Threads.runTogether(2, id -> {
                if (id == 0) {
                    seen[0] = await(flag);
                } else {
                    Thread.sleep(2);
                    flag.payload = 42;
                    flag.raised = true;
                }
            });
        };
        Vm.optimise(Assumptions.class, "await", 10, handOver);
        return seen[0];
    }
}
