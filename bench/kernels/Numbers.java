import java.math.BigDecimal;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Random;

/** Arithmetic that the JDK's methods do, and numbers as text. */
public final class Numbers {
    private static final double[] DOUBLES = new Random(1).doubles(4096, -1000, 1000).toArray();
    private static final long[] LONGS = new Random(2).longs(4096).toArray();
    private static final String WIDE = "\u20ac12 und \u03b1\u03b2\u03b3 ".repeat(20);

    public static long floatExtremes() {
        double sum = 0;
        for (int i = 1; i < DOUBLES.length; i++) sum += Math.max(DOUBLES[i], DOUBLES[i - 1]) - Math.min(DOUBLES[i], 0.5);
        return (long) sum;
    }

    public static long rounding() {
        long sum = 0;
        for (double x : DOUBLES) sum += Math.round(x) + (long) Math.floor(x) + (long) Math.signum(x) + (int) Math.copySign(2, x);
        return sum;
    }

    public static long floatBits() {
        long sum = 0;
        for (double x : DOUBLES) sum += Double.hashCode(x) + Float.floatToIntBits((float) x) + Double.compare(x, 1) + (Double.isInfinite(x) ? 1 : 0);
        return sum;
    }

    public static long powers() {
        double sum = 0;
        for (double x : DOUBLES) sum += Math.pow(x, 2) + Math.sqrt(Math.abs(x));
        return (long) sum;
    }

    public static long remainders() {
        double sum = 0;
        for (double x : DOUBLES) sum += x % 7 + x / 4;
        return (long) sum;
    }

    public static long unsigned() {
        long sum = 0;
        for (long x : LONGS) sum += Long.compareUnsigned(x, sum) + Long.remainderUnsigned(x, 1 + (sum & 1023)) + Integer.divideUnsigned((int) x, 77);
        return sum;
    }

    public static long bits() {
        long sum = 0;
        for (long x : LONGS) sum += Long.rotateLeft(x, (int) sum) ^ ~x & sum ^ Long.lowestOneBit(x) ^ Short.reverseBytes((short) x) ^ Math.floorMod(x, 10);
        return sum;
    }

    public static long longCounter() {
        long sum = 0;
        for (long i = 0; i < LONGS.length; i++) sum += LONGS[(int) i] * i;
        return sum;
    }

    public static long bitSet() {
        BitSet set = new BitSet();
        for (long x : LONGS) set.flip((int) x & 0xffff);
        return set.stream().sum();
    }

    public static long primitiveSort() {
        long[] copy = LONGS.clone();
        Arrays.sort(copy);
        return copy[9];
    }

    public static long asText() {
        long sum = 0;
        for (int i = 0; i < 500; i++) sum += Long.parseLong(Long.toString(LONGS[i])) + (long) Double.parseDouble(Double.toString(DOUBLES[i]));
        return sum;
    }

    public static long decimals() {
        BigDecimal sum = BigDecimal.ZERO;
        for (long x : LONGS) sum = sum.add(BigDecimal.valueOf(x >> 40, 2).multiply(BigDecimal.TEN));
        return sum.longValue();
    }

    public static long wideText() {
        long sum = 0;
        for (int i = 0; i < 100; i++) {
            char[] chars = WIDE.substring(i).toCharArray();
            for (char c : chars) sum += Character.isLetter(c) ? 1 : 0;
            sum += new String(chars).compareTo("Latin") + new StringBuilder().append(chars).indexOf("und 13");
        }
        return sum;
    }

    public static long sha3() throws Exception {
        return MessageDigest.getInstance("SHA3-256").digest(new byte[20_000])[0];
    }
}
