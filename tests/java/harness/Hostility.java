package harness;

import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.util.function.IntUnaryOperator;

/**
 * With {@code -Dharness.hostile=CLASS}, a thread keeps redefining the classes nested in that one, letting classes die,
 * and closing arenas. None of that changes a result. The stress mode {@code hostile} has it happen at polls and allocations.
 */
public final class Hostility {
    /** An instance of a class that is unloaded soon after this field is replaced. It gives its argument. */
    public static IntUnaryOperator mortal = new Mortal();
    public static Class<?> mortalType = Mortal.class;
    /** Where the JDK has arenas, one is closed soon after this field is replaced. */
    public static ByteBuffer zeros = ByteBuffer.allocateDirect(64);

    /** So much is unmapped when it is freed. */
    private static final long ARENA_BYTES = 33 << 20;
    private static final int TURNS_PER_REDEFINITION = 8;

    public static final class Mortal implements IntUnaryOperator {
        @Override public int applyAsInt(int x) { return x; }
    }

    static void startIfAskedFor() throws Exception {
        String host = System.getProperty("harness.hostile");
        if (host == null) {
            return;
        }
        Class<?>[] nest = Class.forName(host).getNestMembers();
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

    private static void disturb(Class<?>[] nest) throws Throwable {
        byte[] mortalFile = Agent.classFileOf(Mortal.class);
        AutoCloseable arena = () -> {};
        for (int turn = 0; ; turn++) {
            Thread.sleep(40);
            mortalType = MethodHandles.lookup().defineHiddenClass(mortalFile, true).lookupClass();
            mortal = (IntUnaryOperator) mortalType.getConstructor().newInstance();
            if (turn % TURNS_PER_REDEFINITION != 0) {
                continue;
            }
            Class<?> nested = nest[1 + turn / TURNS_PER_REDEFINITION % (nest.length - 1)];
            Agent.redefine(nested, Agent.classFileOf(nested));
            if (Runtime.version().feature() >= 21) {
                AutoCloseable former = arena;
                arena = openArena();
                former.close();
            }
        }
    }

    private static AutoCloseable openArena() throws Exception {
        Class<?> arenas = Class.forName("java.lang.foreign.Arena"), segments = Class.forName("java.lang.foreign.MemorySegment");
        Object arena = arenas.getMethod("ofShared").invoke(null);
        Object segment = arenas.getMethod("allocate", long.class, long.class).invoke(arena, ARENA_BYTES, 8L);
        zeros = (ByteBuffer) segments.getMethod("asByteBuffer").invoke(segment);
        return (AutoCloseable) arena;
    }
}
