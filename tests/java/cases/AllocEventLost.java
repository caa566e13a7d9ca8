// jdk 25 -Xbatch --enable-native-access=ALL-UNNAMED
// compiles AllocEventLost.make
// A JVMTI agent gets no VMObjectAlloc event for Unsafe.allocateInstance, and so none for a constructor's method handle.
import java.lang.invoke.*;

public class AllocEventLost {
    static final int SIZE = 96;
    static final MethodHandle NEW;
    static int events;
    static Object kept;

    static class Item { long a, b, c, d, e, f, g, h, i, j; }

    static {
        try {
            NEW = MethodHandles.lookup().findConstructor(Item.class, MethodType.methodType(void.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void make() throws Throwable { kept = (Item) NEW.invokeExact(); }

    static void allocated(long jvmti, long jni, long thread, long object, long type, long size) {
        if (size == SIZE) events++;
    }

    public static void main(String[] args) throws Throwable {
        Jvmti.watchAllocations(AllocEventLost.class, "allocated");
        for (int round = 0; round < 40; round++) {
            events = 0;
            for (int i = 0; i < 1000; i++) make();
            if (events < 1000) throw new AssertionError(events + " events for 1000 objects in round " + round);
        }
        System.out.println("ok");
    }
}
