package programs;

import harness.Among;
import harness.Osr;
import harness.Vm;

/** Entries into loops that are already running. */
public final class Loops {
    static final int LONG = 150_000;

    @Osr public static long plain() {
        long sum = 0;
        for (int i = 0; i < LONG; i++) {
            sum = sum * 31 + i;
        }
        return sum;
    }

    @Osr public static Object[] localsOfEveryType(@Among({5, -3}) int seed) {
        boolean z = seed > 0; byte b = (byte) seed; char c = (char) seed; short s = (short) seed;
        long j = seed * 0x1_0000_0001L; float f = seed; double d = seed; String text = "t" + seed; Object none = null;
        int[] array = {seed};
        for (int i = 0; i < LONG; i++) {
            z ^= i % 3 == 0; b += i; c -= i; s ^= i; j += i; f += 0.5f; d -= 0.25; array[0] += text.length();
            if (i == LONG - 9) Vm.disturb();
        }
        return new Object[] {z, b, c, s, j, f, d, text, none, array};
    }

    static final class Wide {
        static double shared;
        long own;

        long add(long a, int b, double[] c) { return own += a + b + c.length; }
    }

    /** The loop is entered only if the stack is counted to be empty after each of these. */
    @Osr public static long afterEveryEffectOnTheStack(@Among({5, -3}) int seed) {
        Wide wide = new Wide();
        long[][] longs = new long[2][3];
        double[] doubles = {-(double) seed, 2.5};
        float half = seed / 2.5f;
        java.util.function.LongUnaryOperator shift = value -> value << seed;
        Wide.shared = doubles[1] += (long) half;
        long sum = longs[1][2] = wide.own = wide.add(shift.applyAsLong(1L << 40 >>> seed), (byte) seed, doubles);
        Object text = new String[] {"text" + sum}[0];
        synchronized (wide) {
            sum += (half < 1 ? 1 : 2) + (Wide.shared > wide.own ? 3 : 4) + (sum < longs[1][2] ? 5 : (int) -sum);
        }
        switch (text instanceof String string ? string.length() : 0) {
            case 1 -> sum--;
            default -> wide.add(sum, seed, doubles);
        }
        for (int i = 0; i < LONG; i++) {
            sum = sum * 31 + i;
        }
        return sum;
    }

    @Osr public static int deadLocals() {
        {
            Object dead = new int[100];
            long alsoDead = dead.hashCode();
        }
        int sum = 0;
        Object assignedLater;
        for (int i = 0; i < LONG; i++) {
            sum += (assignedLater = i % 2 == 0 ? "even" : "odd").hashCode();
        }
        return sum;
    }

    @Osr public static long innerLoop(@Among({3, 1}) int rounds) {
        long sum = 0;
        for (int round = 0; round < rounds; round++) {
            for (int middle = 0; middle < 2; middle++) {
                for (int i = 0; i < LONG / 2; i++) {
                    sum += i ^ round + middle;
                }
                sum *= 3;
            }
            sum -= round;
        }
        return sum;
    }

    @Osr public static double oneLoopAfterAnother() {
        double[] values = new double[LONG];
        for (int i = 0; i < LONG; i++) {
            values[i] = i * 0.5;
        }
        double sum = 0;
        int i = LONG;
        do {
            sum += values[--i];
        } while (i > 0);
        return sum;
    }

    @Osr public static synchronized String locksHeld(boolean same) {
        Object outer = new Object(), inner = same ? outer : new Object();
        int sum = 0;
        synchronized (outer) {
            synchronized (inner) {
                for (int i = 0; i < LONG; i++) {
                    sum += i;
                    if (i == LONG - 9) Vm.disturb();
                }
            }
            sum += Thread.holdsLock(inner) ? 1 : 0;
        }
        return sum + " " + Thread.holdsLock(outer) + Thread.holdsLock(Loops.class);
    }

    @Osr public static boolean leftByAnExceptionWhileLocked() {
        int[] array = new int[LONG];
        try {
            synchronized (array) {
                for (int i = 0; ; i++) {
                    array[i] = i;
                }
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            return Thread.holdsLock(array);
        }
    }

    @Osr public static int inAHandler() {
        try {
            throw new IllegalStateException("abc");
        } catch (IllegalStateException e) {
            int sum = 0;
            for (int i = 0; i < LONG; i++) {
                try {
                    sum += e.getMessage().length() / (i % 20_000);
                } catch (ArithmeticException inner) {
                    sum += 1000;
                }
            }
            return sum;
        }
    }

    @Osr public static int typeChangesLate() {
        Object current = "text";
        int sum = 0;
        for (int i = 0; i < LONG; i++) {
            sum += current.hashCode();
            if (i == LONG - 100) current = 42;
        }
        return sum;
    }

    @Osr public static long interpreterLoop() {
        byte[] program = {0, 1, 2, 1, 3};
        long accumulator = 1;
        for (int pc = 0, steps = 0; ; ) {
            switch (program[pc++]) {
                case 0 -> accumulator += 7;
                case 1 -> accumulator *= 3;
                case 2 -> accumulator ^= steps;
                default -> {
                    if (++steps == LONG / 4) return accumulator;
                    pc = 0;
                }
            }
        }
    }
}
