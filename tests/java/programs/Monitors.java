package programs;

import harness.Among;
import harness.Heavy;
import harness.NotInlined;
import harness.Scenario;
import harness.Vm;

/** Locks: blocks and methods, nested, recursive, inflated, contended, and left by exceptions. */
public final class Monitors {
    static final class Counter {
        long count;

        synchronized long add(int amount) { Vm.disturb(); return count += 100 / amount; }
        synchronized long addTwice(int amount) { return add(amount) + add(amount); }
        @NotInlined synchronized double addRemotely(int amount) { return add(amount) / 2.0; }
        synchronized void increment() { count++; }
    }

    static final class Mailbox {
        private int letter;

        synchronized void exchange(int awaited, int next) throws InterruptedException {
            while (letter != awaited) {
                wait();
            }
            letter = next;
            notifyAll();
        }
    }

    /** HotSpot's own compilers give up on a method that visibly locks one object twice. */
    static Object alias(Object lock) { return lock; }

    public static boolean block(Object lock) {
        boolean held;
        synchronized (lock) {
            Vm.disturb();
            held = Thread.holdsLock(lock);
        }
        return held && !Thread.holdsLock(lock);
    }

    public static synchronized long staticMethod(long a, int b) {
        Vm.disturb();
        return Thread.holdsLock(Monitors.class) ? a / b : 0;
    }

    public static String inlinedMethods(@Among({3, 0}) int amount) {
        Counter counter = new Counter();
        try {
            return counter.addTwice(amount) + " " + counter.addRemotely(amount) + Thread.holdsLock(counter);
        } catch (ArithmeticException e) {
            return "thrown " + Thread.holdsLock(counter) + Thread.holdsLock(Monitors.class);
        }
    }

    public static String nested(boolean same, @Among({1, 0}) int divisor) {
        Object a = new Object(), b = same ? alias(a) : new Object();
        String log = "";
        try {
            synchronized (a) {
                synchronized (b) {
                    synchronized (alias(a)) {
                        Vm.disturb();
                    }
                    log += Thread.holdsLock(a) + " " + 1 / divisor;
                }
                Vm.disturb();
                log += Thread.holdsLock(b);
            }
        } catch (ArithmeticException e) {
            log += "thrown";
        }
        return log + Thread.holdsLock(a) + Thread.holdsLock(b);
    }

    /** Deeper than a thread's lock stack. */
    public static int deep(@Among({3, 8, 9, 30}) int depth, boolean same) {
        return lockAll(new Object(), depth, same);
    }

    @NotInlined static int lockAll(Object lock, int depth, boolean same) {
        synchronized (lock) {
            if (depth == 0) Vm.disturb();
            int below = depth == 0 ? 0 : lockAll(same ? lock : new Object(), depth - 1, same);
            return below + (Thread.holdsLock(lock) ? 1 : 0);
        }
    }

    public static boolean hashSurvivesLocking(boolean hashFirst) {
        Object lock = new Object();
        int before = hashFirst ? lock.hashCode() : 0, inside;
        synchronized (lock) {
            inside = System.identityHashCode(lock);
        }
        synchronized (lock) {
            Vm.disturb();
        }
        return inside == lock.hashCode() && (!hashFirst || before == inside) && !Thread.holdsLock(lock);
    }

    public static void notifyNeedsTheLock(boolean locked) {
        Object lock = new Object();
        synchronized (locked ? lock : new Object()) {
            lock.notify();
            lock.notifyAll();
        }
    }

    public static int leavesLoopWhileLocked(int limit) {
        Object lock = new int[0];
        for (int i = 0; i < 5; i++) {
            synchronized (lock) {
                if (i == limit) return i;
                if (i == 2) continue;
                if (i > limit) break;
            }
        }
        return Thread.holdsLock(lock) ? -1 : -2;
    }

    @Heavy public static boolean inflatedByWaiting() throws InterruptedException {
        Object lock = new Object();
        for (int i = 0; i < 600; i++) {
            synchronized (lock) {
                synchronized (alias(lock)) {
                    if (i == 300) lock.wait(1);
                }
            }
        }
        return Thread.holdsLock(lock);
    }

    static void hammer(Counter counter, int times) {
        for (int i = 0; i < times; i++) {
            counter.increment();
            synchronized (counter) {
                long seen = counter.count;
                if (i % 512 == 0) Thread.yield();
                counter.count = seen + 2;
            }
        }
    }

    @Scenario public static long contended() throws Throwable {
        Vm.optimise(Monitors.class, "hammer", () -> hammer(new Counter(), 20));
        Counter counter = new Counter();
        Threads.runTogether(4, id -> hammer(counter, 30_000));
        return counter.count;
    }

    @Scenario public static int waitAndNotify() throws Throwable {
        Mailbox mailbox = new Mailbox();
        Vm.Action rally = () -> Threads.runTogether(2, id -> mailbox.exchange(id, 1 - id));
        Vm.optimise(Mailbox.class, "exchange", rally);
        Threads.runTogether(3, id -> {
            for (int turn = id; turn < 1500; turn += 3) {
                mailbox.exchange(turn, turn + 1);
            }
        });
        return mailbox.letter;
    }

    public static String locksAgainAtOnce(int[] a, boolean same) {
        Counter first = new Counter(), second = same ? first : new Counter();
        again = first;
        synchronized (first) { first.count++; }
        synchronized (first) { first.count += a[1]; }
        int between = a[4];
        synchronized (first) { Vm.disturb(); }
        synchronized (second) { second.count += between; }
        return first.count + " " + second.count + Thread.holdsLock(first) + Thread.holdsLock(second);
    }

    static Object again;
}
