package programs;

import harness.Among;
import harness.Vm;

/** Arrays of every type: loads, stores, their checks, and allocation. */
public final class ArrayAccess {
    public static boolean booleans(boolean[] a, int i) { return a[i] ^= a[0]; }
    public static int bytes(byte[] a, int i, int value) { a[0] = (byte) value; return a[i]++ + (a[0] & 0xff); }
    public static int shorts(short[] a, int i, int value) { a[0] = (short) value; return a[i]-- + a[0]; }
    public static int chars(char[] a, int i, int value) { a[0] = (char) value; return a[i]++ + a[0]; }
    public static int ints(int[] a, int i) { return a[i] += a[a.length - 1]; }
    public static long longs(long[] a, int i) { return a[i]++ + (a[1] <<= 3); }
    public static float floats(float[] a, int i) { return a[i] *= a[0]; }
    public static double doubles(double[] a, int i) { return a[i] -= a[0]; }
    public static Object loadObject(Object[] a, int i) { return a[i]; }
    public static void storeObject(Object[] a, @Among({1, -1, 4, 5}) int i, Object value) { a[i] = value; }
    public static void storeNull(Object[] a, int i) { a[i] = null; }
    public static void moveWithin(Object[] a, int i) { a[0] = a[i]; }
    public static void moveBetween(Object[] from, Object[] to) { to[1] = from[2]; }
    public static int length(int[] a) { return a.length; }
    public static int indexFromLong(int[] a, long i) { return a[(int) i]; }
    public static int indexWithOffset(int[] a, int i) { return a[i + 1] + a[i - 1] + a[i]; }
    public static int maskedIndex(int[] a, int i) { return a[i & a.length - 1] + a[i % a.length]; }
    public static int guardedIndex(int[] a, int i) { return i >= 0 && i < a.length ? a[i] : i <= a.length ? a[i] : -1; }
    public static int hugeConstantIndex(long[] a, boolean near) { return (int) (near ? a[1] : a[Integer.MAX_VALUE]); }

    public static int aliasedIndices(int[] a, int i, @Among({1, 0, 3}) int j) {
        int before = a[i];
        a[j] = 42;
        return before * 31 + a[i];
    }

    public static int aliasedArrays(int[] a, boolean same) {
        int[] b = same ? a : new int[2];
        a[0] = 1;
        b[0] = 2;
        return a[0];
    }

    /** The stores before the failing one must have happened, and none after it. */
    public static void fillPastTheEnd(int[] a, @Among({0, 2, -1}) int from, @Among({5, 0, 9, 10, 0x7fffffff}) int to) {
        for (int i = from; i <= to; i++) {
            a[i] = i;
        }
    }

    public static long sumBackwards(long[] a, @Among({1, 2, 7}) int step) {
        long sum = 0;
        for (int i = a.length - 1; i >= 0; i -= step) {
            sum = sum * 31 + a[i];
        }
        return sum;
    }

    public static void sort(int[] a) {
        for (int i = 1; i < a.length; i++) {
            int value = a[i], j = i;
            for (; j > 0 && a[j - 1] > value; j--) {
                a[j] = a[j - 1];
            }
            a[j] = value;
        }
    }

    public static Object[] allocate(@Among({3, 0, 1, 2, 7, 8, 9, 33, -1, 0x80000000}) int n) {
        return new Object[] {new boolean[n], new byte[n], new short[n], new char[n], new int[n], new long[n],
            new float[n], new double[n], new String[n], new int[n][]};
    }

    public static Object[] allocateConstantLengths() {
        return new Object[] {new byte[0], new byte[1], new byte[5], new char[3], new int[1], new long[2], new Object[3], new byte[70]};
    }

    /** The memory was used before, so it is zero only if allocation clears all of it. */
    public static long freshArraysAreZero(@Among({100, 1, 13, 255, 4097, 70_000}) int n) {
        byte[] bytes = new byte[n];
        long[] longs = new long[n / 8 + 1];
        long sum = bytes[0] + bytes[n / 2] + bytes[n - 1] + longs[0] + longs[n / 8];
        java.util.Arrays.fill(bytes, (byte) -1);
        java.util.Arrays.fill(longs, -1);
        return sum;
    }

    public static int allocateTooMuch(@Among({1, 0x7fffffff}) int n) {
        try {
            long[] array = new long[n];
            Vm.disturb();
            return array[n / 2] == 0 ? array.length : -2;
        } catch (OutOfMemoryError e) {
            return -1;
        }
    }

    public static void allocateUnused(@Among({1, -1}) int n) {
        int[] unused = new int[n];
    }

    public static Object twoDimensions(@Among({2, 0, -1}) int a, @Among({3, 0, -2}) int b) {
        return new long[a][b];
    }

    public static Object manyDimensions(@Among({2, 0, 1, -1}) int a, @Among({1, 0, -2}) int b) {
        String[][][][] array = new String[a][b][2][];
        Vm.disturb();
        return new Object[] {array, new byte[1][a][1][b][1][2]};
    }

    public static double multiplyMatrices(@Among({4, 0, 1}) int n) {
        double[][] a = new double[n][n], product = new double[n][n];
        for (int i = 0; i < n * n; i++) {
            a[i / n][i % n] = i * 0.1;
        }
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                for (int k = 0; k < n; k++) {
                    product[i][j] += a[i][k] * a[k][j];
                }
            }
        }
        return product[n - 1][0];
    }

    public static Object storeIntoFreshArray(Object value, boolean narrow) {
        Object[] array = narrow ? new Number[1] : new Object[1];
        array[0] = value;
        return array;
    }

    public static int aTrapDoesNotRepeatAStore(@Among({1, 0}) int divisor) {
        int[] a = nine();
        a[0] += 5;
        return divisor == 0 ? -a[0] : a[0];
    }

    public static int reachesItsLimit(@Among({8, 9}) int limit) {
        int[] a = nine();
        int sum = 0;
        for (int i = 0, last = (short) limit; i <= last; i++) sum += a[i];
        return sum;
    }

    @harness.NotInlined static int[] nine() { return new int[9]; }

    public static Object threeDimensions(@Among({2, 0, 30, -1}) int a, @Among({3, 0, -2}) int b) {
        Object[][][] objects = new String[a][b][2];
        byte[][][] open = new byte[b][a][];
        Vm.disturb();
        return new Object[] {objects, open, a > 1 && (objects[0] == objects[1] || b > 1 && objects[0][0] == objects[0][1])};
    }
}
