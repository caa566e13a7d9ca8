import java.util.concurrent.Callable;

/** Keeps a method hot, and does one step for each line on standard input. */
final class Steps {
    static void run(Callable<?> work, Callable<?>... steps) throws Exception {
        for (Callable<?> step : steps) {
            while (System.in.available() == 0) {
                for (int i = 0; i < 1000; i++) {
                    work.call();
                }
                Thread.sleep(1);
            }
            System.in.read();
            System.out.println(step.call());
        }
        run(work, () -> "done");
    }
}
