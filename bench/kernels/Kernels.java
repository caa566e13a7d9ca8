import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;

/**
 * {@code Kernels MILLISECONDS [PREFIX...]}: repeats each kernel for that long, and prints its name, its checksum and
 * its best time in nanoseconds. A kernel is a public static method that takes nothing and returns a checksum.
 */
public final class Kernels {
    private static final Class<?>[] GROUPS = {
        Interfaces.class, Loops.class, Allocation.class, Library.class, Numbers.class, Platform.class,
    };

    public static void main(String[] args) throws Exception {
        for (Class<?> group : GROUPS) {
            Method[] kernels = group.getDeclaredMethods();
            Arrays.sort(kernels, Comparator.comparing(Method::getName));
            for (Method kernel : kernels) {
                String name = group.getName() + "." + kernel.getName();
                boolean isChosen = args.length == 1 || Arrays.stream(args).skip(1).anyMatch(name::startsWith);
                if (isChosen && Modifier.isPublic(kernel.getModifiers())) {
                    measure(name, kernel, Long.parseLong(args[0]) * 1_000_000);
                }
            }
        }
    }

    private static void measure(String name, Method kernel, long duration) throws Exception {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        Object checksum = kernel.invoke(null);
        long best = Long.MAX_VALUE;
        // A thread's CPU clock is too coarse for one call on some virtual machines.
        for (long end = clock.getCurrentThreadCpuTime() + duration; clock.getCurrentThreadCpuTime() < end; ) {
            long start = System.nanoTime();
            if (!checksum.equals(kernel.invoke(null))) {
                throw new AssertionError(name + " changed its result");
            }
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println(name + " " + checksum + " " + best);
    }
}
