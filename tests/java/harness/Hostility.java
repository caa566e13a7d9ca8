package harness;

import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntUnaryOperator;

/**
 * With {@code -Dharness.hostile=CLASS}, a thread keeps redefining the classes nested in that one, letting classes die,
 * and closing arenas. None of that changes a result. The stress mode {@code hostile} has it happen at polls and allocations.
 * Checks that call {@link Vm#disturb} then also run out of heap.
 */
public final class Hostility {
    /** An instance of a class that is unloaded soon after this field is replaced. It gives its argument. */
    public static IntUnaryOperator mortal = new Mortal();
    public static Class<?> mortalType = Mortal.class;
    /** Where the JDK has arenas, one is closed soon after this field is replaced. */
    public static ByteBuffer zeros = ByteBuffer.allocateDirect(64);

    private static final String HOST = System.getProperty("harness.hostile");
    static final boolean IS_ON = HOST != null;
    private static Object[] ballast;
    private static AutoCloseable arena = () -> {};

    /** So much is unmapped when it is freed. */
    private static final long ARENA_BYTES = 33 << 20;
    private static final int TURNS_PER_REDEFINITION = 8;

    public static final class Mortal implements IntUnaryOperator {
        @Override public int applyAsInt(int x) { return x; }
    }

    static void startIfAskedFor() throws Exception {
        if (!IS_ON) {
            return;
        }
        Class<?>[] nest = Class.forName(HOST).getNestMembers();
        Thread thread = new Thread(() -> {
            try {
                disturb(nest);
            } catch (Throwable failure) {
                failure.printStackTrace();
                Runtime.getRuntime().halt(3);
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    static void fillHeap() {
        for (int length = 1 << 17; length > 0; length /= 256) {
            try {
                while (true) {
                    ballast = new Object[] {ballast, new long[length]};
                }
            } catch (OutOfMemoryError full) {
                // Shorter ones may still fit.
            }
        }
    }

    static void emptyHeap() {
        ballast = null;
    }

    private static void disturb(Class<?>[] nest) throws Throwable {
        byte[] mortalFile = Agent.classFileOf(Mortal.class);
        for (int turn = 0; ; turn++) {
            // Unlike Thread.sleep, this allocates nothing.
            LockSupport.parkNanos(40_000_000);
            // Whoever fills the heap, or asks for code, holds this lock.
            synchronized (Hostility.class) {
                mortalType = MethodHandles.lookup().defineHiddenClass(mortalFile, true).lookupClass();
                mortal = (IntUnaryOperator) mortalType.getConstructor().newInstance();
                if (turn % TURNS_PER_REDEFINITION == 0) {
                    Class<?> nested = nest[1 + turn / TURNS_PER_REDEFINITION % (nest.length - 1)];
                    Agent.redefine(nested, Agent.classFileOf(nested));
                    replaceArena();
                }
            }
        }
    }

    private static void replaceArena() throws Exception {
        if (Runtime.version().feature() >= 21) {
            AutoCloseable former = arena;
            arena = openArena();
            former.close();
        }
    }

    private static AutoCloseable openArena() throws Exception {
        Class<?> arenas = Class.forName("java.lang.foreign.Arena"), segments = Class.forName("java.lang.foreign.MemorySegment");
        Object opened = arenas.getMethod("ofShared").invoke(null);
        Object segment = arenas.getMethod("allocate", long.class, long.class).invoke(opened, ARENA_BYTES, 8L);
        zeros = (ByteBuffer) segments.getMethod("asByteBuffer").invoke(segment);
        return (AutoCloseable) opened;
    }
}
