package harness;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The arguments that a check is called with: all combinations of its parameters' inputs, or a fixed sample. */
final class Cases {
    private static final int MOST = 700;

    /** For each parameter, a source of fresh arrays of its inputs. */
    private final List<Supplier<Object>> inputs;
    /** For each case, which input each parameter takes. The first case takes the first of each. */
    private final List<int[]> choices = new ArrayList<>();

    Cases(Method check) {
        inputs = Arrays.stream(check.getParameters()).map(it -> inputsFor(it, check.getDeclaringClass())).toList();
        int[] sizes = inputs.stream().mapToInt(source -> Array.getLength(source.get())).toArray();
        double combinations = Arrays.stream(sizes).asDoubleStream().reduce(1, (a, b) -> a * b);
        Random random = new Random(1);
        for (int number = 0; number < Math.min(combinations, MOST); number++) {
            int[] choice = new int[sizes.length];
            for (int i = 0, rest = number; i < sizes.length; rest /= sizes[i++]) {
                choice[i] = combinations <= MOST || number == 0 ? rest % sizes[i] : random.nextInt(sizes[i]);
            }
            choices.add(choice);
        }
    }

    int count() {
        return choices.size();
    }

    Object[] arguments(int index) {
        Object[] arguments = new Object[inputs.size()];
        Arrays.setAll(arguments, i -> Array.get(inputs.get(i).get(), choices.get(index)[i]));
        return arguments;
    }

    private static Supplier<Object> inputsFor(Parameter parameter, Class<?> program) {
        Among among = parameter.getAnnotation(Among.class);
        if (among != null) {
            return among::value;
        }
        Method source = Stream.of(program, EdgeValues.class).flatMap(type -> Main.methodsOf(type).stream())
                .filter(it -> it.isAnnotationPresent(Inputs.class))
                .filter(it -> it.getReturnType().getComponentType() == parameter.getType())
                .findFirst().orElseThrow(() -> new IllegalArgumentException("no inputs for " + parameter));
        source.setAccessible(true);
        return () -> {
            try {
                return source.invoke(null);
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
        };
    }
}
