package harness;

import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Intrinsics of one class, and how {@link Table} tries them. Unless the row says otherwise, each overload gets a
 * generated caller, which passes numbers.
 */
public final class Row {
    public interface Work {
        /** Returns all that the intrinsic has made or changed. */
        Object with(Draw draw) throws Exception;
    }

    final String holder;
    final List<String> names;
    Function<Draw, Object[]> arguments;
    BiFunction<Object, Object[], Object> view = (result, arguments) -> result;
    Class<?>[] passedAs;
    String writtenCaller;
    List<String> jdkCallers;
    Work work;
    int cases = 160, oldest = 0, oldestToExpand = 0, newest = Integer.MAX_VALUE;
    List<String> needs = List.of();

    /** A name may go on with the start of a descriptor, to pick among overloads. */
    Row(String holder, String names) {
        this.holder = holder;
        this.names = List.of(names.split(" "));
    }

    /** The receiver comes first. */
    public Row with(Function<Draw, Object[]> arguments) { this.arguments = arguments; return this; }

    /** The types of the generated caller's parameters, which tell the compiler more than the intrinsic's own. */
    public Row passedAs(Class<?>... types) { passedAs = types; return this; }

    /** For an intrinsic that needs constants or context: a method of the table's class of callers. */
    public Row from(String caller) { writtenCaller = caller; return this; }

    /** For one that need not do exactly what its bytecode does: its callers in the JDK, and a use of the public API. */
    public Row through(String callers, Work work) { jdkCallers = List.of(callers.split(" ")); this.work = work; return this; }

    /** What to compare in place of a result that may differ from run to run. It gets the arguments too. */
    public Row seenAs(BiFunction<Object, Object[], Object> view) { this.view = view; return this; }

    /** Where C2, too, may give another NaN than the interpreter. */
    public Row anyNaN() { return seenAs((result, arguments) -> Double.isNaN(((Number) result).doubleValue()) ? "NaN" : result); }

    public Row cases(int count) { cases = count; return this; }
    public Row since(int jdk) { oldest = jdk; return this; }
    public Row expandedSince(int jdk) { oldestToExpand = jdk; return this; }
    public Row until(int jdk) { newest = jdk; return this; }

    /** Flags of the VM or of /proc/cpuinfo. Without them the cases still run, but nothing has to be expanded. */
    public Row needs(String flags) { needs = List.of(flags.split(" ")); return this; }
}
