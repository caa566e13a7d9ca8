package programs;

import harness.Among;
import harness.NotInlined;
import harness.Scenario;
import harness.Vm;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/** The JDK's methods that a compiler may replace with code of its own. */
public final class Intrinsics {
    static class Sheep implements Cloneable {
        int number = 3; long wide = -4; Object item = "wool"; byte last = 5;

        @Override public Sheep clone() throws CloneNotSupportedException { return (Sheep) super.clone(); }
        @Override public String toString() { return getClass().getSimpleName() + number + wide + item + last; }
    }

    static final class Lamb extends Sheep {
        double more = 1.5;

        @Override public String toString() { return super.toString() + more; }
    }

    static final class Goat {
        Object copy() throws CloneNotSupportedException { return clone(); }
    }

    public static void copyBytes(byte[] a, @Among({0, 1, 5, -1}) int from, @Among({1, 0, 9, -1}) int to,
            @Among({3, 0, 1, 8, 16, 17, -1, 0x7fffffff}) int count) {
        System.arraycopy(a, from, a, to, count);
    }

    public static void copyChars(char[] a, @Among({0, 2}) int from, @Among({2, 0, 4}) int count) { System.arraycopy(a, from, a, 1, count); }
    public static void copyInts(int[] a, int[] b, @Among({2, 0, 9}) int count) { System.arraycopy(a, 0, b, 0, count); }
    public static void copyLongs(long[] a, @Among({0, 2}) int from) { System.arraycopy(a, from, a, 1, 3); }
    public static void copyObjects(Object[] a, Object[] b, @Among({3, 0, 4, 5}) int count) { System.arraycopy(a, 0, b, 1, count); }
    public static void copyWithin(Object[] a, @Among({0, 2}) int from) { System.arraycopy(a, from, a, 1, 2); }
    public static void copyAnything(Object a, Object b, @Among({1, 0}) int count) { System.arraycopy(a, 0, b, 0, count); }

    public static int loadsAroundACopy(int[] a) {
        int[] b = {7, 8};
        int before = a[0] + b[1];
        System.arraycopy(b, 0, a, 0, 2);
        b[0] = 9;
        return before * 31 + a[0];
    }

    public static Object copyOf(Object[] a, @Among({3, 0, 9, -1}) int length) { return Arrays.copyOf(a, length); }
    public static Object copyOfAsStrings(Object[] a, @Among({2, 0, 9}) int length) { return Arrays.copyOf(a, length, String[].class); }
    public static Object copyOfRange(Object[] a, @Among({1, 0, 6, -1}) int from, @Among({3, 0, 9}) int to) { return Arrays.copyOfRange(a, from, to); }
    public static Object copyOfBytes(byte[] a, @Among({3, 0, 40, -1}) int length) { return Arrays.copyOf(a, length); }
    public static Object[] cloneArrays(byte[] a, long[] b, Object[] c) { return new Object[] {a.clone(), b.clone(), c.clone()}; }
    public static Object cloneInstance(boolean lamb) throws Exception { return (lamb ? new Lamb() : new Sheep()).clone(); }
    public static Object cloneForbidden(boolean allowed) throws Exception { return allowed ? "no call" : new Goat().copy(); }
    public static Object newArray(Object o, @Among({2, 0, -1}) int length) { return Array.newInstance(o.getClass(), length); }
    public static int checkIndex(int index, int length) { return Objects.checkIndex(index, length); }
    public static long checkLongIndex(long index, long length) { return Objects.checkIndex(index, length); }

    public static int compareArrays(byte[] a, @Among({0, 3, 8, 16, 17}) int changed) {
        byte[] b = a.clone();
        if (changed < b.length) b[changed]--;
        return Arrays.mismatch(a, b) * 4 + (Arrays.equals(a, b) ? 2 : 0) + (Arrays.equals(a, null) ? 1 : 0);
    }

    public static int hashArrays(byte[] a, char[] b, int[] c) { return Arrays.hashCode(a) ^ Arrays.hashCode(b) * 3 ^ Arrays.hashCode(c) * 5; }
    public static void fill(short[] a, short value) { Arrays.fill(a, 1, 4, value); }

    public static boolean identityHash(boolean locked) {
        Object fresh = new Object();
        int first = fresh.hashCode();
        Vm.disturb();
        synchronized (locked ? fresh : Intrinsics.class) {
            return first != 0 && first == System.identityHashCode(fresh) && first == fresh.hashCode();
        }
    }

    public static boolean overriddenHash(Object o) { return o.hashCode() == System.identityHashCode(o); }
    public static int hashOfNull(boolean none) { return none ? System.identityHashCode(null) : "a".hashCode(); }
    public static String currentThread() { return Thread.currentThread().getName(); }

    public static boolean clocks() {
        long start = System.nanoTime();
        Thread.onSpinWait();
        return System.nanoTime() - start >= 0 && System.currentTimeMillis() > 1_600_000_000_000L;
    }

    public static long[] minAndMax(int a, long b) {
        return new long[] {Math.min(a, 3), Math.max(a, -a), Math.abs(a), Math.min(a, b), Math.max(a, b), Math.abs(b)};
    }

    public static double[] minAndMaxOfDoubles(double a, double b) { return new double[] {Math.min(a, b), Math.max(a, b), Math.copySign(a, -1.0)}; }
    public static float[] minAndMaxOfFloats(float a, float b) { return new float[] {Math.min(a, b), Math.max(a, b), Math.abs(a), Math.signum(b)}; }

    public static double[] rounding(double a) {
        return new double[] {Math.floor(a), Math.ceil(a), Math.rint(a), Math.round(a), Math.round((float) a), Math.abs(a),
            Math.sqrt(a), (float) Math.sqrt((float) a), Math.signum(a), Double.isInfinite(a) ? 1 : 0, Double.isNaN(a) ? 1 : 0};
    }

    public static double[] transcendental(double a) {
        return new double[] {Math.sin(a), Math.cos(a), Math.tan(a), Math.exp(a), Math.log(a), Math.log10(a), Math.atan(a),
            Math.tanh(a), Math.cbrt(a), Math.pow(a, 2), Math.pow(a, 0.5)};
    }

    public static double power(double a, double b) { return Math.pow(a, b); }
    public static double fusedMultiplyAdd(double a, double b) { return Math.fma(a, b, 0.1) + Math.fma((float) a, 0.1f, (float) b); }
    public static int addExactly(int a, int b) { return Math.addExact(a, b); }
    public static int subtractExactly(int a, int b) { return Math.subtractExact(a, b); }
    public static int multiplyExactly(int a, int b) { return Math.multiplyExact(a, b); }
    public static int stepExactly(int a) { return Math.negateExact(Math.decrementExact(Math.incrementExact(a))); }
    public static long longsExactly(long a, long b) { return Math.subtractExact(Math.addExact(a, b), Math.multiplyExact(a, b)); }
    public static long multiplyHigh(long a, long b) { return Math.multiplyHigh(a, b); }
    public static long floorDivision(long a, int b) { return Math.floorDiv(a, b) * 31 + Math.floorMod((int) a, b); }

    public static int[] bitsOfInt(int a) {
        return new int[] {Integer.bitCount(a), Integer.numberOfLeadingZeros(a), Integer.numberOfTrailingZeros(a), Integer.reverse(a),
            Integer.reverseBytes(a), Short.reverseBytes((short) a), Character.reverseBytes((char) a), Integer.highestOneBit(a),
            Integer.rotateLeft(a, a), Integer.signum(a)};
    }

    public static long[] bitsOfLong(long a) {
        return new long[] {Long.bitCount(a), Long.numberOfLeadingZeros(a), Long.numberOfTrailingZeros(a), Long.reverse(a),
            Long.reverseBytes(a), Long.lowestOneBit(a), Long.rotateRight(a, (int) a), Long.signum(a)};
    }

    public static int[] unsignedInts(int a, int b) { return new int[] {Integer.compareUnsigned(a, b), Integer.divideUnsigned(a, b), Integer.remainderUnsigned(a, b)}; }
    public static long[] unsignedLongs(long a, long b) { return new long[] {Long.compareUnsigned(a, b), Long.divideUnsigned(a, b), Long.remainderUnsigned(a, b)}; }

    public static int[] compareStrings(String a, String b) {
        return new int[] {a.equals(b) ? 1 : 0, a.equals(new String(a.toCharArray())) ? 1 : 0, a.compareTo(b),
            (a + b).compareTo(a + a), (a + b).indexOf(b), a.indexOf("than"), a.startsWith(b) ? 1 : 0, (b + a).hashCode()};
    }

    public static int[] searchString(String text, char c, @Among({0, 3, 70, -1}) int from) {
        return new int[] {text.indexOf(c, from), text.indexOf('e', from), text.lastIndexOf(c), text.indexOf("ro", from)};
    }

    public static char characterAt(String text, int index) { return text.charAt(index); }
    public static String builder(String a, char b, int c) { return new StringBuilder(a).append(b).append(c).insert(1, a).reverse().toString(); }

    public static Object[] encodings(String text) {
        byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
        return new Object[] {utf8, text.getBytes(StandardCharsets.ISO_8859_1), text.getBytes(StandardCharsets.US_ASCII),
            new String(utf8, StandardCharsets.UTF_8), new String(text.toCharArray()), Base64.getEncoder().encodeToString(utf8)};
    }

    public static Object[] checksums(byte[] bytes) throws Exception {
        CRC32 crc = new CRC32();
        CRC32C castagnoli = new CRC32C();
        crc.update(bytes);
        crc.update(7);
        castagnoli.update(bytes);
        return new Object[] {crc.getValue(), castagnoli.getValue(), MessageDigest.getInstance("SHA-256").digest(bytes)};
    }

    public static String bigIntegers(long a) {
        BigInteger big = BigInteger.valueOf(a).pow(9);
        return big.multiply(big.add(BigInteger.ONE)).shiftLeft(37).mod(BigInteger.TEN.pow(40)).toString();
    }

    public static boolean boxes(int a) {
        return Integer.valueOf(a) == Integer.valueOf(a) ^ Long.valueOf(a) == Long.valueOf(a + 0L) ^ (Character) (char) a == (Character) (char) a;
    }

    static class Fleece implements Cloneable {
        long a = 1, b = 2; Object c = "c"; byte d = 4;

        @NotInlined Fleece copy() throws CloneNotSupportedException { return (Fleece) clone(); }
        @Override public String toString() { return getClass().getSimpleName() + a + b + c + d; }
    }

    static final class Thick extends Fleece {
        long e0 = 5, e1, e2, e3, e4, e5, e6, e7, e8, e9, f0, f1, f2, f3, f4, f5, f6, f7, f8, f9, g0, g1, g2, g3, g4, g5, g6, g7, g8, g9 = 6;
        Object last = new int[] {7};

        @Override public String toString() { return super.toString() + e0 + f5 + g9 + ((int[]) last)[0]; }
    }

    static final class Mortal extends Fleece {
        @SuppressWarnings({"deprecation", "removal"}) @Override protected void finalize() { a++; }
    }

    @Scenario public static String cloneOfUnknownClass() throws Throwable {
        Vm.optimise(Fleece.class, "copy", () -> { new Fleece().copy(); new Thick().copy(); });
        Fleece[] copies = {new Fleece().copy(), new Thick().copy(), null};
        Vm.collectYoung();
        copies[2] = new Mortal().copy();
        return Arrays.toString(copies);
    }

    static final Class<?>[] KINDS = {ArrayList.class, Object.class, int.class, void.class, List.class, int[].class, List[][].class,
        Sheep.class, Thread.State.class, ((Runnable) () -> {}).getClass()};

    public static Object[] classQueries(@Among({0, 1, 2, 3, 4, 5, 6, 7, 8, 9}) int kind) {
        Class<?> type = KINDS[kind];
        return new Object[] {type.getSuperclass(), type.getModifiers(), type.isHidden(), type.isEnum(), List[].class.getSuperclass()};
    }

    public static int superclassesInALoop(@Among({0, 1, 2, 4, 5}) int kind, @Among({30, 0}) int turns) {
        Class<?> type = KINDS[kind];
        int found = 0;
        for (int i = 0; i < turns; i++) found += type.getSuperclass() == Object.class ? i : 1;
        return found;
    }

    static final class Stranger {
        static Class<?> lookUp() { return MethodHandles.lookup().lookupClass(); }
    }

    public static Object[] callers() { return new Object[] {MethodHandles.lookup().lookupClass(), Stranger.lookUp()}; }

    /** Each leaves ones behind in the heap, for the next to find where it should have zeroed. */
    public static int zeroesAfterACopy(@Among({5, 0, 1, 15, 16, 17, 250, 300}) int copied, @Among({3, 0, 1, 16, 33, 260, 330, 2100}) int more) {
        byte[] bytes = new byte[copied];
        long[] longs = new long[copied];
        Arrays.fill(bytes, (byte) -1);
        Arrays.fill(longs, -1);
        byte[] moreBytes = Arrays.copyOf(bytes, copied + more);
        long[] moreLongs = Arrays.copyOfRange(longs, copied / 2, copied + more);
        int hash = Arrays.hashCode(moreBytes) * 31 + Arrays.hashCode(moreLongs) + Arrays.hashCode(bytes.clone());
        Arrays.fill(moreBytes, (byte) -1);
        Arrays.fill(moreLongs, -1);
        Vm.disturb();
        return hash;
    }

    public static Object failedCopyLeavesZeroes(int[] from, @Among({2, 7, -1}) int count) {
        int[] to = new int[count + 3];
        try {
            System.arraycopy(from, 1, to, 0, count);
        } catch (RuntimeException e) {
            to[0]--;
        }
        return to;
    }

    public static int shortTextsEqual(@Among({3, 0, 1, 7, 8, 9, 15, 16, 17}) int length) {
        int equal = 0;
        for (int changed = 0; changed <= length; changed++) {
            byte[] a = new byte[length], b = new byte[length];
            if (changed < length) b[changed] = 1;
            equal = equal * 2 + (Arrays.equals(a, b) ? 1 : 0) + ("\0\0\0".equals(new String(b, StandardCharsets.ISO_8859_1)) ? 64 : 0);
        }
        return equal;
    }

    public static int widensAndNarrows(@Among({40, 7, 15, 16, 17, 31, 32, 33}) int length) {
        int hash = 0;
        for (int wide = 0; wide <= length; wide++) {
            char[] chars = "0123456789\u00e9bcdefghijklmnopqrstuvwxyzABCD".substring(0, length).toCharArray();
            if (wide < length) chars[wide] = '\u0100';
            hash = hash * 31 + new String(chars).hashCode();
        }
        return hash;
    }

    public static long rotations(int a, long b) {
        return (a << b | a >>> 32 - (int) b) + (a >>> a | a << -a) * 3L + (b << a | b >>> 64 - a) * 5 + (b << a | b >>> 32 - a) * 7;
    }

    public static double[] quotientsByPowersOfTwo(double a, float b) {
        return new double[] {a / 4, a / -0.5, a / 0x1p1022, a / 0x1p1023, a / 0x1p-1022, a / Double.MIN_VALUE, a / 0.0, a / 6,
            b / 4, b / -0x1p126f, b / 0x1p127f, b / 0x1p-126f, b / Float.POSITIVE_INFINITY};
    }
}
