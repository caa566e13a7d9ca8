// jdk 17-21 -Xbatch
// compiles UnlinkedHandle.sum
// A call of a VarHandle or MethodHandle that has not run yet is looked up by name. That makes a NoSuchMethodError on the compiler thread, which lands in the recording.
import java.lang.invoke.*;
import java.nio.file.Path;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

public class UnlinkedHandle {
    static int errors;
    static final VarHandle ERRORS;
    static {
        try { ERRORS = MethodHandles.lookup().findStaticVarHandle(UnlinkedHandle.class, "errors", int.class); }
        catch (ReflectiveOperationException e) { throw new AssertionError(e); }
    }

    static void check(int i) { if (i < 0) ERRORS.setVolatile(i); }

    static long sum(int n) {
        long sum = 0;
        for (int i = 0; i < n; i++) {
            sum += (long) i * i % 7;
            if (i % 16000 == 0) check(i);
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Path file = Path.of("errors.jfr");
        try (Recording recording = new Recording()) {
            recording.enable("jdk.JavaErrorThrow");
            recording.start();
            ERRORS.set(0);
            sum(300_000);
            recording.dump(file);
        }
        for (RecordedEvent event : RecordingFile.readAllEvents(file)) {
            if (event.getThread().getJavaName().contains("Compiler")) {
                throw new AssertionError(event.getThread().getJavaName() + ": " + event.getClass("thrownClass").getName() + " " + event.getString("message"));
            }
        }
        System.out.println("ok");
    }
}
