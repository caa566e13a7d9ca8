package harness;

import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import jdk.test.whitebox.WhiteBox;

/** Steers HotSpot's compilers. In the interpreter's reference run it does nothing. */
public final class Vm {
    static final boolean INTERPRETED = System.getProperty("java.vm.info").contains("interpreted");
    static final int PROFILING_TIER = 3;
    static final int SERVER_TIER = 4;
    static final int WARM_UP_CALLS = Integer.getInteger("harness.warmUpCalls", 1000);
    /** A method that needs more before its code lasts is in a deoptimisation loop. */
    static final int MOST_COMPILATIONS = 60;

    private static final WhiteBox BOX = INTERPRETED ? null : new WhiteBox();

    enum Disturbance { NONE, YOUNG_COLLECTION, FULL_COLLECTION, DEOPTIMISATION, FULL_HEAP }

    public interface Action {
        void run() throws Throwable;
    }

    private static Disturbance disturbance = Disturbance.NONE;
    private static int callsToSkip;
    private static boolean disturbWasCalled;

    static {
        preventInlining(Vm.class, "disturb");
        if (!INTERPRETED && !Boolean.getBoolean("harness.c2") && !isOn("UseJVMCICompiler")) {
            throw new AssertionError("tier 4 is not the server's");
        }
    }

    /** A call during which the harness at times moves all objects, deoptimises all frames, or fills the heap. */
    public static void disturb() {
        disturbWasCalled = true;
        if (disturbance == Disturbance.NONE || callsToSkip-- > 0) {
            return;
        }
        switch (disturbance) {
            case YOUNG_COLLECTION -> BOX.youngGC();
            case FULL_COLLECTION -> BOX.fullGC();
            case FULL_HEAP -> Hostility.fillHeap();
            default -> BOX.deoptimizeFrames(false);
        }
        disturbance = Disturbance.NONE;
    }

    /** Repeats {@code use} until it has run once on the server's code for the method, and left that code valid. */
    public static void optimise(Class<?> holder, String name, Action use) throws Throwable {
        optimise(holder, name, WARM_UP_CALLS, use);
    }

    public static void optimise(Class<?> holder, String name, int warmUpCalls, Action use) throws Throwable {
        Method method = find(holder, name);
        use.run();
        if (INTERPRETED) {
            return;
        }
        preventInlining(method);
        profile(method);
        for (int i = 0; i < warmUpCalls; i++) {
            use.run();
        }
        for (int i = 0; i < MOST_COMPILATIONS; i++) {
            int code = compile(method);
            use.run();
            if (serverCode(method, false) == code) {
                return;
            }
        }
        throw new AssertionError(method + " deoptimises again and again");
    }

    /** As {@link #optimise}, for all methods of these full names at once. */
    public static void optimiseInJdk(Action use, String... names) throws Throwable {
        use.run();
        if (INTERPRETED) {
            return;
        }
        List<Method> methods = new ArrayList<>();
        for (String name : names) {
            int dot = name.lastIndexOf('.');
            Arrays.stream(Class.forName(name.substring(0, dot)).getDeclaredMethods())
                    .filter(method -> method.getName().equals(name.substring(dot + 1)) && !Modifier.isNative(method.getModifiers()))
                    .forEach(methods::add);
        }
        methods.forEach(Vm::preventInlining);
        methods.forEach(Vm::profile);
        for (int i = 0; i < 30; i++) {
            use.run();
        }
        for (int i = 0; i < MOST_COMPILATIONS; i++) {
            List<Integer> codes = methods.stream().map(Vm::compile).toList();
            use.run();
            if (codes.equals(methods.stream().map(method -> serverCode(method, false)).toList())) {
                return;
            }
        }
        throw new AssertionError(methods + " deoptimise again and again");
    }

    public static void collectYoung() {
        if (!INTERPRETED) {
            BOX.youngGC();
        }
    }

    /** Asks for the server's code, at a moment when HotSpot or the server may decline. */
    public static void requestCode(Class<?> holder, String name) {
        if (!INTERPRETED) {
            BOX.enqueueMethodForCompilation0(find(holder, name), SERVER_TIER, -1);
        }
    }

    /** For code that may have been thrown away since {@link #optimise}. */
    public static void requireCode(Class<?> holder, String name) {
        if (!INTERPRETED) {
            compile(find(holder, name));
        }
    }

    /** For work that is too long for the interpreter, and whose result does not depend on its length. */
    public static int whenCompiled(int compiled, int interpreted) {
        return INTERPRETED ? interpreted : compiled;
    }

    /** Has the server compile it, and throws the code away. False if there was none. */
    public static boolean compileOnce(Executable method) {
        // A result may be stale.
        for (int i = 0; i < 3 && BOX.getMethodCompilationLevel0(method, false) != SERVER_TIER; i++) {
            BOX.enqueueMethodForCompilation0(method, SERVER_TIER, -1);
        }
        boolean compiled = BOX.getMethodCompilationLevel0(method, false) == SERVER_TIER;
        BOX.deoptimizeMethod0(method, false);
        return compiled;
    }

    public static boolean hasServerCode(Class<?> holder, String name) {
        return serverCode(find(holder, name), false) != 0;
    }

    /** Under G1, runs the action once marking has begun and before it traces anything. */
    public static void duringMarking(Action action) throws Throwable {
        if (INTERPRETED || !isOn("UseG1GC")) {
            action.run();
            return;
        }
        BOX.concurrentGCAcquireControl0();
        try {
            BOX.concurrentGCRunTo0("AFTER MARKING STARTED");
            action.run();
            BOX.concurrentGCRunToIdle0();
        } finally {
            BOX.concurrentGCReleaseControl0();
        }
    }

    /** The code cache must not be segmented. */
    public static void whileCodeCacheIsFull(Action action) throws Throwable {
        final int wholeCache = 3;
        long[] blobs = new long[10_000];
        int count = 0;
        for (int size = 1 << 24; size >= 128; size /= 2) {
            while ((blobs[count] = BOX.allocateCodeBlob(size, wholeCache)) != 0) {
                count++;
            }
        }
        action.run();
        while (count > 0) {
            BOX.freeCodeBlob(blobs[--count]);
        }
    }

    public static void preventInlining(Class<?> holder, String name) {
        preventInlining(find(holder, name));
    }

    static boolean isOn(String flag) {
        return Boolean.TRUE.equals(BOX.getBooleanVMFlag(flag));
    }

    static void plan(Disturbance next, int afterCalls) {
        disturbance = next;
        callsToSkip = afterCalls;
    }

    static boolean takeDisturbWasCalled() {
        boolean called = disturbWasCalled;
        disturbWasCalled = false;
        return called;
    }

    static void preventInlining(Method method) {
        if (!INTERPRETED) {
            BOX.testSetDontInlineMethod0(method, true);
        }
    }

    static boolean hasCode(Method method) {
        return BOX.getMethodCompilationLevel0(method, false) > 0;
    }

    public static void discardCode(Class<?> holder, String name) {
        discardCode(find(holder, name));
    }

    static void discardCode(Method method) {
        BOX.deoptimizeMethod0(method, false);
    }

    static void forgetProfile(Method method) {
        BOX.clearMethodState0(method);
    }

    static void profile(Method method) {
        discardCode(method);
        BOX.enqueueMethodForCompilation0(method, PROFILING_TIER, -1);
    }

    /** Returns the id of the method's code from the server, which it asks for if there is none. */
    static int compile(Method method) {
        if (serverCode(method, false) == 0) {
            BOX.enqueueMethodForCompilation0(method, SERVER_TIER, -1);
        }
        // A result may be stale, or come before the session is open. Each redefinition meanwhile would make it stale.
        for (int i = 0; i < 10 && serverCode(method, false) == 0; i++) {
            // The shim parks a method for a second or so after the heap has been full.
            LockSupport.parkNanos(Hostility.IS_ON ? i * 100_000_000L : 0);
            synchronized (Hostility.class) {
                BOX.enqueueMethodForCompilation0(method, SERVER_TIER, -1);
            }
        }
        int code = serverCode(method, false);
        if (code == 0) {
            throw new AssertionError(method + " got no code from the server");
        }
        return code;
    }

    /** The id of the method's code if that is the server's, else 0. */
    static int serverCode(Method method, boolean osr) {
        if (BOX.getMethodCompilationLevel0(method, osr) != SERVER_TIER) {
            return 0;
        }
        // WhiteBox goes on reading the code while it allocates, so no redefinition may free that meanwhile.
        synchronized (Hostility.class) {
            Object[] code = BOX.getNMethod0(method, osr);
            return code == null ? 0 : (Integer) code[3];
        }
    }

    private static Method find(Class<?> holder, String name) {
        return Arrays.stream(holder.getDeclaredMethods()).filter(m -> m.getName().equals(name)).findAny().orElseThrow();
    }
}
