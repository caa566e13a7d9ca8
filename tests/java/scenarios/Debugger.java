package scenarios;

import com.sun.jdi.ArrayReference;
import com.sun.jdi.Bootstrap;
import com.sun.jdi.LongValue;
import com.sun.jdi.StackFrame;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.event.BreakpointEvent;
import java.util.Optional;

/** {@code Debugger PORT} looks into the compiled frame of {@link Debugged}, stops it at a breakpoint, and ends its loop. */
public final class Debugger {
    public static void main(String[] args) throws Exception {
        var connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
                .filter(it -> it.name().equals("com.sun.jdi.SocketAttach")).findAny().orElseThrow();
        var arguments = connector.defaultArguments();
        arguments.get("hostname").setValue("127.0.0.1");
        arguments.get("port").setValue(args[0]);
        VirtualMachine vm = connector.attach(arguments);
        ThreadReference main = vm.allThreads().stream().filter(it -> it.name().equals("main")).findAny().orElseThrow();

        vm.suspend();
        while (spinning(main).isEmpty()) {
            vm.resume();
            Thread.sleep(10);
            vm.suspend();
        }
        System.out.println("unused " + local(spinning(main).orElseThrow(), "unused"));

        var step = vm.classesByName("scenarios.Debugged").get(0).methodsByName("step").get(0);
        var request = vm.eventRequestManager().createBreakpointRequest(step.location());
        request.enable();
        vm.resume();
        while (vm.eventQueue().remove().stream().noneMatch(BreakpointEvent.class::isInstance)) {
            vm.resume();
        }
        StackFrame caller = main.frame(1);
        long turn = ((LongValue) local(caller, "turn")).value();
        long first = ((LongValue) ((ArrayReference) local(caller, "counts")).getValue(0)).value();
        long count = ((LongValue) local(main.frame(0), "count")).value();
        System.out.println("at " + main.frame(0).location() + " from " + caller.location());
        System.out.println("consistent " + (turn > 0 && first == 3 * (turn + 1) && count == 6 * turn));
        caller.setValue(caller.visibleVariableByName("turns"), vm.mirrorOf(0L));
        vm.dispose();
    }

    static Optional<StackFrame> spinning(ThreadReference thread) throws Exception {
        for (StackFrame frame : thread.frames()) {
            boolean isInLoop = frame.location().method().name().equals("spin") && frame.visibleVariableByName("turn") != null;
            if (isInLoop && ((LongValue) local(frame, "turn")).value() > 0) {
                return Optional.of(frame);
            }
        }
        return Optional.empty();
    }

    static Value local(StackFrame frame, String name) throws Exception {
        return frame.getValue(frame.visibleVariableByName(name));
    }
}
