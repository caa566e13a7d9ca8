import java.util.Arrays;
import java.util.Random;

/** Loops over arrays and numbers. */
public final class Loops {
    private static final int SIZE = 4096;
    private static final int ROUNDS = 30;
    private static int[] ints = new Random(1).ints(SIZE).toArray();
    private static int[] moreInts = new int[SIZE];
    private static double[] doubles = new Random(2).doubles(SIZE).toArray();
    private static double[] moreDoubles = new double[SIZE];
    private static byte[] bytes = new byte[SIZE];
    private static double[][] matrix = new double[48][];
    private static int[] sorted = Arrays.stream(ints).sorted().toArray();

    static {
        Arrays.setAll(matrix, row -> new Random(row).doubles(48).toArray());
    }

    private static int sum(int[] a) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) sum += a[i];
        return sum;
    }

    public static long intSum() {
        long total = 0;
        for (int round = 0; round < ROUNDS; round++) total += sum(ints);
        return total;
    }

    private static int sumOfSome(int[] a, int count) {
        int sum = 0, i = 0;
        do sum += a[i]; while (++i < count);
        return sum;
    }

    public static long bottomTest() {
        long total = 0;
        for (int round = 0; round < ROUNDS; round++) total += sumOfSome(ints, SIZE - round);
        return total;
    }

    private static void mix(int[] from, int[] to, int key, int count) {
        for (int i = 0; i < count; i++) to[i] = (from[i] ^ key) + (from[i] >>> 3);
    }

    public static long intMap() {
        for (int round = 0; round < ROUNDS; round++) mix(ints, moreInts, round, SIZE);
        return moreInts[17];
    }

    private static void addScaled(double factor, double[] from, double[] to) {
        for (int i = 0; i < from.length; i++) to[i] += factor * from[i];
    }

    public static long scaledAdd() {
        Arrays.fill(moreDoubles, 0);
        for (int round = 0; round < ROUNDS; round++) addScaled(round, doubles, moreDoubles);
        return (long) moreDoubles[5];
    }

    public static long fill() {
        for (int round = 0; round < ROUNDS; round++) Arrays.fill(bytes, (byte) round);
        return bytes[9];
    }

    public static long matrixProduct() {
        double[][] a = matrix;
        double trace = 0;
        for (int i = 0; i < a.length; i++) {
            for (int j = 0; j < a.length; j++) {
                double sum = 0;
                for (int k = 0; k < a.length; k++) sum += a[i][k] * a[k][j];
                trace += sum;
            }
        }
        return (long) trace;
    }

    public static long sieve() {
        boolean[] composite = new boolean[60_000];
        int primes = 0;
        for (int i = 2; i < composite.length; i++) {
            if (composite[i]) continue;
            primes++;
            for (int multiple = 2 * i; multiple < composite.length; multiple += i) composite[multiple] = true;
        }
        return primes;
    }

    public static long sort() {
        int[] copy = ints.clone();
        for (int gap = 1093; gap > 0; gap /= 3) {
            for (int i = gap; i < copy.length; i++) {
                int moved = copy[i], j = i;
                for (; j >= gap && copy[j - gap] > moved; j -= gap) copy[j] = copy[j - gap];
                copy[j] = moved;
            }
        }
        return copy[100];
    }

    public static long binarySearch() {
        long sum = 0;
        for (int key : ints) sum += Arrays.binarySearch(sorted, key);
        return sum;
    }

    private static long either(int[] a, boolean squares) {
        long sum = 0;
        for (int x : a) sum += squares ? (long) x * x : x / 7;
        return sum;
    }

    public static long invariantBranch() {
        long sum = 0;
        for (int round = 0; round < ROUNDS; round++) sum += either(ints, round % 2 == 0);
        return sum;
    }

    public static long scalarMixing() {
        long x = 1;
        for (int i = 0; i < 100_000; i++) {
            x ^= x << 13;
            x ^= x >>> 7;
            x += i % 10;
        }
        return x;
    }
}
