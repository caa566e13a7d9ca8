package programs;

import harness.Vm;

/** Does nothing while its caller is compiled, and then something that the caller's code cannot know of. */
final class Later implements Runnable {
    Runnable action = () -> {};

    static {
        Vm.preventInlining(Later.class, "run");
    }

    @Override public void run() {
        action.run();
    }
}
