// jdk 25 -Xbatch --enable-native-access=ALL-UNNAMED -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,StopThrowing::attempt
// compiles StopThrowing.retry
// A loop with a call gets no poll, even on the path on which the call throws and so skips its own. JVMTI's StopThread never arrives.
import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

public class StopThrowing {
    static final RuntimeException BUSY = new IllegalStateException();
    static volatile boolean stuck;
    static volatile long worker;
    static int attempts;

    static void attempt() {
        if (stuck | ++attempts % 4 != 0) throw BUSY;
    }

    static void retry() {
        while (true) {
            try {
                attempt();
                return;
            } catch (IllegalStateException e) {
            }
        }
    }

    public static void main(String[] args) throws Throwable {
        var libjvm = SymbolLookup.libraryLookup(System.getProperty("java.home") + "/lib/server/libjvm.so", Arena.global());
        long unused = (long) CALL.invokeExact(libjvm.findOrThrow("JNI_GetCreatedJavaVMs"), OUT.address(), 1L, 0L);
        long vm = OUT.get(JAVA_LONG, 0), jvmti = environment(vm, 0x30010000), jni = environment(vm, 0x10008);
        var canSignalThread = Arena.global().allocateFrom(JAVA_LONG, 1 << 10, 0);
        if ((int) call(jvmti, 141, canSignalThread.address(), 0) != 0) throw new IllegalStateException("AddCapabilities");
        // FindClass, AllocObject, NewGlobalRef
        long error = call(jni, 21, call(jni, 27, call(jni, 6, Arena.global().allocateFrom("java/lang/Error").address(), 0), 0), 0);

        for (int i = 0; i < 30_000; i++) retry();
        stuck = true;
        Thread thread = new Thread(() -> {
            long own = environment(vm, 0x10008);
            call(jvmti, 17, OUT.address(), 0); // GetCurrentThread
            worker = call(own, 21, OUT.get(JAVA_LONG, 0), 0);
            retry();
        });
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((t, e) -> {});
        thread.start();
        while (worker == 0) Thread.sleep(10);
        Thread.sleep(200);
        if ((int) call(jvmti, 6, worker, error) != 0) throw new IllegalStateException("StopThread");
        thread.join(5000);
        if (thread.isAlive()) throw new AssertionError("the thread runs on after StopThread");
        System.out.println("ok");
    }

    // What a native agent would do, through the function tables of JNI and JVMTI.
    static final MethodHandle CALL = Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));
    static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE), OUT = Arena.global().allocate(JAVA_LONG);

    static long environment(long vm, int version) {
        call(vm, 6, OUT.address(), version);
        return OUT.get(JAVA_LONG, 0);
    }

    static long call(long environment, int index, long a, long b) {
        try {
            long function = MEMORY.get(JAVA_LONG, MEMORY.get(JAVA_LONG, environment) + 8 * index);
            return (long) CALL.invokeExact(MemorySegment.ofAddress(function), environment, a, b);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }
}
