package harness;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jdk.internal.access.SharedSecrets;
import jdk.internal.misc.Unsafe;

/**
 * Runs rows of intrinsics. Under {@code -Xint} it writes their outcomes to a file; otherwise it demands those of the
 * server's code, and prints a line for each intrinsic of each row: {@code row NEED FOLDER CLASS NAME}.
 *
 * <p>The folder has the recordings of that code, and the need is {@code expanded}, {@code optional} or {@code absent}.
 */
public final class Table {
    /** For each trial. Each costs a compilation. */
    private static final int FRESH_CALLERS = 60;
    private static final Lookup TRUSTED = trustedLookup();

    private final List<Row> rows = new ArrayList<>();
    private final Class<?> callers;
    private final List<String> outcomes = new ArrayList<>();
    private Iterator<String> interpreters;
    private List<String> processor;
    private Path recordings;
    private int trials, failures;

    public Table(Class<?> callers) {
        this.callers = callers;
    }

    public Row row(String holder, String names) {
        rows.add(new Row(holder, names));
        return rows.get(rows.size() - 1);
    }

    /** The folder must be the server's {@code record.dir}, and the server must compile only what is asked for here. */
    public void run(Path file, Path folder) throws Exception {
        recordings = folder;
        if (!Vm.INTERPRETED) {
            interpreters = Files.readAllLines(file).iterator();
            processor = List.of(Files.readString(Path.of("/proc/cpuinfo")).split("\\s+"));
        }
        // Or C1 might copy them into their callers before their row comes.
        rows.stream().filter(row -> row.work != null && isInThisJdk(row)).flatMap(row -> jdkCallers(row).stream())
                .forEach(Vm::preventInlining);
        for (Row row : rows) {
            run(row);
        }
        if (Vm.INTERPRETED) {
            Files.write(file, outcomes);
        }
        System.exit(failures == 0 ? 0 : 1);
    }

    private void run(Row row) throws Exception {
        if (!isInThisJdk(row)) {
            row.names.forEach(name -> System.out.println("row absent - " + row.holder + " " + name));
        } else if (row.work != null) {
            new Trial(row, row.names, null).run();
        } else if (row.writtenCaller != null) {
            try (InputStream file = callers.getResourceAsStream("/" + internalName(callers) + ".class")) {
                byte[] bytes = file.readAllBytes();
                new Trial(row, row.names, () -> define(callers, bytes, row.writtenCaller)).run();
            }
        } else {
            for (String name : row.names) {
                for (Method target : methods(row.holder, name)) {
                    byte[] bytes = callerOf(target, row.passedAs);
                    new Trial(row, List.of(signature(target)), () -> define(target.getDeclaringClass(), bytes, "call")).run();
                }
            }
        }
    }

    /** The cases of one caller, or of a row's callers in the JDK. */
    private final class Trial {
        final Row row;
        final List<String> names;
        final Callable<Method> freshCaller;
        final String title;
        final Path folder = recordings.resolve("row" + trials++);
        final int count;
        Method caller;
        Class<?>[] types;
        List<String> expected;

        Trial(Row row, List<String> names, Callable<Method> freshCaller) throws Exception {
            this.row = row;
            this.names = names;
            this.freshCaller = freshCaller;
            title = row.holder + " " + String.join(" ", names);
            if (freshCaller != null) {
                caller = freshCaller.call();
                types = caller.getParameterTypes();
            }
            count = row.cases + (caller != null && row.arguments == null ? Draw.combinations(types) : 0);
        }

        void run() throws Exception {
            if (Vm.INTERPRETED) {
                IntStream.range(0, count).mapToObj(this::outcome).forEach(outcomes::add);
                if (outcomes.subList(outcomes.size() - count, outcomes.size()).stream().filter(Table::isThrow).count() > count * 0.7) {
                    throw new AssertionError(title + " mostly throws, as in " + outcome(count - 1));
                }
                return;
            }
            expected = Stream.generate(interpreters::next).limit(count).toList();
            boolean isNeeded = Runtime.version().feature() >= row.oldestToExpand
                    && row.needs.stream().allMatch(flag -> processor.contains(flag) || Vm.isOn(flag));
            // First, so that the last line of a JVM that crashed names the row.
            for (String name : names) {
                System.out.println(String.join(" ", "row", isNeeded ? "expanded" : "optional", folder.getFileName().toString(), row.holder, name));
            }
            try {
                if (caller == null) {
                    verifyJdkCallers();
                } else {
                    verifyOwnCallers();
                }
            } catch (AssertionError failure) {
                System.out.println("FAILED: " + title + ": " + failure.getMessage());
                failures++;
            }
        }

        /** An intrinsic declines once its speculation has failed. So at first a new caller follows each case that traps. */
        void verifyOwnCallers() throws Exception {
            List<Integer> order = IntStream.range(0, count).boxed().sorted(Comparator.comparing(i -> isThrow(expected.get(i)))).toList();
            int usual = order.get(0), renewals = 0;
            warmUp(usual);
            // The code whose recording is kept has thus run to its end.
            repeatUntilCodeLasts(List.of(caller), () -> compare(usual));
            for (int i = 0; i < count && renewals < FRESH_CALLERS; i++) {
                int code = Vm.compile(caller);
                compare(order.get(i));
                if (Vm.serverCode(caller, false) != code) {
                    caller = freshCaller.call();
                    warmUp(usual);
                    renewals++;
                }
            }
            for (int index = 0, losses = 0; index < count && renewals > 0; index++) {
                int code = Vm.compile(caller);
                compare(index);
                if (Vm.serverCode(caller, false) != code && ++losses > Vm.MOST_COMPILATIONS) {
                    throw new AssertionError("it deoptimises again and again");
                }
            }
        }

        void warmUp(int index) {
            Vm.preventInlining(caller);
            Vm.profile(caller);
            for (int i = 0; i < 3; i++) {
                compare(index);
            }
        }

        void verifyJdkCallers() throws IOException {
            List<Method> methods = jdkCallers(row);
            // The compiler picks a stub by the classes that the intrinsic's own bytecode has seen.
            List<Method> profiled = Stream.concat(methods.stream(), names.stream().flatMap(name -> methods(row.holder, name).stream())).toList();
            profiled.forEach(Vm::preventInlining);
            profiled.forEach(Vm::forgetProfile);
            profiled.stream().filter(method -> !Modifier.isNative(method.getModifiers())).forEach(Vm::profile);
            Runnable allCases = () -> IntStream.range(0, count).forEach(this::compare);
            allCases.run();
            repeatUntilCodeLasts(methods, allCases);
        }

        void repeatUntilCodeLasts(List<Method> methods, Runnable cases) throws IOException {
            for (int i = 0; i < Vm.MOST_COMPILATIONS; i++) {
                List<Integer> codes = compileAndKeep(methods);
                cases.run();
                if (codes.equals(methods.stream().map(method -> Vm.serverCode(method, false)).toList())) {
                    return;
                }
            }
            throw new AssertionError("it deoptimises again and again");
        }

        /** Leaves just the recordings of this code in the folder. The server writes each before it replies. */
        List<Integer> compileAndKeep(List<Method> methods) throws IOException {
            Files.createDirectories(folder);
            for (Path old : Stream.of(recordings, folder).flatMap(Table::recordingsIn).toList()) {
                Files.delete(old);
            }
            methods.forEach(Vm::discardCode);
            List<Integer> codes = methods.stream().map(Vm::compile).toList();
            for (Path file : recordingsIn(recordings).toList()) {
                Files.move(file, folder.resolve(file.getFileName()));
            }
            return codes;
        }

        void compare(int index) {
            String actual = outcome(index);
            if (!actual.equals(expected.get(index))) {
                throw new AssertionError("case " + index + (caller == null ? "" : ", for " + Text.of(arguments(index)))
                        + "\n    interpreter: " + expected.get(index) + "\n    compiled:    " + actual);
            }
        }

        Object[] arguments(int index) {
            Draw draw = new Draw(title, index);
            return row.arguments == null ? draw.numbers(types) : row.arguments.apply(draw);
        }

        String outcome(int index) {
            if (caller == null) {
                try {
                    return describe(row.work.with(new Draw(title, index)));
                } catch (Exception thrown) {
                    return describe(thrown);
                }
            }
            Object[] arguments = arguments(index), passed = arguments.clone();
            for (int i = 0; i < passed.length; i++) {
                passed[i] = passed[i] instanceof Draw.Place place ? place.address() : passed[i];
            }
            Object result;
            try {
                result = row.view.apply(caller.invoke(null, passed), arguments);
            } catch (InvocationTargetException thrown) {
                result = thrown.getCause();
            } catch (IllegalAccessException e) {
                throw new IllegalStateException(e);
            }
            return describe(result) + " leaving " + hash(arguments);
        }
    }

    private static boolean isThrow(String outcome) {
        return outcome.startsWith("throws ");
    }

    private static String describe(Object value) {
        return value instanceof Throwable ? "throws " + Text.of(value.toString())
                : value instanceof Float || value instanceof Double ? "bits " + Long.toHexString(hash(value))
                : value instanceof Number || value instanceof Boolean ? value.toString() : "hash " + hash(value);
    }

    /** Text would take the interpreter too long, and would hide the bits of a NaN. */
    private static long hash(Object value) {
        final long prime = 0x100_0000_01b3L;
        if (value instanceof Float number) return Float.floatToRawIntBits(number) & 0xffff_ffffL;
        if (value instanceof Double number) return Double.doubleToRawLongBits(number);
        if (value instanceof Number number) return number.longValue();
        if (value instanceof Character character) return character;
        if (value instanceof String text) return text.hashCode();
        if (value instanceof Draw.Place place) return hash(place.bytes());
        if (value instanceof Class<?> type && type.isHidden()) return 1;
        if (value == null || !value.getClass().isArray()) return Text.of(value).hashCode();
        long hash = value.getClass().getName().hashCode();
        if (value instanceof byte[] bytes) {
            for (byte element : bytes) hash = hash * prime + element;
        } else if (value instanceof char[] chars) {
            for (char element : chars) hash = hash * prime + element;
        } else if (value instanceof int[] ints) {
            for (int element : ints) hash = hash * prime + element;
        } else {
            for (int i = 0, length = Array.getLength(value); i < length; i++) hash = hash * prime + hash(Array.get(value, i));
        }
        return hash;
    }

    private static boolean isInThisJdk(Row row) {
        return row.oldest <= Runtime.version().feature() && Runtime.version().feature() <= row.newest;
    }

    private static Stream<Path> recordingsIn(Path folder) {
        return Stream.of(folder.toFile().list((parent, name) -> name.endsWith(".jitrec"))).map(folder::resolve);
    }

    private static List<Method> jdkCallers(Row row) {
        return row.jdkCallers.stream().flatMap(name -> {
            int dot = name.lastIndexOf('.');
            return methods(dot < 0 ? row.holder : name.substring(0, dot), name.substring(dot + 1)).stream();
        }).toList();
    }

    private static List<Method> methods(String holder, String name) {
        String start = name.contains("(") ? name : name + "(";
        try {
            List<Method> found = Arrays.stream(Class.forName(holder).getDeclaredMethods())
                    .filter(method -> start.startsWith(method.getName()) && signature(method).startsWith(start))
                    .sorted(Comparator.comparing(Table::signature)).toList();
            if (found.isEmpty()) {
                throw new NoSuchMethodException(holder + "." + name);
            }
            return found;
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private static String signature(Method method) {
        return method.getName() + MethodType.methodType(method.getReturnType(), method.getParameterTypes()).descriptorString();
    }

    private static String internalName(Class<?> type) {
        return type.getName().replace('.', '/');
    }

    /** A class whose one method passes its arguments on. */
    private static byte[] callerOf(Method target, Class<?>[] passedAs) {
        boolean isStatic = Modifier.isStatic(target.getModifiers());
        MethodType type = MethodType.methodType(target.getReturnType(), target.getParameterTypes());
        type = passedAs != null ? MethodType.methodType(type.returnType(), passedAs)
                : isStatic ? type : type.insertParameterTypes(0, target.getDeclaringClass());
        String holder = internalName(target.getDeclaringClass());
        List<String> lines = new ArrayList<>(List.of("class " + holder + "Caller 61", "method public static call:" + type.descriptorString(), "locals 16"));
        int slot = 0;
        for (Class<?> parameter : type.parameterList()) {
            lines.add(prefix(parameter) + "load " + slot);
            slot += parameter == long.class || parameter == double.class ? 2 : 1;
        }
        lines.add((isStatic ? "invokestatic " : "invokevirtual ") + holder + "." + signature(target).replace("(", ":("));
        lines.add(prefix(type.returnType()) + "return");
        return Assembler.assemble(String.join("\n", lines));
    }

    private static String prefix(Class<?> type) {
        return type == void.class ? "" : !type.isPrimitive() ? "a"
                : type == long.class || type == float.class || type == double.class ? type.getName().substring(0, 1) : "i";
    }

    /** As a nestmate it may call private methods, and as a hidden class it can be defined many times. */
    private static Method define(Class<?> host, byte[] bytes, String name) throws IllegalAccessException {
        SharedSecrets.getJavaLangAccess().addOpensToAllUnnamed(host.getModule(), host.getPackageName());
        Class<?> type = TRUSTED.in(host).defineHiddenClass(bytes, true, Lookup.ClassOption.NESTMATE).lookupClass();
        Method caller = Arrays.stream(type.getDeclaredMethods()).filter(method -> method.getName().equals(name)).findAny().orElseThrow();
        caller.setAccessible(true);
        return caller;
    }

    private static Lookup trustedLookup() {
        try {
            Unsafe unsafe = Unsafe.getUnsafe();
            unsafe.ensureClassInitialized(Lookup.class);
            return (Lookup) unsafe.getReference(Lookup.class, unsafe.staticFieldOffset(Lookup.class.getDeclaredField("IMPL_LOOKUP")));
        } catch (NoSuchFieldException e) {
            throw new IllegalStateException(e);
        }
    }
}
