package programs;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicReference;

/** For the programs that need several threads. */
final class Threads {
    interface Task {
        void run(int id) throws Throwable;
    }

    static void runTogether(int count, Task task) throws InterruptedException {
        runTogether(Thread::new, count, task);
    }

    static void runTogether(ThreadFactory factory, int count, Task task) throws InterruptedException {
        AtomicReference<Throwable> failure = new AtomicReference<>();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int id = i;
            threads.add(factory.newThread(() -> {
                try {
                    task.run(id);
                } catch (Throwable thrown) {
                    failure.set(thrown);
                }
            }));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        if (failure.get() != null) {
            throw new AssertionError("a thread threw " + failure.get(), failure.get());
        }
    }
}
