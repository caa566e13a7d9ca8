package programs;

import harness.Among;
import harness.Heavy;
import harness.Inputs;
import java.util.Arrays;
import java.util.Random;

/** Loops over arrays that may become vector code, and the searches in strings that do. */
public final class Vectors {
    /** On both sides of each number of lanes. */
    static final int[] LENGTHS = {100, 0, 3, 8, 17, 31, 32, 33, 65};

    @Inputs static int[][] ints() { return Arrays.stream(LENGTHS).mapToObj(n -> new Random(n).ints(n).toArray()).toArray(int[][]::new); }
    @Inputs static long[][] longs() { return Arrays.stream(LENGTHS).mapToObj(n -> new Random(n).longs(n).toArray()).toArray(long[][]::new); }
    @Inputs static double[][] doubles() { return Arrays.stream(LENGTHS).mapToObj(n -> new Random(n).doubles(n, -9, 9).toArray()).toArray(double[][]::new); }

    @Inputs static byte[][] bytes() {
        byte[][] arrays = Arrays.stream(LENGTHS).mapToObj(byte[]::new).toArray(byte[][]::new);
        for (byte[] array : arrays) new Random(1).nextBytes(array);
        return arrays;
    }

    @Inputs static char[][] chars() {
        char[][] arrays = Arrays.stream(LENGTHS).mapToObj(char[]::new).toArray(char[][]::new);
        for (char[] array : arrays) for (int i = 0; i < array.length; i++) array[i] = (char) (i * 40503 + 7);
        return arrays;
    }

    public static void storesOfTwoWidths(int[] a, byte[] b) { for (int i = 0; i < a.length; i++) { a[i] += 5; b[i] ^= 3; } }
    public static void storesOfThreeArrays(int[] a, int[] b) {
        byte[] c = new byte[a.length];
        for (int i = 0; i < a.length; i++) { a[i] += 5; b[i] = 1; c[i] = 3; }
        for (int i = 0; i < a.length; i++) b[i] += c[i];
    }
    public static void fillBytes(byte[] a, byte b) { for (int i = 0; i < a.length; i++) a[i] = b; }
    public static void fillChars(char[] a, char c) { for (int i = 1; i < a.length; i++) a[i] = c; }
    public static void fillLongs(long[] a, @Among({5, -1}) int n) { for (int i = 0; i <= a.length - 2; i++) a[i] = n * 0x1_0000_0001L; }
    public static void fillDoubles(double[] a) { for (int i = 0; i < a.length; i++) a[i] = -0.0; }
    public static void mixBytes(byte[] a, byte key) { for (int i = 0; i < a.length; i++) a[i] = (byte) ((a[i] ^ key) + 200 - (a[i] & 7)); }
    public static void shiftBytes(byte[] a) { for (int i = 0; i < a.length; i++) a[i] = (byte) (a[i] >>> 2); }
    public static void mixChars(char[] a) { for (int i = 0; i < a.length; i++) a[i] = (char) (a[i] * 77 + (a[i] << 3) | a[i] << 17); }
    public static void shiftChars(char[] a) { for (int i = 0; i < a.length; i++) a[i] >>= 3; }
    public static void cutChars(char[] a) { for (int i = 0; i < a.length; i++) a[i] = (char) (byte) a[i]; }
    public static void mixInts(int[] a, @Among({3, -7}) int k) { for (int i = 0; i < a.length; i++) a[i] = (a[i] * k ^ a[i] >>> 5) - (a[i] >> 31) + (a[i] << 9); }
    public static void clampInts(int[] a) { for (int i = 0; i < a.length; i++) a[i] = Math.max(-99, Math.min(Math.abs(a[i]), 1 << 30)); }
    public static void mixLongs(long[] a) { for (int i = 0; i < a.length; i++) a[i] = (a[i] << 33 | a[i] >>> 7) - 0x1234_5678_9abcL; }
    public static void shiftLongs(long[] a) { for (int i = 0; i < a.length; i++) a[i] = (a[i] >> 9) * 3; }
    public static void mixDoubles(double[] a, @Among({3, 0}) int k) { for (int i = 0; i < a.length; i++) a[i] = Math.sqrt(a[i] * 1.5 + k) / (k - a[i]); }

    /** More vectors are live than there are registers. */
    public static int manyInvariants(int[] a, @Among({3, -7}) int k) {
        int sum = k;
        for (int i = 0; i < a.length; i++) {
            int x = a[i], y = (((x * 11 ^ 13) * 17 ^ 19) * 23 ^ 29) * k, z = (((x ^ 31) * 37 ^ 41) * 43 ^ 47) * 53;
            a[i] = (59 - y ^ 61) * 67 - (71 - z) * x;
            sum = sum * 31 + (y ^ z);
        }
        return sum;
    }

    public static double[] manyFloatInvariants(double[] a, @Among({3, 0}) int k) {
        double[] b = new double[a.length];
        double p = k + 0.5, q = k * 1.25, r = k - 9.0, s = 1.0 / k, t = p * q;
        for (int i = 0; i < a.length; i++) b[i] = p / (a[i] - q) - (r - a[i]) * (s + a[i]) / t;
        return new double[] {Arrays.hashCode(b), p, q, r, s, t};
    }

    public static int[] manyArrays(int[] a) {
        int[] b = a.clone(), c = a.clone(), d = new int[a.length], e = new int[a.length], f = new int[a.length + 1];
        for (int i = 0; i < a.length; i++) { d[i] = a[i] + b[i]; e[i] = c[i] - 1; f[i + 1] = d[i] ^ e[i]; }
        return f;
    }

    public static float[] toFloats(int[] a) {
        float[] b = new float[a.length];
        for (int i = 0; i < a.length; i++) b[i] = a[i] * 0.1f - 3;
        return b;
    }

    public static Object[] widen(byte[] a) {
        char[] b = new char[a.length];
        int[] c = new int[a.length];
        long[] d = new long[a.length];
        for (int i = 0; i < a.length; i++) b[i] = (char) a[i];
        for (int i = 0; i < a.length; i++) c[i] = b[i] + a[i];
        for (int i = 0; i < a.length; i++) d[i] = (long) a[i] + (long) b[i] + (long) c[i];
        return new Object[] {b, c, d};
    }

    public static int sum(int[] a) { int s = 7; for (int x : a) s += x; return s; }
    public static long wideSum(int[] a) { long s = -1; for (int x : a) s += x; return s; }
    public static long sumOfInts(int[] a) { long s = 0; for (int x : a) s += x + x; return s; }
    public static long xor(long[] a) { long s = 5; for (long x : a) s ^= x; return s; }
    public static int and(byte[] a) { int s = -3; for (byte x : a) s &= x | 0x55; return s; }
    public static int least(int[] a) { int s = 0; for (int x : a) s = Math.min(s, x); return s; }
    public static int greatest(char[] a) { int s = -1; for (char x : a) s = Math.max(x, s); return s; }
    public static int hash(byte[] a) { int h = 1; for (byte x : a) h = 31 * h + (x & 0xff); return h; }
    public static int libraryHashes(char[] a) { return Arrays.hashCode(a) + new String(a).hashCode(); }
    public static double floatSumKeepsItsOrder(double[] a) { double s = 0; for (double x : a) s += x; return s; }
    public static int prefixSums(int[] a) { int s = 0; for (int i = 0; i < a.length; i++) a[i] = s += a[i]; return s; }
    public static int last(int[] a) { int s = 0; for (int i = 0; i < a.length; i++) s = ++a[i]; return s; }

    public static void overlap(int[] a, @Among({0, 1, 2, 7, 8, 9}) int from, @Among({0, 1, 3, 8, 10}) int to, boolean same) {
        int[] b = same ? a : a.clone();
        for (int i = 0; i < a.length - 10; i++) a[i + to] = b[i + from] + 1;
    }

    public static void readsAfterWriting(long[] a, @Among({0, 1, 4}) int lead) {
        for (int i = 0; i < a.length - 4; i++) { a[i]++; a[i + lead] ^= 5; }
    }

    public static void recurrence(byte[] a) { for (int i = 1; i < a.length; i++) a[i] += a[i - 1]; }
    public static void shiftDown(byte[] a) { for (int i = 1; i < a.length; i++) a[i - 1] = a[i]; }

    public static int twoCounters(char[] a, @Among({0, 5, 90}) int to) {
        char[] b = new char[120];
        for (int i = 0; i < a.length; i++) b[to++] = a[i];
        return Arrays.hashCode(b) + to;
    }

    public static void beyondTheEnd(int[] a, @Among({0, 1, 40}) int more) { for (int i = 0; i < a.length + more; i++) a[i]--; }

    @Heavy public static int severalPolls(@Among({70_001, 16_384}) int length) {
        int[] a = new int[length];
        for (int i = 0; i < length; i++) a[i] = length;
        int h = 1;
        for (int x : a) h = h * 33 + x;
        return h;
    }

    public static int[] indexOf(@Among({70, 0, 1, 15, 16, 31, 32, 33}) int before, @Among({40, 0, 1, 20}) int after,
            @Among({5, 1, 2, 40}) int length, boolean wide) {
        String sought = "ab" + (wide ? "\u20ac" : "c").repeat(length) + "ab", almost = "ab" + "x".repeat(length) + "ab";
        String text = almost.repeat(20).substring(0, before) + sought + almost.repeat(9).substring(0, after);
        return new int[] {text.indexOf(sought), text.indexOf(sought, before + 1), text.indexOf(sought + "a"), text.indexOf(""),
            text.indexOf(sought.substring(2, 3)), text.indexOf(sought.charAt(2)), text.indexOf(text), sought.indexOf(text, -1),
            text.compareTo(text.substring(0, text.length() - 1) + '!'), text.getBytes(java.nio.charset.StandardCharsets.UTF_8).length};
    }
}
