import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.ref.WeakReference;
import java.util.function.IntSupplier;
import jdk.internal.misc.ScopedMemoryAccess;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Stable;

/** Each method that {@code hot} calls is about one kind of fact. */
public class Subject {
    interface Shape {
        int SIDES = Integer.parseInt("4");

        int area();
    }

    abstract static class Polygon implements Shape {
        int hidden;

        abstract int corners();
    }

    static class Square extends Polygon {
        long hidden;

        public int area() {
            return 1;
        }

        int corners() {
            return 4;
        }
    }

    static class Tile extends Square {
        public int area() {
            return 2;
        }
    }

    static class NeverLoaded {
        static int field;

        static void method() {}
    }

    static class Sleeping {
        static final Object VALUE = new Object();
    }

    static final Object SAME = new Object();
    static final Object ALIAS = SAME;
    static final Object OTHER = new Object();
    static final byte[] BYTES = {0, -2};
    static final float NEGATIVE = Float.parseFloat("-1.5");
    static final MutableCallSite SITE = new MutableCallSite(MethodType.methodType(void.class));
    static final MethodHandle HANDLE = MethodHandles.identity(int.class);
    @Stable static int stable = 7;
    static boolean never;
    static Class<?> sleeping = Sleeping.class;

    static int hot(Shape shape, int round) throws Throwable {
        constants();
        statics();
        members(new Square());
        handles();
        scoped();
        if (never) {
            unlinked();
        }
        return round % 4 == 0 ? shape.area() : 0;
    }

    static void constants() {
        Object[] all = {-100_000, -1.5f, 1L << 40, 2.5, "text", String.class};
    }

    static void statics() {
        Object[] all = {SAME, ALIAS, OTHER, BYTES, NEGATIVE, SITE, System.out, stable, Square.SIDES};
    }

    static void members(Square square) {
        square.hidden = ((Polygon) square).hidden + ((Polygon) square).corners();
        Unsafe.getUnsafe().loadFence();
        Thread.currentThread();
    }

    static void scoped() {
        ScopedMemoryAccess.getScopedMemoryAccess().getByte(null, BYTES, Unsafe.ARRAY_BYTE_BASE_OFFSET);
    }

    static void handles() throws Throwable {
        int one = (int) HANDLE.invokeExact(1);
        IntSupplier supplier = () -> one;
    }

    static void unlinked() throws Throwable {
        NeverLoaded.field++;
        NeverLoaded.method();
        Runnable lambda = () -> {};
        Object value = Sleeping.VALUE;
    }

    static int round;
    static Shape extra = new Square();

    public static void main(String[] arguments) throws Exception {
        Shape square = new Square();
        Steps.run(
                () -> {
                    try {
                        return hot(round % 8 == 0 ? square : extra, round++);
                    } catch (Throwable throwable) {
                        throw new AssertionError(throwable);
                    }
                },
                () -> {
                    System.gc();
                    Unsafe unsafe = Unsafe.getUnsafe();
                    boolean hashed = unsafe.getLong(SAME, 0) << 22 >>> 33 != 0;
                    return unsafe.objectFieldOffset(Polygon.class, "hidden") + " "
                            + unsafe.objectFieldOffset(Square.class, "hidden") + " " + hashed;
                },
                () -> {
                    byte[] bytes = Subject.class.getResourceAsStream("Subject$Tile.class").readAllBytes();
                    Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
                    extra = (Shape) hidden.getDeclaredConstructor().newInstance();
                    return "loaded";
                },
                () -> {
                    WeakReference<Class<?>> weak = new WeakReference<>(extra.getClass());
                    extra = square;
                    System.gc();
                    return weak.get() == null ? "unloaded" : "kept";
                });
    }
}
