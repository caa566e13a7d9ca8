package programs;

import harness.Among;
import harness.NotInlined;
import harness.Vm;

/** Loops that a compiler may unroll, peel or unswitch, with the values that leave them. */
public final class Reshaping {
    static final int MAX = Integer.MAX_VALUE, MIN = Integer.MIN_VALUE;

    static class Shape { int sides() { return 3; } }
    static final class Square extends Shape { @Override int sides() { return 4; } }
    static final class Pair { int first, second; }

    public static long upwards(@Among({0, MAX - 50, MIN, -20}) int from, @Among({50, 0, 1, 7, 8, 9, -3}) int turns) {
        long h = 0;
        int i = from, end = (int) Math.max(MIN, Math.min(MAX, (long) from + turns));
        for (; i < end; i++) h = h * 3 + i;
        return h ^ i;
    }

    public static long downwards(@Among({90, MIN + 50, MAX}) int from, @Among({50, 0, 1, 7, 8, 9}) int turns) {
        long h = 0;
        int i = from;
        for (int end = from - turns; i > end; i--) h = h * 3 + i;
        return h ^ i;
    }

    public static long awayFromTheLimit(@Among({40, 0, 49, 50, 70}) int from) {
        long h = 0;
        for (int i = from, end = 50 + (from & 1); i < end; i--) {
            h = h * 3 + i;
            if (i == -9) break;
        }
        return h;
    }

    public static long awayFromTheLimitOfAnArray(@Among({0, 1, -1, -3}) int last, @Among({40, 20}) int from) {
        int[] array = new int[50 + (from & 1)];
        long h = 0;
        for (int i = from; i < array.length; i -= 2) {
            if (i < (byte) last) break;
            h = h * 3 + array[i] + i;
        }
        return h;
    }

    public static long stepsOverTheLimit(@Among({40, 0, 2, 41, 7}) int end) {
        int[] array = new int[64 + (end & 1)];
        long h = 0;
        for (int i = 0; i != end; i += 2) h = h * 3 + array[i] + i;
        return h;
    }

    public static long inclusiveSteps(@Among({200, 0, 1, 20, 21, 22, -1}) int end) {
        long h = 0;
        for (int i = 0, last = (short) end; i <= last; i += 3) h = h * 5 - i;
        for (int i = (short) end; i >= 0; i -= 2) h = h * 7 + i;
        return h;
    }

    public static int leavesEarly(@Among({45, 0, 1, 4, 5, 99}) int sought, boolean twice) {
        int i = 0, last = -1;
        search: {
            for (; i < 60; i++) {
                last = i * 7 % 61;
                if (last == sought) break;
                if (twice && last == 60) break search;
            }
            last += 1000;
        }
        Vm.disturb();
        return i * 31 + last;
    }

    public static int trapsMidway(@Among({100, 0, 5, 37, 38}) int zero) {
        Pair pair = new Pair();
        try {
            for (int i = 0; i < 40; i++) {
                pair.first += i;
                pair.second += 1000 / (i - zero);
            }
        } catch (ArithmeticException e) {
            return -pair.first - pair.second;
        }
        return pair.first ^ pair.second;
    }

    public static int swapsItsPhis(@Among({30, 0, 1, 2, 5}) int turns) {
        int a = 1, b = 2, c = 3;
        for (int i = 0; i < turns; i++) { int t = a; a = b; b = c + i; c = t; }
        return a * 10000 + b * 100 + c;
    }

    public static int invariantBranches(boolean first, boolean second, @Among({20, 0, 1}) int turns) {
        int h = 0, seen = 0;
        for (int i = 0; i < turns; i++) {
            if (first) h += 100 / (i + 1); else h ^= h >> 1 ^ i % 3;
            if (!second && i > 9) h += 50 / (seen = i);
        }
        return h * 100 + seen;
    }

    public static int invariantReceiver(@Among({0, 1, 2}) int which, @Among({20, 0}) int turns) {
        Shape shape = shape(which);
        int h = 0;
        for (int i = 0; i < turns; i++) h = h * 3 + shape.sides();
        return h;
    }

    @NotInlined static Shape shape(int which) { return which == 0 ? new Shape() : which == 1 ? new Square() : null; }

    /** No turn is taken with the null or the zero, so the guards cannot stay before the loop. */
    public static int guardsOfTheFirstTurn(@Among({30, 0, 1}) int turns) {
        int[] array = turns == 0 ? null : new int[] {turns};
        int h = 0;
        for (int i = 0; i < turns; i++) h += array[0]++ + i / turns;
        return h;
    }

    public static int usuallyShort(@Among({5, 0, 6, 4, 40_000}) int turns) {
        int h = 0;
        for (int i = 0; i < turns; i++) h = h << 1 ^ i ^ h >>> 9;
        return h;
    }

    public static long nested(@Among({20, 3}) int rows) {
        long h = 0;
        int j = 0;
        for (int i = 0; i < rows; i++) {
            for (j = j & 1; j < i + 20; j++) {
                if (h % 1001 == 7) break;
                h += j;
            }
            h += j;
        }
        return h;
    }

    public static long untilEqual(int[] a, @Among({0, 2, 9, 10}) int from, @Among({9, 0, 1, 12}) int end) {
        long h = 0;
        for (int i = from; i != end; i++) h = h * 3 + a[i];
        return h;
    }

    public static long untilEqualByWrapping(@Among({0, MAX - 20}) int from) {
        long h = 0;
        for (int i = from, end = from + 40; i != end; i++) h = h * 3 + i;
        return h;
    }

    public static long stepsBeforeTheTest(@Among({40, 0, 1, 7, 8, MIN, -1}) int count, @Among({0, 3, 11, -1}) int start) {
        int[] a = new int[50];
        while (count-- > 0) a[start++] = count;
        return a[9] * 31L + count + start;
    }

    public static long testsAtTheBottom(int[] a, @Among({0, 2, -1, MAX}) int from, @Among({9, 0, 1, 3, 12, MIN}) int end) {
        long h = 0;
        int i = from;
        do h = h * 3 + a[i]; while (++i < end);
        return h ^ i;
    }

    public static long bottomTestAfterWrapping(@Among({0, MAX, MAX - 1}) int from, @Among({40, 1, 2, 3, 9}) int turns) {
        long h = 0;
        int i = from, end = from + turns;
        do h = h * 3 + i; while (++i < end);
        return h ^ i;
    }

    public static int[] mapsThenTests(@Among({70, 0, 1, 8, 9, 33, 71}) int count) {
        int[] a = new int[70];
        int i = 0;
        do a[i] += count; while (i++ < count - 1);
        return new int[] {a[0], a[7], a[8], a[32], a[69], i};
    }

    public static long stepsDownThenTests(int[] a, @Among({9, 0, 1, 12, MIN, -1}) int count) {
        long h = 0;
        while (--count >= 0) h = h * 3 + a[count];
        return h ^ count;
    }

    /** Kotlin's loop over a closed range. */
    public static long leavesInTheMiddle(@Among({0, MAX - 30, MAX, -5}) int from, @Among({30, 0, 1, 8}) int further) {
        long h = 0;
        for (int i = from, last = from + further; ; i++) {
            h = h * 3 + i;
            if (i == last) break;
            h ^= 5;
        }
        return h;
    }

    public static int[] followsTheCounter(@Among({20, 0, 1, 49, 50, 51, 52}) int end, @Among({0, 1, -1}) int up, @Among({79, 48, 47}) int down) {
        int[] a = new int[49 + 2], b = new int[80];
        for (int i = 0; i < end; i += 2, up += 2, down -= 2) {
            a[up + 1] += i;
            b[down] = up;
        }
        return new int[] {a[1], a[49], a[50], b[0], b[1], up, down};
    }

    public static long belowAnInvariant(@Among({30, 0, 31}) int end, @Among({30, 29, MIN}) int most, @Among({0, -5, MAX}) int offset) {
        long h = 0;
        for (int i = 0; i < end; i++) h = h * 3 + (i + offset < most ? i : 7);
        return h;
    }
}
