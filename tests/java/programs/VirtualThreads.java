package programs;

import harness.Scenario;
import harness.Vm;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;

/** Frames that leave their carrier, are moved and deoptimised there, and come back on another. JDK 21 and later. */
public final class VirtualThreads {
    static ThreadFactory factory() throws ReflectiveOperationException {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }

    static long migrate(int rounds, long a, double b, int c, int d, int e, int f, String onTheStack) {
        Thread self = Thread.currentThread();
        long[] fresh = {a};
        for (int i = 0; i < rounds; i++) {
            Thread.yield();
            fresh = new long[] {fresh[0] + onTheStack.length() + (Thread.currentThread() == self ? 1 : 1000)};
        }
        return fresh[0] + (long) b + c + d + e + f;
    }

    @Scenario public static long valuesSurviveYielding() throws Throwable {
        ThreadFactory factory = factory();
        Vm.optimise(VirtualThreads.class, "migrate", 300, () -> Threads.runTogether(factory, 1, id -> migrate(2, 1, 2, 3, 4, 5, 6, "x")));
        long[] results = new long[16];
        Threads.runTogether(factory, results.length, id -> {
            for (int round = 0; round < 4; round++) {
                results[id] += migrate(200, id, 0.5 * id, 1, 2, 3, 4, "text" + id);
                if (id == 0) Vm.collectYoung();
            }
        });
        return java.util.Arrays.stream(results).reduce(0, (sum, result) -> sum * 31 + result);
    }

    static void addLocked(long[] counter, int times) {
        for (int i = 0; i < times; i++) {
            synchronized (counter) {
                long seen = counter[0];
                if (i % 16 == 0) LockSupport.parkNanos(1000);
                counter[0] = seen + new int[i & 3].length;
            }
        }
    }

    @Scenario public static long contendedLocks() throws Throwable {
        ThreadFactory factory = factory();
        Vm.optimise(VirtualThreads.class, "addLocked", 100, () -> Threads.runTogether(factory, 1, id -> addLocked(new long[1], 20)));
        long[] counter = {0};
        Threads.runTogether(factory, 8, id -> addLocked(counter, 800));
        return counter[0];
    }

    static class Plain {
        int value() { return 1; }
    }

    static volatile Plain current = new Plain();

    static int around(Runnable pause) {
        int before = current.value();
        pause.run();
        return before * 10 + current.value();
    }

    @Scenario public static int codeIsInvalidatedWhileParked() throws Throwable {
        // Several receivers, so that the call stays a virtual one.
        Later later = new Later();
        Runnable[] pauses = {later, () -> {}, Thread::onSpinWait, new Thread(), () -> "".length()};
        int[] turn = {0}, result = {0};
        Vm.optimise(VirtualThreads.class, "around", () -> around(pauses[turn[0]++ % pauses.length]));
        CountDownLatch loaded = new CountDownLatch(1);
        later.action = () -> {
            while (loaded.getCount() > 0) LockSupport.park();
        };
        Thread parked = factory().newThread(() -> result[0] = around(later));
        parked.start();
        while (parked.getState() != Thread.State.WAITING) Thread.sleep(1);
        current = (Plain) Class.forName("programs.Latecomers$Special").getDeclaredConstructor().newInstance();
        loaded.countDown();
        LockSupport.unpark(parked);
        parked.join();
        return result[0];
    }
}
