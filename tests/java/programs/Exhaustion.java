package programs;

import harness.Scenario;
import harness.Vm;

/** Running out of heap or stack within compiled code. */
public final class Exhaustion {
    static final class Link {
        final Link next;
        final long[] ballast;

        Link(Link next, int length) {
            this.next = next;
            ballast = new long[length];
        }
    }

    static Link chain;

    /** Returns how far the two counts are apart, which is 0 only if the handler sees the right values. */
    static long fill(Object lock, int links, int length) {
        long made = 0;
        synchronized (lock) {
            try {
                for (; made < links; made++) {
                    chain = new Link(chain, length);
                }
            } catch (OutOfMemoryError e) {
                made += 1000;
            }
        }
        for (; chain != null; chain = chain.next) {
            made--;
        }
        return made;
    }

    @Scenario public static String aFullHeapIsCaught() throws Throwable {
        Object lock = new Object();
        Vm.optimise(Exhaustion.class, "fill", () -> fill(lock, 3, 2));
        String log = "";
        for (int length : new int[] {2000, 300_000, Integer.MAX_VALUE}) {
            Vm.requireCode(Exhaustion.class, "fill");
            log += fill(lock, Integer.MAX_VALUE, length) + " " + Thread.holdsLock(lock) + " ";
        }
        return log;
    }

    static Object huge(int way, int length) {
        int[] unescaped = {way, length};
        try {
            return switch (way) {
                case 0 -> new byte[length];
                case 1 -> new Object[length];
                case 2 -> new long[2][length];
                default -> java.util.Arrays.copyOf(new String[1], length);
            };
        } catch (OutOfMemoryError e) {
            return e.getMessage() + " for " + unescaped[0] + ", " + unescaped[1];
        }
    }

    @Scenario public static String hugeArraysFailWithTheVmsMessage() throws Throwable {
        int[] turn = {0};
        Vm.optimise(Exhaustion.class, "huge", () -> huge(turn[0]++ % 4, 3));
        String log = "";
        for (int way = 0; way < 8; way++) {
            Vm.requireCode(Exhaustion.class, "huge");
            log += huge(way % 4, way < 4 ? 1 << 30 : Integer.MAX_VALUE) + "; ";
        }
        return log;
    }

    /** Each frame catches the overflow, with a value in every kind of place, and only the deepest may see one. */
    static long dive(int left, long a, double b, Link link) {
        Link own = new Link(link, 0);
        try {
            return left == 0 ? 0 : dive(left - 1, a + 1, b + 1, link);
        } catch (StackOverflowError e) {
            return a == (long) b && own.next == link ? 1 : -1;
        }
    }

    @Scenario public static long anOverflowIsCaughtWhereItStrikes() throws Throwable {
        Link link = new Link(null, 0);
        Vm.optimise(Exhaustion.class, "dive", () -> dive(5, 0, 0, link));
        long caught = 0;
        for (int round = 0; round < 4; round++) {
            Vm.requireCode(Exhaustion.class, "dive");
            caught += dive(-1, round, round, link);
        }
        return caught;
    }
}
