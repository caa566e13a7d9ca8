package scenarios;

import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.util.List;
import jdk.internal.misc.Unsafe;
import scenarios.IntrinsicRows.Handles;
import scenarios.IntrinsicRows.Plain;

/** Callers for the rows of {@link IntrinsicRows} that need more than arguments. Each use is of a copy of this class. */
final class IntrinsicCallers {
    static Object construct() { return new Object(); }
    static int hash(Plain plain) { return plain.hashCode(); }
    static Object cloneBytes(byte[] array) { return array.clone(); }
    static Object cloneChars(char[] array) { return array.clone(); }
    static Object cloneInts(int[] array) { return array.clone(); }
    static Object cloneDoubles(double[] array) { return array.clone(); }
    static Object cloneObjects(Object[] array) { return array.clone(); }
    static Object clonePlain(Plain plain) throws Exception { return plain.clone(); }
    static void fence(Object object) { Reference.reachabilityFence(object); }
    static Object cast(Object object) { return Comparable.class.cast(object); }
    static boolean isNumber(Object object) { return Number.class.isInstance(object); }
    static int knownClasses() { return (int[].class.isArray() ? 1 : 0) + (List.class.isInterface() ? 2 : 0) + (List[].class.isInterface() ? 4 : 0); }
    static boolean isOwnCaller() { return MethodHandles.lookup().lookupClass() == IntrinsicCallers.class; }
    static Object allocate() throws Exception { return Unsafe.getUnsafe().allocateInstance(Plain.class); }
    static double square(double a) { return Math.pow(a, 2); }

    static long unboxed(byte a, char b, short c, int d, long e) {
        return Byte.valueOf(a) + 3L * Character.valueOf(b) + 5L * Short.valueOf(c) + 7L * Integer.valueOf(d) + 11 * Long.valueOf(e);
    }

    static Object[] boxed(byte a, char b, short c, int d, long e) {
        return new Object[] {a, b, c, d, e, Character.valueOf(b) == Character.valueOf(b), Short.valueOf(c) == Short.valueOf(c),
            Integer.valueOf(d) == Integer.valueOf(d), Long.valueOf(e) == Long.valueOf(e)};
    }

    static long linkStatic(long a, long b) throws Throwable { return (long) Handles.STATIC.invokeExact(a, b); }
    static long linkSpecial(Plain plain, int a) throws Throwable { return (long) Handles.SPECIAL.invokeExact(plain, a); }
    static long linkVirtual(int a) throws Throwable { return (long) Handles.VIRTUAL.invokeExact((Number) Long.valueOf(a * 3L + 200)); }
    static int linkInterface(String text) throws Throwable { return (int) Handles.INTERFACE.invokeExact((CharSequence) new StringBuilder(text)); }
    static long choose(long a, long b) throws Throwable { return (long) Handles.GUARDED.invokeExact(a, b); }
}
