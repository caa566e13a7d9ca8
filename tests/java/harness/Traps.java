package harness;

import java.io.File;

/** For a JVM with {@code -Xlog:deoptimization=debug:file=traps.log::filecount=0}. */
public final class Traps {
    /** Fails unless the code stops trapping within a few runs. */
    public static void requireAnEnd(Runnable run) {
        File log = new File("traps.log");
        for (int round = 0; round < 8; round++) {
            long before = log.length();
            run.run();
            if (round >= 2 && log.exists() && log.length() == before) {
                return;
            }
        }
        throw new AssertionError("the code traps again and again");
    }
}
