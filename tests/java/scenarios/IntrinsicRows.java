package scenarios;

import static java.lang.invoke.MethodType.methodType;

import harness.Draw;
import harness.Row;
import harness.Table;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import jdk.internal.misc.Unsafe;

/**
 * {@code IntrinsicRows OUTCOMES RECORDINGS}: a row for each of the compiler's intrinsics. A private method gets only
 * arguments that its callers in the JDK could pass.
 */
public final class IntrinsicRows {
    static final class Plain implements Cloneable {
        byte small = 1; long wide = 2; Object item = "item";

        private long times(int factor) { return wide * factor; }
        @Override public Object clone() throws CloneNotSupportedException { return super.clone(); }
        @Override public String toString() { return small + " " + wide + " " + item; }
    }

    static final class Handles {
        static final MethodHandle STATIC, SPECIAL, VIRTUAL, INTERFACE, GUARDED;

        static long difference(long a, long b) { return a - b; }
        static long product(long a, long b) { return a * b; }
        static boolean isLess(long a, long b) { return a < b; }

        static {
            try {
                var lookup = MethodHandles.lookup();
                var longs = methodType(long.class, long.class, long.class);
                STATIC = lookup.findStatic(Handles.class, "difference", longs);
                SPECIAL = lookup.findVirtual(Plain.class, "times", methodType(long.class, int.class));
                VIRTUAL = lookup.findVirtual(Number.class, "longValue", methodType(long.class));
                INTERFACE = lookup.findVirtual(CharSequence.class, "length", methodType(int.class));
                GUARDED = MethodHandles.guardWithTest(lookup.findStatic(Handles.class, "isLess", longs.changeReturnType(boolean.class)),
                        STATIC, lookup.findStatic(Handles.class, "product", longs));
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static final Table TABLE = new Table(IntrinsicCallers.class);
    static final Unsafe U = Unsafe.getUnsafe();
    static final long BYTES = Unsafe.ARRAY_BYTE_BASE_OFFSET;
    static final Class<?>[] CLASSES = {String.class, Object.class, int.class, void.class, long.class, Comparable.class, List.class,
        ArrayList.class, Number.class, Integer.class, int[].class, Object[].class, String[].class, List[][].class, Cloneable.class,
        Plain.class, Thread.State.class, Override.class, ((Runnable) () -> {}).getClass()};

    public static void main(String[] args) throws Exception {
        numbers();
        objects();
        classes();
        arrays();
        strings();
        unsafe();
        handles();
        checksums();
        bigIntegers();
        ciphers();
        TABLE.run(Path.of(args[0]), Path.of(args[1]));
    }

    static Row row(String holder, String names) { return TABLE.row(holder, names); }
    static Object[] of(Object... values) { return values; }

    static void numbers() {
        String math = "java.lang.Math";
        row(math, "abs(I abs(J abs(D min(I max(I multiplyHigh sqrt sin cos tan exp log log10 pow");
        // The bytecode of JDK 17 leaves a NaN its sign.
        row(math, "abs(F").until(17).anyNaN();
        row(math, "abs(F unsignedMultiplyHigh").since(21);
        row(math, "min(J max(J tanh cbrt").since(25);
        row(math, "pow").from("square");
        row(math, "floor ceil rint").needs("sse4_1").anyNaN();
        row(math, "fma").needs("UseFMA").cases(600).anyNaN();
        row(math, "addExact subtractExact multiplyExact(II multiplyExact(JJ incrementExact decrementExact");
        row("java.lang.StrictMath", "min(I max(I sqrt");
        for (String holder : List.of("java.lang.Integer", "java.lang.Long")) {
            row(holder, "reverseBytes");
            row(holder, "bitCount").needs("UsePopCountInstruction");
            row(holder, "numberOfLeadingZeros").needs("UseCountLeadingZerosInstruction");
            row(holder, "numberOfTrailingZeros").needs("UseCountTrailingZerosInstruction");
        }
        row("java.lang.Float", "floatToRawIntBits intBitsToFloat");
        row("java.lang.Float", "floatToFloat16 float16ToFloat").since(21).needs("f16c").cases(1000);
        row("java.lang.Double", "doubleToRawLongBits longBitsToDouble");
        for (String box : "Byte Character Short Integer Long".split(" ")) {
            row("java.lang." + box, "valueOf").from("unboxed");
        }
        row("java.lang.Integer", "valueOf").from("boxed");
        String preconditions = "jdk.internal.util.Preconditions";
        row(preconditions, "checkIndex(I").with(d -> d.oneIn(4) ? of(d.number(int.class), d.number(int.class), null) : of(d.below(9), d.between(7, 9), null));
        row(preconditions, "checkIndex(J").with(d -> d.oneIn(4) ? of(d.number(long.class), d.number(long.class), null)
                : of((long) d.below(9) << 31, (long) d.between(7, 9) << 31, null));
    }

    static void objects() {
        String object = "java.lang.Object", system = "java.lang.System", thread = "java.lang.Thread";
        BiFunction<Object, Object[], Object> isItsHash = (hash, arguments) -> hash.equals(System.identityHashCode(arguments[0]));
        row(object, "<init>").from("construct").cases(3);
        row(object, "getClass").with(d -> of(d.object()));
        row(object, "hashCode").from("hash").with(d -> of(d.orNull(maybeHashed(d, new Plain())))).seenAs(isItsHash);
        row(system, "identityHashCode").with(d -> of(maybeHashed(d, d.object()))).seenAs(isItsHash);
        row(system, "nanoTime").cases(20).seenAs((time, none) -> isShortlyBefore((long) time / 1_000_000, System.nanoTime() / 1_000_000));
        row(system, "currentTimeMillis").cases(20).seenAs((time, none) -> isShortlyBefore((long) time, System.currentTimeMillis() + 1000));
        row(thread, "onSpinWait").cases(3);
        row(thread, "currentThread").cases(3).seenAs((result, none) -> result == Thread.currentThread());
        row(thread, "currentCarrierThread").since(21).cases(3).seenAs((result, none) -> result == Thread.currentThread());
        row("java.lang.ref.Reference", "reachabilityFence").from("fence").with(d -> of(d.object())).cases(20);
        row("java.lang.ref.Reference", "refersTo0").with(d -> referenceAndGuess(d, WeakReference::new));
        row("java.lang.ref.PhantomReference", "refersTo0").with(d -> referenceAndGuess(d, it -> new PhantomReference<>(it, null)));
    }

    static boolean isShortlyBefore(long millis, long later) { return millis <= later && later - millis < 100_000; }

    static Object maybeHashed(Draw d, Object object) {
        if (d.oneIn(2)) System.identityHashCode(object);
        return object;
    }

    /** The referents are literals, which no collection takes. */
    static Object[] referenceAndGuess(Draw d, Function<Object, Reference<?>> make) {
        Reference<?> reference = make.apply(d.among("a", "b", null));
        if (d.oneIn(5)) reference.clear();
        return of(reference, d.among("a", "b", null));
    }

    static void classes() {
        String holder = "java.lang.Class";
        row(holder, "isHidden getSuperclass").with(d -> of(d.orNull(d.among(CLASSES))));
        row(holder, "isPrimitive isArray isInterface getModifiers").until(21).with(d -> of(d.orNull(d.among(CLASSES))));
        row(holder, "isArray isInterface").until(21).from("knownClasses").cases(1);
        row(holder, "isInstance").with(d -> of(d.among(CLASSES), d.object())).cases(600);
        row(holder, "isInstance").from("isNumber").with(d -> of(d.object()));
        row(holder, "isAssignableFrom").with(d -> of(d.among(CLASSES), d.orNull(d.among(CLASSES)))).cases(1000);
        row(holder, "cast").from("cast").with(d -> of(d.object()));
        row("jdk.internal.reflect.Reflection", "getCallerClass").from("isOwnCaller").cases(3);
    }

    static void arrays() {
        for (Class<?> element : List.of(boolean.class, byte.class, char.class, short.class, int.class, float.class, long.class, double.class, Object.class)) {
            Class<?> type = element.arrayType();
            row("java.lang.System", "arraycopy").passedAs(type, int.class, type, int.class, int.class).with(d -> copy(d, element, element)).cases(120);
        }
        // Without types it is the VM's stub that checks them.
        row("java.lang.System", "arraycopy").with(d -> {
            Class<?> element = d.among(byte.class, char.class, int.class, long.class, Object.class, String.class);
            return copy(d, element, d.oneIn(5) ? d.among(int.class, String.class, Comparable.class) : element);
        });
        row("java.lang.System", "arraycopy").passedAs(Object[].class, int.class, Object[].class, int.class, int.class)
                .with(d -> of(mixed(d, 9), d.below(3), Array.newInstance(d.among(Object.class, Object.class, String.class), 9), d.below(3), d.below(8))).cases(60);
        String[] cloners = {"cloneBytes", "cloneChars", "cloneInts", "cloneDoubles", "cloneObjects"};
        Class<?>[] elements = {byte.class, char.class, int.class, double.class, String.class};
        for (int i = 0; i < cloners.length; i++) {
            Class<?> element = elements[i];
            row("java.lang.Object", "clone").from(cloners[i]).with(d -> of(d.orNull(d.array(element, d.length())))).cases(90)
                    .seenAs((copy, arguments) -> of(copy, copy == arguments[0]));
        }
        row("java.lang.Object", "clone").from("clonePlain").with(d -> of(plain(d))).cases(20);
        row("java.lang.reflect.Array", "getLength").with(d -> of(d.oneIn(4) ? d.object() : d.array(d.among(byte.class, long.class, String.class), d.below(40))));
        row("java.lang.reflect.Array", "newArray").with(d -> of(d.orNull(d.oneIn(12) ? d.among(int.class, void.class, List[][].class)
                : d.among(String.class, Object.class, int[].class)), d.spoilt(d.length())));
        String arrays = "java.util.Arrays";
        row(arrays, "copyOf([Ljava/lang/Object;ILjava").with(d -> of(d.orNull(mixed(d, d.length())), d.spoilt(d.length()), arrayClass(d))).cases(120);
        row(arrays, "copyOfRange([Ljava/lang/Object;IILjava").cases(120).with(d -> {
            int length = d.length(), start = d.between(0, length);
            return of(d.orNull(mixed(d, length)), d.spoilt(start), start + d.among(0, length - start, d.offset(), d.oneIn(4) ? -1 : 1), arrayClass(d));
        });
        row(arrays, "equals([B[B").cases(300).with(d -> {
            byte[] a = d.bytes(d.length());
            return of(d.orNull(a), d.orNull(alike(d, a, 1)));
        });
        row(arrays, "equals([C[C").cases(300).with(d -> {
            byte[] a = d.bytes(2 * d.length());
            return of(d.orNull(chars(a)), d.orNull(chars(alike(d, a, 2))));
        });
        // The bytecode leaves a tail to its caller, and the intrinsic does not.
        row("jdk.internal.util.ArraysSupport", "vectorizedMismatch").through("mismatch([B mismatch([C mismatch([I mismatch([J", d -> {
            int length = d.length(), start = d.between(0, Math.min(length, 9));
            byte[] a = d.bytes(length), b = alike(d, a, 1);
            int from = Math.min(start, b.length);
            char[] c = new char[a.length], e = new char[b.length];
            int[] i = new int[a.length], j = new int[b.length];
            long[] k = new long[a.length], l = new long[b.length];
            for (int n = 0; n < a.length; n++) k[n] = (long) (i[n] = (c[n] = (char) (a[n] << 8)) << 16) << 32;
            for (int n = 0; n < b.length; n++) l[n] = (long) (j[n] = (e[n] = (char) (b[n] << 8)) << 16) << 32;
            return new int[] {Arrays.mismatch(a, b), Arrays.mismatch(c, e), Arrays.mismatch(i, j), Arrays.mismatch(k, l),
                Arrays.mismatch(a, from, a.length, b, from, b.length), Arrays.mismatch(c, from, c.length, e, from, e.length),
                Arrays.mismatch(i, from, i.length, j, from, j.length), Arrays.mismatch(k, from, k.length, l, from, l.length)};
        });
    }

    static Plain plain(Draw d) {
        Plain plain = new Plain();
        plain.small = (byte) d.number(byte.class);
        plain.wide = (long) d.number(long.class);
        plain.item = d.among("a", 7, null);
        return plain;
    }

    /** Half of the copies are within one array, and most of those overlap. */
    static Object[] copy(Draw d, Class<?> from, Class<?> to) {
        int length = d.length() % 300, start = d.offset(), target = d.oneIn(3) ? Math.max(0, start + d.between(-2, 2)) : d.offset();
        int size = length + Math.max(start, target) + d.below(2);
        Object source = d.array(from, size);
        return of(d.orNull(source), d.spoilt(start), from == to && d.oneIn(2) ? source : d.orNull(d.array(to, size)), d.spoilt(target), d.spoilt(length));
    }

    static Object[] mixed(Draw d, int length) {
        Object[] array = (Object[]) d.array(d.oneIn(6) ? Object.class : String.class, length % 300);
        if (array.length > 0 && !(array instanceof String[])) array[d.below(array.length)] = 7;
        return array;
    }

    static Class<?> arrayClass(Draw d) {
        return d.oneIn(30) ? d.among(int[].class, String.class, null) : d.oneIn(3) ? d.among(String[].class, Comparable[].class) : Object[].class;
    }

    /** A copy that may have another length, or one other bit, most often near its end. */
    static byte[] alike(Draw d, byte[] bytes, int unit) {
        byte[] copy = Arrays.copyOf(bytes, d.oneIn(5) ? Math.max(0, bytes.length + unit * d.among(-1, 1, -8, 16)) : bytes.length);
        if (copy.length > 0 && !d.oneIn(3)) copy[somewhere(d, copy.length)] ^= 1 << d.below(8);
        return copy;
    }

    static int somewhere(Draw d, int length) { return d.among(0, length - 1, Math.max(0, length - 1 - d.below(9)), d.below(length), d.below(length)); }

    static char[] chars(byte[] bytes) {
        char[] chars = new char[bytes.length / 2];
        U.copyMemory(bytes, BYTES, chars, Unsafe.ARRAY_CHAR_BASE_OFFSET, 2L * chars.length);
        return chars;
    }

    static void strings() {
        String latin1 = "java.lang.StringLatin1", utf16 = "java.lang.StringUTF16", coding = "java.lang.StringCoding";
        for (int unit : new int[] {1, 2}) {
            String holder = unit == 1 ? latin1 : utf16;
            Function<Draw, Object[]> pair = d -> {
                byte[] a = d.bytes(unit * d.length());
                return of(a, alike(d, a, unit));
            };
            row(holder, "equals").until(unit == 1 ? 99 : 21).with(pair).cases(400);
            row(holder, "compareTo([B[B)").with(pair).cases(400);
            row(holder, "indexOfChar").cases(400).with(d -> {
                int length = d.length() + 1, start = d.offset(), sought = d.among(0, 0x61, 0x80, 0xff, unit == 1 ? 1 : 0x6100, unit == 1 ? 0x7f : 0xffff);
                byte[] text = d.bytes(unit * (start + length + d.below(3)));
                // It may lie just before the start, or just behind the end.
                for (int i = d.below(3); i > 0; i--) put(text, unit, d.among(Math.max(0, start - 1), text.length / unit - 1, start + somewhere(d, length)), sought);
                return of(text, sought, start, start + length);
            });
            row(holder, "indexOf([B[B)").with(d -> search(d, unit, false)).cases(400);
            row(holder, "indexOf([BI[BII)").with(d -> search(d, unit, true)).cases(400);
        }
        row(utf16, "getChar").with(d -> of(d.bytes(40), d.below(20)));
        row(utf16, "putChar").with(d -> of(d.bytes(40), d.below(20), (int) (char) d.number(char.class)));
        for (boolean isChars : new boolean[] {true, false}) {
            row(latin1, isChars ? "inflate([BI[C" : "inflate([BI[B").with(d -> {
                int length = d.length(), from = d.offset(), to = d.offset();
                byte[] target = d.bytes(2 * (to + length + d.below(40)));
                return of(d.bytes(from + length), from, isChars ? chars(target) : target, to, length);
            });
            row(utf16, isChars ? "compress([CI[B" : "compress([BI[B").with(d -> narrowing(d, isChars, 0x100)).cases(300);
        }
        row(coding, "implEncodeISOArray").with(d -> narrowing(d, false, 0x100)).cases(300);
        row(coding, "implEncodeAsciiArray").with(d -> narrowing(d, true, 0x80)).cases(300);
        row("sun.nio.cs.ISO_8859_1$Encoder", "implEncodeISOArray").with(d -> narrowing(d, true, 0x100)).cases(300);
        Function<Draw, Object[]> mostlyPositive = d -> {
            int length = d.length(), start = d.offset();
            byte[] bytes = d.bytes(start + length + d.below(40));
            for (int i = start; i < start + length; i++) bytes[i] &= 0x7f;
            if (length > 0 && d.oneIn(2)) bytes[start + somewhere(d, length)] |= 0x80;
            return of(bytes, start, length);
        };
        row(coding, "hasNegatives").until(17).with(mostlyPositive).cases(300);
        row(coding, "countPositives").since(21).with(mostlyPositive).cases(300);
    }

    static void put(byte[] text, int unit, int index, int value) {
        for (int i = 0; i < unit; i++) text[unit * index + i] = (byte) (value >> 8 * i);
    }

    /** In a text of two bytes there are many near matches, and for chars some that straddle them. */
    static Object[] search(Draw d, int unit, boolean hasRange) {
        int length = d.length() % 300 + 1, count = Math.min(length, d.among(1, 2, 3, 8, 9, 16, 17, 33)), start = d.oneIn(2) ? 0 : d.below(length);
        byte[] text = d.bytes(unit * (length + (hasRange ? d.below(3) : 0)));
        for (int i = 0; i < text.length; i++) text[i] = (byte) (text[i] < -64 ? 0xe9 : 'a');
        int at = somewhere(d, text.length / unit - count + 1);
        byte[] sought = Arrays.copyOfRange(text, unit * at, unit * (at + count));
        if (d.oneIn(3)) sought[somewhere(d, sought.length)] ^= d.among(1, 0xe9 ^ 'a');
        return hasRange ? of(text, length, sought, count, start) : of(text, sought);
    }

    /** Chars of which at most one reaches the limit, among others that nearly all do. */
    static Object[] narrowing(Draw d, boolean isChars, int limit) {
        int length = d.length(), from = d.offset(), to = d.offset();
        byte[] text = d.bytes(2 * (from + length + d.below(20)));
        for (int i = from; i < from + length; i++) put(text, 2, i, text[2 * i] & limit - 1);
        if (length > 0 && d.oneIn(2)) put(text, 2, from + somewhere(d, length), d.among(limit, 0x100, 0x7fff, 0x8000, 0xff00, 0xffff));
        return of(isChars ? chars(text) : text, from, d.bytes(to + length + d.below(40)), to, length);
    }

    static void unsafe() {
        String unsafe = "jdk.internal.misc.Unsafe";
        for (Class<?> type : List.of(boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class, Object.class)) {
            String kind = type == Object.class ? "Reference" : type.getName().substring(0, 1).toUpperCase() + type.getName().substring(1);
            BiFunction<String, Integer, Row> family = (names, operands) -> row(unsafe, (names + " ").replace("*", kind).replace(" ", "(Ljava/lang/Object;J ").strip())
                    .with(d -> access(d, type, operands, false)).cases(40);
            family.apply("get* get*Volatile get*Acquire get*Opaque", 0);
            family.apply("put* put*Volatile put*Release put*Opaque", 1);
            if (List.of(int.class, long.class, Object.class).contains(type)) {
                family.apply(type == Object.class ? "getAndSet*" : "getAndSet* getAndAdd*", 1);
                family.apply("compareAndSet* weakCompareAndSet* weakCompareAndSet*Plain weakCompareAndSet*Acquire weakCompareAndSet*Release "
                        + "compareAndExchange* compareAndExchange*Acquire compareAndExchange*Release", 2);
            }
            if (List.of(char.class, short.class, int.class, long.class).contains(type)) {
                row(unsafe, "get" + kind + "Unaligned(Ljava/lang/Object;J)").with(d -> access(d, type, 0, true)).cases(40);
                row(unsafe, "put" + kind + "Unaligned(Ljava/lang/Object;J" + type.descriptorString() + ")").with(d -> access(d, type, 1, true)).cases(40);
            }
        }
        // What they order is for programs.Litmus to see.
        row(unsafe, "loadFence storeFence storeStoreFence fullFence").with(d -> of(U)).cases(3);
        row(unsafe, "allocateInstance").from("allocate").cases(3);
        row(unsafe, "copyMemory0").cases(300).with(d -> {
            int length = d.length(), from = d.offset() & -d.among(1, 2, 4, 8), to = d.offset() & -d.among(1, 2, 4, 8);
            byte[] a = d.bytes(length + 40), b = d.oneIn(2) ? a : d.bytes(length + 40);
            return d.oneIn(3) ? of(U, null, d.outside(a, from), b, BYTES + to, (long) length)
                    : d.oneIn(3) ? of(U, a, BYTES + from, null, d.outside(b, to), (long) length) : of(U, a, BYTES + from, b, BYTES + to, (long) length);
        });
    }

    /** An element between others, in the heap or outside. Of two operands the first is often what is there. */
    static Object[] access(Draw d, Class<?> type, int operands, boolean isUnaligned) {
        Supplier<Object> value = () -> type == Object.class ? d.among("a", "b", null) : d.number(type);
        Object array = Array.newInstance(type, 5);
        for (int i = 0; i < 5; i++) Array.set(array, i, value.get());
        int index = d.below(4), scale = U.arrayIndexScale(array.getClass()), at = index * scale + (isUnaligned ? d.below(scale) : 0);
        long start = U.arrayBaseOffset(array.getClass());
        Object[] arguments = of(U, array, start + at, operands == 2 && d.oneIn(2) ? Array.get(array, index) : value.get(), value.get());
        if (type != Object.class && d.oneIn(3)) {
            byte[] bytes = new byte[5 * scale];
            U.copyMemory(array, start, bytes, BYTES, bytes.length);
            arguments[1] = null;
            arguments[2] = d.outside(type == boolean.class ? d.bytes(5) : bytes, at);
        }
        return Arrays.copyOf(arguments, 3 + operands);
    }

    static void handles() {
        String handle = "java.lang.invoke.MethodHandle";
        row(handle, "invokeBasic linkToStatic").from("linkStatic");
        row(handle, "linkToSpecial").from("linkSpecial").with(d -> of(d.orNull(plain(d)), d.number(int.class)));
        row(handle, "linkToVirtual").from("linkVirtual");
        row(handle, "linkToInterface").from("linkInterface").with(d -> of("x".repeat(d.offset()))).cases(20);
        row(handle + "Impl", "profileBoolean isCompileConstant").from("choose");
    }

    static void checksums() {
        for (boolean isOutside : new boolean[] {false, true}) {
            BiFunction<Draw, Boolean, Object[]> part = (d, hasEnd) -> {
                int length = d.length(), start = d.offset();
                byte[] bytes = d.bytes(start + length + 1);
                // Adler's sums stay below their modulus, and the others can be anything.
                return of(d.below(65521) << 16 | d.below(65521), isOutside ? d.outside(bytes, 0) : bytes, start, hasEnd ? start + length : length);
            };
            row("java.util.zip.CRC32", isOutside ? "updateByteBuffer0" : "updateBytes0").needs("UseCRC32Intrinsics").with(d -> part.apply(d, false));
            row("java.util.zip.CRC32C", isOutside ? "updateDirectByteBuffer" : "updateBytes").needs("UseCRC32CIntrinsics").with(d -> part.apply(d, true));
            row("java.util.zip.Adler32", isOutside ? "updateByteBuffer" : "updateBytes").needs("UseAdler32Intrinsics").with(d -> part.apply(d, false));
        }
        row("java.util.zip.CRC32", "update(II").needs("UseCRC32Intrinsics");
        for (String digest : List.of("MD5 MD5 MD5", "SHA SHA1 SHA-1", "SHA2 SHA256 SHA-256 SHA-224", "SHA5 SHA512 SHA-512 SHA-384")) {
            String[] words = digest.split(" ");
            Row.Work work = d -> {
                MessageDigest sum = MessageDigest.getInstance(words[d.between(2, words.length - 1)]);
                int length = d.length(), start = d.offset();
                sum.update(d.bytes(d.offset()));
                sum.update(d.bytes(start + length), start, length);
                return sum.digest();
            };
            String flag = "Use" + words[1] + "Intrinsics";
            // JDK 17 does not show its stubs for MD5 to a JVMCI compiler.
            int jdk = words[0].equals("MD5") ? 21 : 17;
            row("sun.security.provider." + words[0], "implCompress0").needs(flag).expandedSince(jdk).through("implCompress", work).cases(100);
            row("sun.security.provider.DigestBase", "implCompressMultiBlock0").needs(flag).expandedSince(jdk).through("implCompressMultiBlock", work);
        }
        row("java.util.Base64$Encoder", "encodeBlock").needs("UseBASE64Intrinsics")
                .through("encode0", d -> d.among(Base64.getEncoder(), Base64.getUrlEncoder(), Base64.getMimeEncoder()).encode(d.bytes(d.length())));
        row("java.util.Base64$Decoder", "decodeBlock").needs("UseBASE64Intrinsics").through("decode0", d -> {
            int kind = d.below(3);
            byte[] text = List.of(Base64.getEncoder(), Base64.getUrlEncoder(), Base64.getMimeEncoder()).get(kind).encode(d.bytes(d.length()));
            if (text.length > 0 && d.oneIn(4)) text[somewhere(d, text.length)] = (byte) (char) d.among('=', '*', '-', '/', '\n', '\u00e9');
            return List.of(Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()).get(kind).decode(text);
        });
    }

    static void bigIntegers() {
        String big = "java.math.BigInteger";
        row(big, "implMultiplyToLen").needs("UseMultiplyToLenIntrinsic").cases(100).with(d -> {
            int x = d.length() % 80 + 1, y = d.between(1, 35);
            // From JDK 25 on the caller makes the room.
            boolean isMadeHere = Runtime.version().feature() <= 21 && d.oneIn(3);
            return of(d.ints(x), x, d.ints(y), y, isMadeHere ? d.among(null, new int[1]) : d.ints(x + y));
        });
        row(big, "implSquareToLen").needs("UseSquareToLenIntrinsic").cases(80).with(d -> {
            int length = d.length() % 80 + 1;
            return of(d.ints(length), length, d.ints(2 * length), 2 * length);
        });
        row(big, "implMulAdd").needs("UseMulAddIntrinsic").with(d -> {
            int length = d.length() % 300, offset = d.offset();
            return of(d.ints(offset + length + d.between(1, 3)), d.ints(length + d.below(2)), offset, length, d.number(int.class));
        });
        for (boolean isLeft : new boolean[] {true, false}) {
            row(big, isLeft ? "shiftLeftImplWorker" : "shiftRightImplWorker").needs("avx512_vbmi2").with(d -> {
                int count = d.length() % 300;
                int[] from = d.ints(count + 1);
                return d.oneIn(3) ? of(from, from, isLeft ? 0 : 1, d.between(1, 31), count) : of(d.ints(count + 2), from, d.below(2), d.between(1, 31), count);
            });
        }
        // The stubs may leave a multiple of the modulus more in a product than the bytecode does.
        Row.Work power = d -> {
            int bytes = 8 * d.between(1, 17);
            BigInteger modulus = new BigInteger(1, d.bytes(bytes)).setBit(0).setBit(8 * bytes - d.between(1, 20));
            BigInteger base = d.oneIn(5) ? modulus.subtract(BigInteger.ONE) : new BigInteger(1, d.bytes(bytes));
            return base.modPow(BigInteger.valueOf(d.between(3, 200)), modulus).toByteArray();
        };
        row(big, "implMontgomeryMultiply").needs("UseMontgomeryMultiplyIntrinsic").through("montgomeryMultiply", power).cases(50);
        row(big, "implMontgomerySquare").needs("UseMontgomerySquareIntrinsic").through("montgomerySquare", power).cases(50);
    }

    static void ciphers() {
        String provider = "com.sun.crypto.provider.", aes = "UseAESIntrinsics";
        row(provider + "AESCrypt", "implEncryptBlock implDecryptBlock").needs(aes).cases(40)
                .through("encryptBlock decryptBlock", d -> thereAndBack(d, "AES/PCBC/PKCS5Padding"));
        row(provider + "CipherBlockChaining", "implEncrypt implDecrypt").needs(aes).cases(110)
                .through("encrypt decrypt", d -> thereAndBack(d, "AES/CBC/PKCS5Padding"));
        row(provider + "ElectronicCodeBook", "implECBEncrypt implECBDecrypt").needs(aes + " vaes avx512vl avx512dq").cases(110)
                .through("encrypt decrypt", d -> thereAndBack(d, "AES/ECB/PKCS5Padding"));
        row(provider + "CounterMode", "implCrypt").needs("UseAESCTRIntrinsics").cases(110).through("crypt", d -> thereAndBack(d, "AES/CTR/NoPadding"));
        row(provider + "GHASH", "processBlocks").needs("UseGHASHIntrinsics").cases(90).through("update([BII", d -> thereAndBack(d, "AES/GCM/NoPadding"));
        row(provider + "ChaCha20Cipher", "implChaCha20Block").since(21).needs("UseChaCha20Intrinsics").cases(110)
                .through("chaCha20Block", d -> thereAndBack(d, "ChaCha20"));
        row(provider + "Poly1305", "processMultipleBlocks").since(21).needs("UsePoly1305Intrinsics").cases(110)
                .through("engineUpdate([BII", d -> thereAndBack(d, "ChaCha20-Poly1305"));
    }

    /** In two parts, so that the second starts from what the first has left in the cipher. */
    static Object[] thereAndBack(Draw d, String algorithm) throws Exception {
        boolean isAes = algorithm.startsWith("AES");
        var key = new SecretKeySpec(d.bytes(isAes ? d.among(16, 24, 32) : 32), isAes ? "AES" : "ChaCha20");
        byte[] iv = d.bytes(16);
        // A counter that is about to carry.
        if (d.oneIn(3)) Arrays.fill(iv, d.among(0, 8, 12), 15, (byte) -1);
        var parameters = algorithm.contains("ECB") ? null : algorithm.contains("GCM") ? new GCMParameterSpec(128, iv, 0, 12)
                : algorithm.equals("ChaCha20") ? new ChaCha20ParameterSpec(d.bytes(12), d.below(9)) : new IvParameterSpec(iv, 0, isAes ? 16 : 12);
        Cipher there = Cipher.getInstance(algorithm), back = Cipher.getInstance(algorithm);
        there.init(Cipher.ENCRYPT_MODE, key, parameters);
        back.init(Cipher.DECRYPT_MODE, key, parameters);
        int length = d.length(), first = d.oneIn(2) ? 0 : d.between(0, length), from = d.offset(), to = d.offset();
        byte[] plain = d.bytes(from + length), secret = new byte[to + length + 60];
        int done = there.update(plain, from, first, secret, to);
        done += there.doFinal(plain, from + first, length - first, secret, to + done);
        return of(secret, back.doFinal(secret, to, done));
    }
}
