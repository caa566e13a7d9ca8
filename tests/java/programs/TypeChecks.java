package programs;

import harness.Inputs;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.RandomAccess;

/** instanceof and casts, against classes, interfaces and arrays. */
public final class TypeChecks {
    interface Near {}
    interface Far extends Near {}
    interface Unimplemented {}
    static class Depth1 {}
    static class Depth2 extends Depth1 implements Far {}
    static class Depth3 extends Depth2 {}
    static class Depth4 extends Depth3 {}
    static class Depth5 extends Depth4 {}
    static class Depth6 extends Depth5 {}
    static class Depth7 extends Depth6 {}
    /** HotSpot's display of superclasses ends before this one. */
    static class Depth8 extends Depth7 {}
    static class Depth9 extends Depth8 implements Cloneable, RandomAccess, Serializable {}
    abstract static class WithOneSubclass {}
    static class TheSubclass extends WithOneSubclass {}

    @Inputs static Object[] objects() {
        return new Object[] {new Depth2(), new Depth1(), new Depth7(), new Depth8(), new Depth9(), new TheSubclass(),
            "text", 1, new ArrayList<>(), new Object(), new int[0], new byte[0], new boolean[0], new Object[0],
            new String[0], new Depth9[0], new Far[0], new int[0][], new Depth2[0][], null};
    }

    @Inputs static Class<?>[] classes() {
        return new Class<?>[] {Depth1.class, Depth8.class, Near.class, Object.class, String.class, Object[].class,
            Near[].class, int[].class, Cloneable.class, int.class, void.class, null};
    }

    public static boolean isClass(Object o) { return o instanceof Depth2; }
    public static boolean isFinalClass(Object o) { return o instanceof String; }
    public static boolean isLeafClass(Object o) { return o instanceof Depth9; }
    public static boolean isDeepClass(Object o) { return o instanceof Depth8; }
    public static boolean isAbstractClass(Object o) { return o instanceof WithOneSubclass; }
    public static boolean isInterface(Object o) { return o instanceof Near; }
    public static boolean isUnimplemented(Object o) { return o instanceof Unimplemented; }
    public static boolean isObject(Object o) { return o instanceof Object; }
    public static boolean isCloneable(Object o) { return o instanceof Cloneable && o instanceof Serializable; }
    public static boolean isPrimitiveArray(Object o) { return o instanceof byte[]; }
    public static boolean isObjectArray(Object o) { return o instanceof Object[]; }
    public static boolean isArrayOfClass(Object o) { return o instanceof Depth1[]; }
    public static boolean isArrayOfInterface(Object o) { return o instanceof Near[]; }
    public static boolean isArrayOfArrays(Object o) { return o instanceof Object[][] || o instanceof Cloneable[]; }
    public static Object castToClass(Object o) { return (Depth1) o; }
    public static Object castToDeepClass(Object o) { return (Depth8) o; }
    public static Object castToInterface(Object o) { return (Far) o; }
    public static Object castToArray(Object o) { return (Near[]) o; }
    public static int castAndUse(Object o) { return ((String) o).length(); }
    public static void castUnused(Object o) { Near unused = (Near) o; }

    public static int chain(Object o) {
        return o instanceof Depth9 ? 1 : o instanceof Depth2 ? 2 : o instanceof Depth7 ? 3 : o instanceof Depth1 ? 4
                : o instanceof List<?> list ? list.size() : o instanceof int[] ints ? ints.length + 6 : o == null ? 7 : 8;
    }

    public static int knownFromEarlierChecks(Object o) {
        if (o instanceof Depth1 known) {
            return (known instanceof Near ? 1 : 0) + (known instanceof Depth3 ? 2 : 0) + (o instanceof Depth1 ? 4 : 0);
        }
        return o instanceof Depth2 ? -1 : -2;
    }

    public static boolean nullSurvivesCast(Object o) {
        Depth1 cast = (Depth1) o;
        return cast instanceof Depth1;
    }

    public static boolean mergedTypes(Object o, boolean fresh) {
        Object either = fresh ? new Depth3() : o;
        return either instanceof Depth3;
    }

    public static boolean sameClass(Object a, Object b) { return a.getClass() == b.getClass(); }
    public static boolean exactClass(Object o) { return o.getClass() == Depth2.class; }
    public static boolean isInstance(Class<?> type, Object o) { return type.isInstance(o); }
    public static Object cast(Class<?> type, Object o) { return type.cast(o); }
    public static boolean isAssignable(Class<?> a, Class<?> b) { return a.isAssignableFrom(b); }

    public static Object[] constantClasses(Object o) {
        return new Object[] {Near.class.isInstance(o), int.class.isInstance(o), Near.class.isAssignableFrom(Depth9.class),
            int.class.isAssignableFrom(int.class), int[].class.isArray(), Near.class.isInterface(), Depth1.class.cast(o)};
    }

    public static Object[] aboutClass(Class<?> type) {
        return new Object[] {type.isArray(), type.isInterface(), type.isPrimitive(), type.isHidden(), type.getModifiers(),
            type.getSuperclass(), type.getComponentType()};
    }
}
