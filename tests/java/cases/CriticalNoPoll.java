// jdk 25 -Xbatch --enable-native-access=ALL-UNNAMED
// compiles CriticalNoPoll.spin
// A loop with a call gets no poll. But a critical downcall has none either, so a collection waits for ever.
import java.lang.foreign.*;
import java.lang.invoke.*;
public class CriticalNoPoll {
    static final MethodHandle ABS = Linker.nativeLinker().downcallHandle(Linker.nativeLinker().defaultLookup().findOrThrow("abs"),
            FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_INT), Linker.Option.critical(false));
    static volatile boolean done;
    static volatile int turns;
    static int sum;

    static void spin(int limit) {
        try {
            for (int i = 0; !done && i != limit; i = i + 1 & 0xffff) {
                sum += (int) ABS.invokeExact(i);
                turns++;
            }
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20_000; i++) {
            done = i % 100 == 0;
            spin(10);
        }
        done = false;
        turns = 0;
        Thread thread = new Thread(() -> spin(-1));
        thread.start();
        while (turns < 1_000_000) Thread.onSpinWait();
        System.gc();
        done = true;
        thread.join();
        System.out.println("ok");
    }
}
