package scenarios;

import harness.Agent;
import harness.Assembler;
import harness.Vm;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntSupplier;

/** {@code Coherence SCENARIO SERVER_PID}: changes the JVM under what the server has cached, and checks each result. */
public final class Coherence {
    private static final String OBJECT = "java/lang/Object";
    private static final List<WeakReference<Loader>> DROPPED = new ArrayList<>();
    private static String server;

    public static void main(String[] args) throws Exception {
        server = args[1];
        Coherence.class.getDeclaredMethod(args[0]).invoke(null);
        for (int i = 0; DROPPED.stream().anyMatch(loader -> !loader.refersTo(null)); i++) {
            expect(true, i < 100, "dropped loaders are collected");
            System.gc();
            Thread.sleep(50);
        }
        System.out.println("coherent");
    }

    static void expect(Object expected, Object actual, String what) {
        if (!expected.equals(actual)) throw new AssertionError(what + ": " + actual + ", not " + expected);
    }

    static Loader temporary(ClassLoader parent) {
        Loader loader = new Loader(parent);
        DROPPED.add(new WeakReference<>(loader));
        return loader;
    }

    /** The test's server is frozen meanwhile, so the change falls between the request and its result. */
    static void duringCompilation(Class<?> holder, String method, Vm.Action change) throws Throwable {
        Thread requester = new Thread(() -> Vm.requestCode(holder, method));
        signalServer("STOP");
        requester.start();
        Thread.sleep(300);
        change.run();
        signalServer("CONT");
        requester.join();
    }

    static void signalServer(String signal) throws Exception {
        expect(0, new ProcessBuilder("sh", "-c", "kill -" + signal + " " + server).start().waitFor(), "kill");
    }

    /** Calls a Base that is in a static field, so that only the hierarchy tells what that may be. */
    static final String CALLER = Loader.supplier("Caller", OBJECT) + """
            field public static target:LBase;
            method public getAsInt:()I | getstatic Caller.target:LBase; | invokevirtual Base.getAsInt:()I | ireturn
            """;

    static void aim(Class<?> caller, Class<?> target) throws ReflectiveOperationException {
        caller.getField("target").set(null, target == null ? null : Loader.instanceOf(target));
    }

    static void subclassLoadedBeforeInstallation() throws Throwable {
        for (int round = 0; round < 3; round++) {
            Loader loader = temporary(Coherence.class.getClassLoader());
            Class<?> base = loader.define(Loader.constantSupplier("Base", OBJECT, 1)), caller = loader.define(CALLER);
            IntSupplier call = Loader.instanceOf(caller);
            aim(caller, base);
            Vm.optimise(caller, "getAsInt", () -> expect(1, call.getAsInt(), "before"));
            Vm.discardCode(caller, "getAsInt");
            duringCompilation(caller, "getAsInt", () -> aim(caller, loader.define(Loader.constantSupplier("Sub", "Base", 2))));
            expect(2, call.getAsInt(), "at once");
            Vm.optimise(caller, "getAsInt", () -> expect(2, call.getAsInt(), "after"));
        }
    }

    static void subclassUnloadedBeforeInstallation() throws Throwable {
        Loader lasting = new Loader();
        lasting.define(Loader.supplier("Base", OBJECT).replace("class Base", "class abstract Base"));
        Class<?> caller = lasting.define(CALLER);
        IntSupplier call = Loader.instanceOf(caller);
        for (int round = 0; round < 4; round++) {
            int value = round;
            aim(caller, temporary(lasting).define(Loader.constantSupplier("Sub", "Base", value)));
            expect(value, call.getAsInt(), "at once");
            Vm.optimise(caller, "getAsInt", () -> expect(value, call.getAsInt(), "compiled"));
            Vm.discardCode(caller, "getAsInt");
            aim(caller, null);
            duringCompilation(caller, "getAsInt", System::gc);
            System.gc();
        }
    }

    static int call(IntSupplier supplier) {
        return supplier.getAsInt();
    }

    /** Adds {@code step} to a static field and to an instance field, which {@code padding} others come before. */
    static String counter(String name, int padding, int step) {
        StringBuilder text = new StringBuilder(Loader.supplier(name, OBJECT));
        for (int i = 0; i < padding; i++) {
            text.append("field static s%d:J\nfield i%d:J\n".formatted(i, i));
        }
        return text + """
                field static total:I
                field own:I
                method public getAsInt:()I
                  getstatic NAME.total:I | sipush STEP | iadd | putstatic NAME.total:I
                  aload_0 | dup | getfield NAME.own:I | sipush STEP | iadd | putfield NAME.own:I
                  getstatic NAME.total:I | aload_0 | getfield NAME.own:I | iadd | ireturn
                """.replace("NAME", name).replace("STEP", "" + step);
    }

    static void sameNameWithAnotherLayout() throws Throwable {
        for (int round = 1; round <= 40; round++) {
            int step = round;
            int[] total = {0};
            Class<?> type = temporary(Coherence.class.getClassLoader()).define(counter("Shifting", round % 5, step));
            IntSupplier counter = Loader.instanceOf(type);
            Vm.Action use = () -> expect(total[0] += 2 * step, call(counter), "round " + step);
            Vm.optimise(type, "getAsInt", 300, use);
            Vm.optimise(Coherence.class, "call", 300, use);
            System.gc();
        }
    }

    static final class Namesakes {
        static final IntSupplier A = loaded(1), B = loaded(10), C = hidden(100), D = hidden(1000);

        static long sum() {
            return 3L * A.getAsInt() + 5L * B.getAsInt() + 7L * C.getAsInt() + 11L * D.getAsInt() + A.getAsInt();
        }

        static IntSupplier loaded(int step) {
            return make(() -> new Loader().define(counter("scenarios/Twin", 0, step)));
        }

        static IntSupplier hidden(int step) {
            byte[] bytes = Assembler.assemble(counter("scenarios/Twin", 0, step));
            return make(() -> MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass());
        }

        static IntSupplier make(java.util.concurrent.Callable<Class<?>> type) {
            try {
                return Loader.instanceOf(type.call());
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }
    }

    static void namesakesInlinedIntoOneMethod() throws Throwable {
        long[] calls = {0};
        Vm.optimise(Namesakes.class, "sum", () -> {
            long n = ++calls[0];
            expect(3 * (4 * n - 2) + 5 * 20 * n + 7 * 200 * n + 11 * 2000 * n + 4 * n, Namesakes.sum(), "call " + n);
        });
    }

    static void inlinedMethodKeepsBeingRedefined() throws Throwable {
        Loader loader = new Loader();
        Class<?> base = loader.define(Loader.constantSupplier("Base", OBJECT, 0)), caller = loader.define(CALLER);
        IntSupplier call = Loader.instanceOf(caller);
        aim(caller, base);
        for (int i = 1; i <= 20; i++) {
            int value = i;
            Agent.redefine(base, Assembler.assemble(Loader.constantSupplier("Base", OBJECT, value)));
            Vm.optimise(caller, "getAsInt", () -> expect(value, call.getAsInt(), "between redefinitions"));
        }

        AtomicBoolean redefining = new AtomicBoolean(true);
        int[] requests = {0};
        Thread requester = new Thread(() -> {
            // More than the 400 rejections after which HotSpot gives a method up.
            for (; requests[0] < 600; requests[0]++) {
                Vm.discardCode(caller, "getAsInt");
                Vm.requestCode(caller, "getAsInt");
            }
            redefining.set(false);
        });
        requester.start();
        int value = 0;
        while (redefining.get()) {
            value = (value + 1) % 30_000;
            Agent.redefine(base, Assembler.assemble(Loader.constantSupplier("Base", OBJECT, value)));
            expect(value, call.getAsInt(), "while redefining");
        }

        for (long start = System.nanoTime(); !Vm.hasServerCode(caller, "getAsInt"); Thread.sleep(1)) {
            expect(true, System.nanoTime() - start < 120e9, "it is back at tier 4");
            for (int i = 0; i < 5000; i++) call.getAsInt();
        }
        expect(value, call.getAsInt(), "afterwards");
    }
}
