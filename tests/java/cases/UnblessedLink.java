// jdk 21-21 -Xbatch
// compiles UnblessedLink$Tick.commit
// A link is asked for in the name of any method of its pool. Only commit() may link JFR's writer, so HotSpot throws an IllegalAccessError, which lands in the recording.
import java.nio.file.Path;
import java.time.Duration;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

public class UnblessedLink {
    @StackTrace(false) static class Tick extends Event {}

    static void emit(Tick t) { t.begin(); t.end(); t.commit(); }

    public static void main(String[] args) throws Exception {
        Path file = Path.of("errors.jfr");
        try (Recording recording = new Recording()) {
            recording.enable("jdk.JavaErrorThrow");
            recording.enable(Tick.class).withThreshold(Duration.ofHours(1));
            recording.start();
            Tick tick = new Tick();
            for (int i = 0; i < 30_000; i++) emit(tick);
            recording.enable(Tick.class).withoutThreshold();
            for (int i = 0; i < 30_000; i++) emit(tick);
            recording.dump(file);
        }
        for (RecordedEvent event : RecordingFile.readAllEvents(file)) {
            if (event.hasField("thrownClass") && event.getClass("thrownClass").getName().endsWith("IllegalAccessError")) {
                throw new AssertionError(event.getThread().getJavaName() + ": " + event.getString("message"));
            }
        }
        System.out.println("ok");
    }
}
