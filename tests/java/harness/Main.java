package harness;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * {@code Main PROGRAM RESULTS [CHECK...]} runs a program's checks, which are its public static methods.
 *
 * <p>Under {@code -Xint} it writes their results to the file. Otherwise it has the server compile each check, and
 * fails unless that code runs and gives those results.
 */
public final class Main {
    public static void main(String[] args) throws Exception {
        Class<?> program = Class.forName("programs." + args[0]);
        Path file = Path.of(args[1]);
        List<String> chosen = List.of(args).subList(2, args.length);
        List<Method> helpers = Arrays.stream(program.getNestMembers()).flatMap(type -> methodsOf(type).stream())
                .filter(method -> method.isAnnotationPresent(NotInlined.class)).toList();
        helpers.forEach(Vm::preventInlining);
        List<Check> checks = methodsOf(program).stream()
                .filter(method -> Modifier.isPublic(method.getModifiers()) && Modifier.isStatic(method.getModifiers()))
                .filter(method -> chosen.isEmpty() || chosen.contains(method.getName()))
                .map(method -> new Check(method, helpers)).toList();
        if (checks.isEmpty()) {
            throw new IllegalArgumentException("no such check");
        }
        Hostility.startIfAskedFor();
        if (Vm.INTERPRETED) {
            List<String> lines = new ArrayList<>();
            checks.forEach(check -> check.results().forEach(result -> lines.add(check.name() + " " + result)));
            Files.write(file, lines);
        } else {
            System.exit(failuresAmong(checks, Files.readAllLines(file)) == 0 ? 0 : 1);
        }
    }

    private static int failuresAmong(List<Check> checks, List<String> lines) {
        int failures = 0;
        for (Check check : checks) {
            String prefix = check.name() + " ";
            // Flushed first, so that the last line of a JVM that crashed names the check.
            System.out.print(prefix);
            System.out.flush();
            try {
                check.verify(lines.stream().filter(line -> line.startsWith(prefix))
                        .map(line -> line.substring(prefix.length())).toList());
                System.out.println("ok");
            } catch (AssertionError failure) {
                System.out.println("FAILED: " + failure.getMessage());
                failures++;
            }
        }
        System.out.println((checks.size() - failures) + " of " + checks.size() + " checks hold");
        return failures;
    }

    static List<Method> methodsOf(Class<?> type) {
        return Arrays.stream(type.getDeclaredMethods()).sorted(Comparator.comparing(Method::getName)).toList();
    }
}
