package programs;

import static java.lang.invoke.MethodType.methodType;

import harness.Among;
import harness.Inputs;
import harness.Scenario;
import harness.Vm;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.SwitchPoint;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntBinaryOperator;
import java.util.function.Supplier;

/** invokedynamic, method handles and VarHandles, constant and not. */
public final class Handles {
    record Pair(int number, String text, double weight) {}

    static final class Cell {
        static long shared;
        volatile int number;
        long wide;
        byte small;
        double weight;
        Object item;
    }

    static final MethodHandle DIVIDE, LENGTH, HASH, COMPARE, NEW_PAIR, GET_NUMBER, SET_ITEM, COMBINED, CATCHING, SPREAD;
    static final VarHandle NUMBER, WIDE, SMALL, WEIGHT, ITEM, SHARED;
    static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(Object[].class);
    static final VarHandle BIG_ENDIAN = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle SITE_INVOKER = SITE.dynamicInvoker();
    static final SwitchPoint SWITCH = new SwitchPoint();
    static final MethodHandle SWITCHED =
            SWITCH.guardWithTest(MethodHandles.constant(int.class, 10), MethodHandles.constant(int.class, 20));

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            DIVIDE = lookup.findStatic(Handles.class, "divide", methodType(int.class, int.class, int.class));
            LENGTH = lookup.findVirtual(CharSequence.class, "length", methodType(int.class));
            HASH = lookup.findVirtual(Number.class, "intValue", methodType(int.class));
            COMPARE = lookup.findStatic(Integer.class, "compare", DIVIDE.type());
            NEW_PAIR = lookup.findConstructor(Pair.class, methodType(void.class, int.class, String.class, double.class));
            GET_NUMBER = lookup.findGetter(Cell.class, "number", int.class);
            SET_ITEM = lookup.findSetter(Cell.class, "item", Object.class);
            MethodHandle isEven = lookup.findStatic(Handles.class, "isEven", methodType(boolean.class, int.class));
            COMBINED = MethodHandles.guardWithTest(isEven, MethodHandles.permuteArguments(DIVIDE, DIVIDE.type(), 1, 0),
                    MethodHandles.filterReturnValue(COMPARE, MethodHandles.insertArguments(DIVIDE, 0, 100)));
            CATCHING = MethodHandles.catchException(DIVIDE, ArithmeticException.class,
                    MethodHandles.dropArguments(MethodHandles.constant(int.class, -1), 0, ArithmeticException.class));
            SPREAD = DIVIDE.asSpreader(int[].class, 2);
            NUMBER = lookup.findVarHandle(Cell.class, "number", int.class);
            WIDE = lookup.findVarHandle(Cell.class, "wide", long.class);
            SMALL = lookup.findVarHandle(Cell.class, "small", byte.class);
            WEIGHT = lookup.findVarHandle(Cell.class, "weight", double.class);
            ITEM = lookup.findVarHandle(Cell.class, "item", Object.class);
            SHARED = lookup.findStaticVarHandle(Cell.class, "shared", long.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    static int divide(int a, int b) { Vm.disturb(); return a / b; }
    static boolean isEven(int a) { return a % 2 == 0; }

    @Inputs static MethodHandle[] handles() {
        return new MethodHandle[] {DIVIDE, COMPARE, COMBINED, CATCHING, LENGTH};
    }

    @Inputs static Cell[] cells() {
        return new Cell[] {new Cell(), null};
    }

    public static int lambdas(int a, long captured) {
        IntBinaryOperator plain = (x, y) -> x * y, capturing = (x, y) -> (int) (captured >> x) + divide(y, a);
        return plain.applyAsInt(a, 3) + capturing.applyAsInt(a, 7);
    }

    public static Object methodReferences(String text) {
        Function<String, Integer> length = String::length;
        Supplier<String> bound = text::toUpperCase;
        Function<Integer, int[]> array = int[]::new;
        return length.andThen(array).apply(bound.get());
    }

    public static String concatenation(int a, String b, char c, long d, double e, boolean f) {
        return "<" + a + b + c + ", " + d + e + f + '>';
    }

    public static String recordMethods(@Among({1, 2}) int a, String text, double weight) {
        Pair pair = new Pair(a, text, weight);
        return pair + " " + pair.hashCode() + pair.equals(new Pair(1, "plain", weight));
    }

    public static List<String> streams(@Among({20, 0, 3}) int count) {
        return java.util.stream.IntStream.range(0, count).filter(Handles::isEven).mapToObj(i -> "n" + i * i)
                .sorted(java.util.Comparator.comparing(String::hashCode)).limit(5).toList();
    }

    public static int constantStatic(int a, int b) throws Throwable { return (int) DIVIDE.invokeExact(a, b); }
    public static int constantInterface(String text) throws Throwable { return (int) LENGTH.invokeExact((CharSequence) text); }
    public static int constantVirtual(Object number) throws Throwable { return (int) HASH.invoke(number); }
    public static Object constantConstructor(int a) throws Throwable { return (Pair) NEW_PAIR.invokeExact(a, "x", 0.5); }
    public static int combinators(int a, int b) throws Throwable { return (int) COMBINED.invokeExact(a, b); }
    public static int catching(int a, int b) throws Throwable { return (int) CATCHING.invokeExact(a, b); }
    public static int spreading(int[] arguments) throws Throwable { return (int) SPREAD.invokeExact(arguments); }
    public static Object converting(Object a, short b) throws Throwable { return DIVIDE.invoke(a, b); }
    public static long wrongType(boolean right) throws Throwable { return right ? 1 : (long) DIVIDE.invokeExact(1, 2); }
    public static int variable(MethodHandle handle, @Among({6, 0, 1}) int a) throws Throwable { return (int) handle.invokeExact(12, a); }

    public static int nullHandle(boolean present) throws Throwable {
        try {
            return (int) (present ? DIVIDE : null).invokeExact(12, 4);
        } catch (NullPointerException e) {
            return -1;
        }
    }

    public static Object[] fieldHandles(Cell cell, Object item) throws Throwable {
        SET_ITEM.invokeExact(cell, item);
        cell.number = 5;
        return new Object[] {cell.item, (int) GET_NUMBER.invokeExact(cell)};
    }

    public static Object[] accessModes(Cell cell, int a) {
        NUMBER.set(cell, a);
        int plain = (int) NUMBER.get(cell);
        NUMBER.setRelease(cell, a + 1);
        int acquired = (int) NUMBER.getAcquire(cell);
        NUMBER.setOpaque(cell, a + 2);
        VarHandle.fullFence();
        return new Object[] {plain, acquired, (int) NUMBER.getOpaque(cell), NUMBER.compareAndSet(cell, 5, 6),
            (int) NUMBER.compareAndExchange(cell, 2, 9), (int) NUMBER.getAndAdd(cell, a),
            (int) NUMBER.getAndBitwiseXor(cell, 0xff), (int) NUMBER.getAndSet(cell, 1), cell.number};
    }

    public static Object[] otherTypes(Cell cell, long a) {
        SHARED.setVolatile(a);
        return new Object[] {(long) WIDE.getAndAdd(cell, a), WIDE.compareAndSet(cell, 3L, -1L), cell.wide,
            (byte) SMALL.getAndAdd(cell, (byte) a), (byte) SMALL.compareAndExchange(cell, (byte) -1, (byte) 2), cell.small,
            (double) WEIGHT.getAndAdd(cell, (double) a), cell.weight, (long) SHARED.getAndAdd(2L), Cell.shared};
    }

    public static Object[] references(Cell cell, Object item) {
        boolean first = ITEM.compareAndSet(cell, (Object) null, item);
        Vm.disturb();
        return new Object[] {first, ITEM.compareAndExchange(cell, item, (Object) "next"), ITEM.getAndSet(cell, item),
            ITEM.compareAndSet(cell, (Object) "other", (Object) null), ITEM.getVolatile(cell)};
    }

    public static Object elements(Object[] array, @Among({1, -1, 5}) int i, Object item) {
        return ELEMENT.getAndSet(array, i, item);
    }

    public static long byteView(byte[] bytes, @Among({1, 0, 9, 10, -1}) int at) {
        BIG_ENDIAN.set(bytes, at, (long) BIG_ENDIAN.get(bytes, 0) + 1);
        return (long) BIG_ENDIAN.get(bytes, at);
    }

    public static Object reflection(int a, @Among({2, 0}) int b) throws ReflectiveOperationException {
        try {
            return Handles.class.getDeclaredMethod("divide", int.class, int.class).invoke(null, a, b);
        } catch (java.lang.reflect.InvocationTargetException e) {
            return e.getCause().toString();
        }
    }

    static int callSiteAround(Runnable change) throws Throwable {
        int before = (int) SITE_INVOKER.invokeExact() + (int) SWITCHED.invokeExact();
        change.run();
        return before * 100 + (int) SITE_INVOKER.invokeExact() + (int) SWITCHED.invokeExact();
    }

    @Scenario public static String targetChangesUnderRunningCode() throws Throwable {
        int[] results = new int[4];
        Runnable[] changes = {() -> {}, () -> SITE.setTarget(MethodHandles.constant(int.class, 2)),
            () -> SwitchPoint.invalidateAll(new SwitchPoint[] {SWITCH}), () -> {}};
        for (int i = 0; i < changes.length; i++) {
            Later later = new Later();
            Vm.optimise(Handles.class, "callSiteAround", () -> callSiteAround(later));
            later.action = changes[i];
            results[i] = callSiteAround(later);
        }
        return Arrays.toString(results);
    }
}
