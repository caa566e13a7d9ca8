// jdk 17 -Xbatch --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,DebuggerWriteLost::pause -XX:CompileCommand=dontinline,DebuggerWriteLost::work
// compiles DebuggerWriteLost.work
// A debugger sets a field of a new object in a caller's frame. The code takes the object for private, and goes on with the old value.
import com.sun.jdi.*;
import java.util.Properties;

public class DebuggerWriteLost {
    static final class Settings { int retries = 1; }

    /** The object is in a parameter, so that a debugger finds it without javac -g. */
    static int work(Settings settings, boolean stops) throws Exception {
        settings = new Settings();
        pause(stops);
        return settings.retries;
    }

    static void pause(boolean stops) throws Exception {
        if (!stops) return;
        Properties agent = (Properties) Class.forName("jdk.internal.vm.VMSupport").getMethod("getAgentProperties").invoke(null);
        String address = agent.getProperty("sun.jdwp.listenerAddress");
        ProcessBuilder debugger = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-Xmx64m", "-XX:TieredStopAtLevel=1",
                "-cp", System.getProperty("java.class.path"), Debugger.class.getName(), address.substring(address.lastIndexOf(':') + 1));
        debugger.environment().keySet().removeIf(name -> name.contains("JAVA") && name.endsWith("OPTIONS"));
        if (debugger.inheritIO().start().waitFor() != 0) throw new IllegalStateException("the debugger failed");
    }

    static final class Debugger {
        public static void main(String[] args) throws Exception {
            var socket = Bootstrap.virtualMachineManager().attachingConnectors().stream().filter(it -> it.name().endsWith("SocketAttach")).findFirst().get();
            var options = socket.defaultArguments();
            options.get("hostname").setValue("127.0.0.1");
            options.get("port").setValue(args[0]);
            VirtualMachine vm = socket.attach(options);
            ThreadReference main = vm.allThreads().stream().filter(it -> it.name().equals("main")).findFirst().get();
            main.suspend();
            StackFrame frame = main.frames().stream().filter(it -> it.location().method().name().equals("work")).findFirst().get();
            ObjectReference settings = (ObjectReference) frame.getArgumentValues().get(0);
            settings.setValue(settings.referenceType().fieldByName("retries"), vm.mirrorOf(42));
            main.resume();
            vm.dispose();
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 30_000; i++) work(null, false);
        int retries = work(null, true);
        if (retries != 42) throw new AssertionError("the debugger wrote 42, and the program read " + retries);
        System.out.println("ok");
    }
}
