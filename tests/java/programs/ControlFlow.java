package programs;

import harness.Among;
import harness.Inputs;
import harness.Vm;

/** Branches, loops and switches. */
public final class ControlFlow {
    @Inputs static Thread.State[] states() {
        return new Thread.State[] {Thread.State.NEW, Thread.State.BLOCKED, Thread.State.TERMINATED, null};
    }

    public static int shortCircuits(int a, int b) {
        return a > 0 && (b < 0 || a > b) || !(a == b) && b == 1 ? a++ < b-- ? a : b : a - b;
    }

    public static int sameObject(Object a, Object b) {
        return (a == b ? 1 : 0) + (a != null ? 2 : 0) + (b == null ? 4 : 0) + (a != b ? 8 : 0);
    }

    public static int denseSwitch(@Among({1, -2, -1, 0, 2, 3, 4, 5, 6, 7, 0x80000000, 0x7fffffff}) int key) {
        int result = 0;
        switch (key) {
            case -1: result += 1;
            case 0: result += 2; break;
            case 1: case 2: result += 4;
            default: result += 8;
            case 4: result += 16; break;
            case 5: return -5;
            case 6: result = key * key;
        }
        return result;
    }

    public static int sparseSwitch(int key) {
        return switch (key) {
            case Integer.MIN_VALUE -> 1;
            case -129 -> 2;
            case -1, 31 -> 3;
            case 3 -> 4;
            case 32 -> 5;
            case 0xffff -> 6;
            case Integer.MAX_VALUE -> 7;
            default -> key;
        };
    }

    public static int switchAtTheLimits(int key) {
        int high = switch (key) {
            case Integer.MAX_VALUE - 2 -> 1;
            case Integer.MAX_VALUE - 1 -> 2;
            case Integer.MAX_VALUE -> 3;
            default -> 4;
        };
        return high + switch (key) {
            case Integer.MIN_VALUE -> 10;
            case Integer.MIN_VALUE + 1 -> 20;
            case Integer.MIN_VALUE + 2 -> 30;
            default -> 40;
        };
    }

    public static int switchWithOnlyDefault(long key) {
        switch ((int) key) {
            default: return (int) (key >> 32);
        }
    }

    public static int switchOnTruncatedLong(long key) {
        switch ((int) key) {
            case 0: return 10;
            case 1: return 11;
            case 2: return 22;
            case 3: return 33;
            case 4: return 44;
            case 5: return 55;
            default: return -1;
        }
    }

    public static int stringSwitch(String key) {
        return switch (key) {
            case "plain" -> 1;
            case "Aa" -> 2;
            case "BB" -> 3;
            default -> 4;
        };
    }

    public static int enumSwitch(Thread.State state) {
        return switch (state) {
            case NEW -> 1;
            case BLOCKED, WAITING -> 2;
            default -> 3;
        };
    }

    public static long stateMachine(int seed) {
        long trace = 0;
        for (int state = seed & 7, steps = 0; steps < 40; steps++) {
            switch (state) {
                case 0: state = 3; continue;
                case 1: trace += seed; state = 6; break;
                case 2: trace ^= steps; state = seed < 0 ? 7 : 0; break;
                case 3: trace *= 31; state = (int) (trace + steps) & 7; break;
                case 4: if (steps > 20) return trace;
                case 5: trace--; state = 1; break;
                case 6: state = 2; break;
                default: trace <<= 1; state = 4;
            }
            trace++;
        }
        return trace;
    }

    /** The values go round, so the moves at the back edge form a cycle. */
    public static long rotatingVariables(int count, long a) {
        long b = 2, c = 3;
        double x = 0.5, y = 7;
        for (int i = count & 15; i > 0; i--) {
            long first = a;
            a = b;
            b = c;
            c = first;
            double z = x;
            x = y;
            y = z;
        }
        return a * 100 + b * 10 + c + (long) (x - y);
    }

    public static int valueOfThePreviousRound(int count) {
        int previous, current = 0;
        do {
            previous = current;
            current += 3;
        } while (current < (count & 63));
        return previous;
    }

    public static int labelledExits(int a, int b) {
        int sum = 0;
        outer:
        for (int i = 0; i < 9; i++) {
            for (int j = i; j < 9; j++) {
                for (int k = 0; ; k++) {
                    if (k == j) break;
                    if (k == a) continue outer;
                    if (i * j == b) break outer;
                    sum += i ^ j ^ k;
                }
            }
        }
        return sum;
    }

    public static long loopsThatOnlyCount(@Among({2, -30, 0, 41}) int start, @Among({30, 31, 32, -30, 0, 2}) int end) {
        int i = start, j = end, k = start & 63, twice = 5;
        long sum = end;
        for (; i < end; i++) twice += 0x4000_0001;
        for (; j > start; j--) sum += 1L << 40;
        for (int last = end & 63; k <= last; k += 3) sum += start;
        int down = end & 63;
        while (down >= -7) down -= 11;
        return ((((sum * 31 + i) * 31 + j) * 31 + k) * 31 + twice) * 31 + down;
    }

    public static int counterWrapsAround(@Among({3, 0, 1, 7}) int step) {
        int rounds = 0;
        for (int i = Integer.MAX_VALUE - 10; i > 0 && rounds < 50; i += step) {
            rounds++;
        }
        for (byte b = 120; b > 0; b++) {
            rounds += 100;
        }
        return rounds;
    }

    public static long longCounter(long start) {
        long sum = 0;
        for (long i = start; i < start + 5; i++) {
            sum += i;
        }
        return sum;
    }

    /** The division must not be moved to before the loop, nor out of its branch. */
    public static int invariantThatThrows(@Among({3, 0, 1}) int count, int divisor) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            if (i == 2) {
                sum += 100 / divisor;
            }
        }
        return sum;
    }

    public static int slotChangesItsType(int a) {
        int result = 0;
        if (a > 0) {
            long wide = a * 3L;
            result += wide >> 1;
        } else {
            Object text = "x";
            float number = a;
            result += (int) number + text.hashCode();
        }
        for (int i = 0; i < 2; i++) {
            double half = i / 2.0;
            result += half * 4;
        }
        return result;
    }

    public static int loopAtTheFirstBytecode(int a) {
        while ((a & 7) != 0) {
            a++;
        }
        return a;
    }

    public static int recursion(@Among({6, 0, 1, 11}) int n) {
        return n < 2 ? n : recursion(n - 1) + recursion(n - 2);
    }

    public static long partsAgainAfterAMerge(int a, @Among({3, 0, 4}) int b) {
        long h = 0;
        for (int i = -2; i < 9; i++) {
            int order = a + i < b ? -1 : a + i == b ? 0 : i > 5 ? a : 1;
            long other = h;
            if (order < 0) h += 5;
            else if (order > 0) h *= 3;
            else continue;
            h += order + other;
        }
        return h;
    }

    public static Object nullOnOnePath(Object a, @Among({0, 1, 2}) int way) {
        Object found = null;
        int tried = 0;
        if (way == 1) { found = a; tried = 5; }
        else if (way == 2) { found = "two"; tried = 6; }
        if (found == null) return tried;
        Vm.disturb();
        return found instanceof String ? found + "" + tried : tried;
    }
}
