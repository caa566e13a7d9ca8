// jdk 21-21 -Xbatch
// compiles CommitOverload$Tick.commit
// Any method named commit is taken for the one that may link JFR's writer. For a helper of that name HotSpot throws IllegalAccessErrors, which land in the recording.
import java.nio.file.Path;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

public class CommitOverload {
    @StackTrace(false) static class Tick extends Event {
        int value;
        void commit(int value) { if (value >= 30_000) { this.value = value; commit(); } }
    }

    public static void main(String[] args) throws Exception {
        Path file = Path.of("errors.jfr");
        Tick tick = new Tick();
        try (Recording recording = new Recording()) {
            recording.enable("jdk.JavaErrorThrow");
            recording.enable(Tick.class);
            recording.start();
            for (int i = 0; i < 90_000; i++) tick.commit(i);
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
