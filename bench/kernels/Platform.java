import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.EnumMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.ReentrantLock;

/** Handles, reflection, threads' tools, exceptions, and what else the VM has a hand in. */
public final class Platform {
    private static final int COUNT = 5000;
    private static final byte[] DATA = new byte[8 * COUNT];
    private static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(DATA.length);
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final MethodHandle SUM;
    private static final Method TWICE;
    private static final Field VALUE;
    private static final ThreadLocal<int[]> LOCAL = ThreadLocal.withInitial(() -> new int[1]);
    private static final Object[] MIXED = {"a", 1, 2L, new int[0], TimeUnit.DAYS, new Cell(), 2.0, new Object()};
    private static final String[] COMMANDS = {"get", "put", "delete", "head", "other"};
    private static final ReentrantLock LOCK = new ReentrantLock();
    private static final WeakReference<Object> WEAK = new WeakReference<>(MIXED);
    private static MethodHandle variable;
    private static Object kept;

    static {
        try {
            variable = SUM = MethodHandles.lookup().findStatic(Integer.class, "sum", MethodType.methodType(int.class, int.class, int.class));
            TWICE = Cell.class.getMethod("twice", int.class);
            VALUE = Cell.class.getField("value");
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    public static class Cell implements Cloneable {
        public int value = 1;

        public int twice(int x) { return 2 * x; }
        Object copy() throws CloneNotSupportedException { return clone(); }
    }

    static final class Wider extends Cell { long more; }

    record Key(int number, String name) {}

    public static long varHandle() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) sum += (long) LONGS.get(DATA, 8 * i);
        return sum;
    }

    public static long atomics() {
        AtomicLongArray array = new AtomicLongArray(64);
        for (int i = 0; i < COUNT; i++) array.lazySet(i & 63, array.get(i * 7 & 63) + i);
        return array.get(3);
    }

    public static long concurrentCollections() {
        var queue = new ConcurrentLinkedQueue<Integer>();
        var map = new ConcurrentHashMap<Integer, Integer>();
        for (int i = 0; i < COUNT; i++) queue.add(i & 127);
        for (Integer next; (next = queue.poll()) != null; ) map.merge(next, 1, Integer::sum);
        return map.size();
    }

    public static long methodHandles() throws Throwable {
        int sum = 0;
        for (int i = 0; i < COUNT; i++) sum = (int) variable.invokeExact((int) SUM.invokeExact(sum, i), 1);
        return sum;
    }

    public static long reflection() throws Exception {
        Cell cell = new Cell();
        long sum = 0;
        for (int i = 0; i < COUNT; i++) sum += (Integer) TWICE.invoke(cell, i & 31) + VALUE.getInt(cell);
        return sum;
    }

    public static long classQueries() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            Class<?> type = MIXED[i & 7].getClass();
            sum += type.getModifiers() + (type.getSuperclass() == Number.class ? 1 : 0) + (type.isHidden() || type.isEnum() ? 1 : 0);
            sum += type.cast(MIXED[i & 7]) == MIXED ? 1 : 0;
        }
        return sum;
    }

    public static long clones() throws Exception {
        Cell[] cells = {new Cell(), new Wider()};
        for (int i = 0; i < COUNT; i++) kept = cells[i & 1].copy();
        return 0;
    }

    public static long records() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) sum += new Key(i, COMMANDS[i & 3]).hashCode() + (new Key(i, "a").equals(new Key(7, "a")) ? 1 : 0);
        return sum;
    }

    public static long threadLocal() {
        LOCAL.get()[0] = 0;
        for (int i = 0; i < COUNT; i++) LOCAL.get()[0] += WEAK.get() != null && !Thread.interrupted() ? 1 : 0;
        return LOCAL.get()[0];
    }

    public static long reentrantLock() {
        for (int i = 0; i < COUNT; i++) {
            LOCK.lock();
            try {
                kept = null;
            } finally {
                LOCK.unlock();
            }
        }
        return 0;
    }

    public static long monitors() {
        StringBuffer buffer = new StringBuffer();
        kept = buffer;
        for (int i = 0; i < COUNT; i++) buffer.append('a').append('b').append('c');
        return buffer.length();
    }

    public static long notifying() {
        for (int i = 0; i < COUNT; i++) {
            synchronized (MIXED) {
                MIXED.notifyAll();
            }
            Thread.onSpinWait();
        }
        return 0;
    }

    private static final RuntimeException STOP = new RuntimeException();

    private static int descend(int depth) {
        if (depth == 0) throw STOP;
        return descend(depth - 1) + 1;
    }

    public static long exceptions() {
        long sum = 0;
        for (int i = 0; i < COUNT / 10; i++) {
            try {
                sum += descend(i & 7);
            } catch (RuntimeException e) {
                sum++;
            }
        }
        return sum;
    }

    public static long switches() {
        Map<TimeUnit, Integer> counts = new EnumMap<>(TimeUnit.class);
        for (int i = 0; i < COUNT; i++) {
            TimeUnit unit = switch (COMMANDS[i % 5]) {
                case "get", "head" -> TimeUnit.DAYS;
                case "put" -> TimeUnit.HOURS;
                default -> TimeUnit.values()[i & 3];
            };
            counts.put(unit, switch (unit) { case DAYS -> 1; case HOURS -> 2; default -> 3; });
        }
        return counts.size();
    }

    public static long identities() {
        Map<Object, Object> map = new IdentityHashMap<>();
        for (int i = 0; i < COUNT; i++) map.put(MIXED[i & 7], MIXED);
        return map.size();
    }

    public static long directBuffer() {
        byte[] part = new byte[40];
        long sum = 0;
        for (int i = 0; i < COUNT; i++) sum += DIRECT.putInt(8 * i, i).getLong(8 * i);
        for (DIRECT.clear(); DIRECT.hasRemaining(); ) sum += DIRECT.get(part).position();
        return sum;
    }

    public static long smallArrays() {
        for (int i = 0; i < COUNT; i++) kept = java.util.Arrays.copyOfRange(DATA, i, i + (i & 31));
        return 0;
    }

    public static long largeArrays() {
        for (int i = 0; i < 200; i++) kept = i % 2 == 0 ? new long[50 + i] : java.util.Arrays.copyOf(DATA, 400 + 8 * i);
        return 0;
    }

    public static long matrices() {
        for (int i = 0; i < COUNT / 10; i++) kept = new int[3][4];
        return 0;
    }
}
