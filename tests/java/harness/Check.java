package harness;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.IntStream;

/** One method under test, called with each of its cases. */
final class Check {
    private static final int DISTURBED_CASES = 12;

    private final Method method;
    private final List<Method> helpers;
    private final Cases cases;
    private List<String> expected;
    private String stage;

    Check(Method method, List<Method> helpers) {
        this.method = method;
        this.helpers = helpers;
        this.cases = new Cases(method);
    }

    String name() {
        return method.getName();
    }

    List<String> results() {
        return IntStream.range(0, cases.count()).mapToObj(this::result).toList();
    }

    void verify(List<String> interpretersResults) {
        expected = interpretersResults;
        if (expected.size() != cases.count()) {
            throw new AssertionError("the interpreter's results are for other cases");
        }
        // Or C1 might copy it into reflection's code.
        Vm.preventInlining(method);
        Vm.takeDisturbWasCalled();
        if (method.isAnnotationPresent(Scenario.class)) {
            stage = "as a scenario";
            compare(0);
            return;
        }
        if (method.isAnnotationPresent(Osr.class)) {
            verifyOsr();
        } else {
            verifyCalls();
        }
        if (Vm.takeDisturbWasCalled()) {
            verifyDisturbed();
        }
    }

    private void verifyCalls() {
        // The other cases then meet traps, and each deoptimisation is followed by new code.
        stage = "with a profile of the first case";
        warmUp(1);
        comparePassesUntilCodeLasts();
        stage = "with a profile of all cases";
        warmUp(cases.count());
        helpers.stream().filter(Vm::hasCode).forEach(Vm::compile);
        comparePassesUntilCodeLasts();
    }

    private void warmUp(int caseCount) {
        Vm.profile(method);
        int calls = Math.max(caseCount, method.isAnnotationPresent(Heavy.class) ? 3 : Vm.WARM_UP_CALLS);
        for (int i = 0; i < calls; i++) {
            call(cases.arguments(i % caseCount));
        }
        Vm.discardCode(method);
    }

    private void comparePassesUntilCodeLasts() {
        int losses = 0;
        for (int before = -1; losses > before; ) {
            before = losses;
            for (int i = 0; i < cases.count(); i++) {
                int code = Vm.compile(method);
                compare(i);
                if (Vm.serverCode(method, false) != code && ++losses > Vm.MOST_COMPILATIONS) {
                    throw new AssertionError(stage + ", it deoptimises again and again, last for " + describe(i));
                }
            }
        }
    }

    private void verifyOsr() {
        stage = "entered in a loop";
        for (int pass = 0; pass < Vm.MOST_COMPILATIONS; pass++) {
            boolean lasts = true;
            for (int i = 0; i < cases.count(); i++) {
                Vm.discardCode(method);
                compare(i);
                // Only a running loop asks for such code, and under -Xbatch it waits for it and enters it.
                lasts &= Vm.serverCode(method, true) != 0;
            }
            if (lasts) {
                return;
            }
        }
        throw new AssertionError("no code from the server lasts for its loops");
    }

    private void verifyDisturbed() {
        for (Vm.Disturbance disturbance : Vm.Disturbance.values()) {
            stage = "disturbed by " + disturbance;
            int runs = switch (disturbance) {
                case NONE -> 0;
                case FULL_COLLECTION -> 2;
                case YOUNG_COLLECTION -> DISTURBED_CASES;
                case DEOPTIMISATION -> 4 * DISTURBED_CASES;
                case FULL_HEAP -> Hostility.IS_ON ? 2 : 0;
            };
            for (int run = 0; run < runs; run++) {
                if (method.isAnnotationPresent(Osr.class)) {
                    Vm.discardCode(method);
                } else {
                    Vm.compile(method);
                }
                // Each case is disturbed at its first call of `disturb`, and at later ones.
                Vm.plan(disturbance, run % 4);
                int index = run / 4 * Math.max(1, cases.count() / DISTURBED_CASES) % cases.count();
                if (disturbance == Vm.Disturbance.FULL_HEAP) {
                    runOutOfHeap(index);
                }
                compare(index);
            }
        }
        Vm.plan(Vm.Disturbance.NONE, 0);
    }

    /** The error may strike anywhere, so no result is known. But locks must pair up, and the next call must be right. */
    private void runOutOfHeap(int index) {
        Object[] arguments = cases.arguments(index);
        Object result;
        synchronized (Hostility.class) {
            try {
                result = call(arguments);
            } catch (OutOfMemoryError error) {
                result = error;
            } finally {
                Hostility.emptyHeap();
                Vm.plan(Vm.Disturbance.NONE, 0);
            }
        }
        if (result instanceof IllegalMonitorStateException && !expected.get(index).contains("IllegalMonitorState")) {
            throw new AssertionError(stage + ", for " + describe(index) + ": " + result);
        }
    }

    private void compare(int index) {
        String actual = result(index);
        if (!actual.equals(expected.get(index))) {
            throw new AssertionError(stage + ", for " + describe(index)
                    + "\n    interpreter: " + expected.get(index) + "\n    compiled:    " + actual);
        }
    }

    private String describe(int index) {
        return Text.of(cases.arguments(index));
    }

    /** With the arguments afterwards, which the method may have changed. */
    private String result(int index) {
        Object[] arguments = cases.arguments(index);
        return Text.of(call(arguments)) + " leaving " + Text.of(arguments);
    }

    private Object call(Object[] arguments) {
        try {
            return method.invoke(null, arguments);
        } catch (InvocationTargetException thrown) {
            // A program's own assertions fail the run, the interpreter's too, and are never a result.
            if (thrown.getCause() instanceof AssertionError failure) {
                throw failure;
            }
            return thrown.getCause();
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }
}
