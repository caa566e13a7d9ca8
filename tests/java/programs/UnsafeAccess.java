package programs;

import harness.Among;
import harness.Scenario;
import harness.Vm;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import jdk.internal.misc.Unsafe;

/** Unsafe on fields, arrays and raw memory, and what the JDK builds on it. */
public final class UnsafeAccess {
    static final class Cell {
        boolean flag; short small; int number = 1; long wide = 2; float weight; Object item;
    }

    static final Unsafe U = Unsafe.getUnsafe();
    static final long FLAG = U.objectFieldOffset(Cell.class, "flag"), SMALL = U.objectFieldOffset(Cell.class, "small"),
            NUMBER = U.objectFieldOffset(Cell.class, "number"), WIDE = U.objectFieldOffset(Cell.class, "wide"),
            WEIGHT = U.objectFieldOffset(Cell.class, "weight"), ITEM = U.objectFieldOffset(Cell.class, "item"),
            REFERENT = U.objectFieldOffset(java.lang.ref.Reference.class, "referent");
    static final long BYTES = Unsafe.ARRAY_BYTE_BASE_OFFSET, MEMORY = U.allocateMemory(64);
    static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(24);
    static long variableOffset = NUMBER;

    public static Object[] fields(long a) {
        Cell cell = new Cell();
        U.putBoolean(cell, FLAG, a > 0);
        U.putShortVolatile(cell, SMALL, (short) a);
        U.putIntRelease(cell, NUMBER, (int) a);
        U.putLongOpaque(cell, WIDE, a);
        U.putFloat(cell, WEIGHT, a);
        U.putReference(cell, ITEM, a);
        Vm.disturb();
        return new Object[] {cell.flag, cell.small, cell.number, cell.wide, cell.weight, cell.item, U.getBoolean(cell, FLAG),
            U.getChar(cell, SMALL), U.getIntAcquire(cell, NUMBER), U.getLongVolatile(cell, WIDE), U.getInt(cell, WEIGHT),
            U.getReferenceVolatile(cell, ITEM)};
    }

    public static int aliasesAField(int a) {
        Cell cell = new Cell();
        int before = cell.number;
        U.putInt(cell, variableOffset, a);
        int between = cell.number;
        cell.number++;
        return before + 3 * between + 5 * U.getInt(cell, variableOffset);
    }

    public static long partsOfAField(long a) {
        Cell cell = new Cell();
        cell.wide = a;
        U.putByte(cell, WIDE + 1, (byte) 0x55);
        return cell.wide + U.getInt(cell, WIDE + 4);
    }

    public static Object[] aliasesAnArray(long a, @Among({1, 0, 8}) int at) {
        byte[] bytes = new byte[16];
        byte before = bytes[at];
        U.putLongUnaligned(bytes, BYTES + at, a);
        bytes[at + 1] = 9;
        return new Object[] {before, bytes[at], U.getIntUnaligned(bytes, BYTES + at, true), U.getShortUnaligned(bytes, BYTES + at + 1), bytes};
    }

    public static long rawMemory(long a, @Among({0, 3, 40}) int at) {
        U.putLong(MEMORY + at, a);
        U.putByte(MEMORY + at + 2, (byte) -1);
        U.putDouble(MEMORY + at + 8, a);
        return U.getLong(MEMORY + at) + U.getShort(MEMORY + at + 1) + U.getLong(null, MEMORY + at + 8);
    }

    public static int heapOrRawMemory(boolean onHeap, int a) {
        Object base = onHeap ? new byte[8] : null;
        long offset = onHeap ? BYTES : MEMORY;
        U.putInt(base, offset, a);
        Vm.disturb();
        return U.getInt(base, offset) + U.getByte(base, offset + 3);
    }

    public static byte[] bulk(byte value, @Among({5, 0, 16}) int count) {
        byte[] bytes = new byte[20];
        U.setMemory(MEMORY, 32, value);
        U.copyMemory(null, MEMORY, bytes, BYTES + 1, count);
        bytes[0] = bytes[1];
        return bytes;
    }

    public static Object[] atomics(int a) {
        Cell cell = new Cell();
        return new Object[] {U.compareAndSetInt(cell, NUMBER, a, 7), cell.number, U.compareAndExchangeLong(cell, WIDE, a, -1L << 40),
            cell.wide, U.getAndAddInt(cell, NUMBER, a), U.getAndSetLong(cell, WIDE, a), U.getAndAddShort(cell, SMALL, (short) a),
            U.compareAndExchangeShort(cell, SMALL, (short) -1, (short) 4), U.compareAndSetBoolean(cell, FLAG, a > 0, true),
            cell.number, cell.wide, cell.small, cell.flag};
    }

    public static Object[] atomicReferences(Object item) {
        Cell cell = new Cell();
        Object[] array = new Object[2];
        long second = Unsafe.ARRAY_OBJECT_BASE_OFFSET + Unsafe.ARRAY_OBJECT_INDEX_SCALE;
        boolean set = U.compareAndSetReference(array, second, null, item);
        Object old = U.getAndSetReference(cell, ITEM, array);
        Vm.disturb();
        return new Object[] {set, old, U.compareAndExchangeReference(array, second, "text", "new"), cell.item};
    }

    public static Object referent(Object item) { return U.getReference(new WeakReference<>(item), REFERENT); }
    public static int withoutConstructor() throws InstantiationException { return ((Cell) U.allocateInstance(Cell.class)).number; }
    public static Object allocateAnything(Object o) throws InstantiationException { return U.allocateInstance(o.getClass()).getClass(); }

    public static long buffers(boolean direct, @Among({1, 16, 17, -1}) int at, long a) {
        ByteBuffer buffer = direct ? DIRECT : ByteBuffer.allocate(24);
        return buffer.putLong(at, a).getInt(at + 2) + buffer.getChar(at) + buffer.get(at + 7);
    }

    static final class Shared {
        final AtomicLong atomic = new AtomicLong();
        final ReentrantLock lock = new ReentrantLock();
        final ConcurrentHashMap<Integer, Integer> map = new ConcurrentHashMap<>();
        long guarded;

        void work(int times) {
            for (int i = 0; i < times; i++) {
                atomic.incrementAndGet();
                atomic.updateAndGet(value -> value + 2);
                map.merge(i % 100, 1, Integer::sum);
                lock.lock();
                guarded++;
                lock.unlock();
            }
        }
    }

    @Scenario public static String contended() throws Throwable {
        Vm.optimise(Shared.class, "work", () -> new Shared().work(10));
        Shared shared = new Shared();
        Threads.runTogether(4, id -> shared.work(20_000));
        return shared.atomic + " " + shared.guarded + " " + shared.map;
    }

    public static long knownFields(Object item, long a) {
        Cell cell = new Cell();
        cell.wide = a;
        long before = U.getLong(cell, WIDE) + U.getInt(cell, WIDE);
        U.putLong(cell, WIDE, a + 1);
        U.putShort(cell, SMALL, (short) a);
        U.putReference(cell, ITEM, item);
        Vm.disturb();
        return before * 31 + cell.wide + cell.small + (cell.item == U.getReference(cell, ITEM) ? 1 : 0);
    }

    public static byte[] copiesMemory(@Among({12, 0, 1, 17}) int count, @Among({0, 3}) int shift) {
        byte[] a = "a text of twenty-six bytes".getBytes();
        U.setMemory(MEMORY, 64, (byte) 1);
        U.copyMemory(a, BYTES + 1, null, MEMORY, count);
        U.putByte(MEMORY + 2, (byte) 9);
        U.copyMemory(MEMORY, MEMORY + shift, count);
        a[0] = U.getByte(MEMORY + 2);
        byte first = a[5];
        U.copyMemory(null, MEMORY, a, BYTES + 2, 20);
        a[1] = (byte) (first + a[5]);
        return a;
    }
}
