package programs;

import harness.Among;
import harness.NotInlined;
import harness.Vm;
import java.io.IOException;

/** Throwing and catching: implicit exceptions with their messages, handlers, finally, and inlined frames. */
public final class Exceptions {
    static final class Link {
        Link next;
        int value;
    }

    static class Signal extends RuntimeException {
        Signal() {
            super("signal", null, false, false);
        }
    }

    record Resource(StringBuilder log, boolean fails) implements AutoCloseable {
        @Override public void close() throws IOException {
            log.append("closed ");
            if (fails) throw new IOException("in close");
        }
    }

    static final Signal SIGNAL = new Signal();

    static int fail(int how) throws IOException {
        int[] array = how == 1 ? null : new int[2];
        Object[] strings = new String[1];
        Object boxed = how == 4 ? (Object) how : "text";
        strings[0] = boxed;
        switch (how) {
            case 5: return (Integer) boxed;
            case 6: return new int[-how].length;
            case 7: throw new IOException("checked");
            case 8: throw SIGNAL;
            case 9: throw new LinkageError("an error");
            case 10: throw null;
            default: return array[how == 2 ? how : 0] + 6 / (how - 3);
        }
    }

    static int middle(int how) throws IOException { return fail(how) + 1; }
    @NotInlined static int remote(int how) throws IOException { Vm.disturb(); return middle(how) * 2; }

    public static int throughInlinedFrames(@Among({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) int how) throws IOException {
        return middle(how);
    }

    public static int throughCalls(@Among({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) int how) throws IOException {
        return remote(how);
    }

    public static Object caughtFromInlinedFrames(@Among({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) int how) {
        try {
            return middle(how);
        } catch (Throwable thrown) {
            return new Object[] {thrown};
        }
    }

    public static String handlerByType(@Among({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) int how, boolean inline) {
        long live = how * 1_000_000_007L;
        double also = how / 3.0;
        try {
            try {
                return "result " + (inline ? middle(how) : remote(how));
            } catch (NullPointerException | ArithmeticException e) {
                return "inner " + e.getMessage() + live;
            } catch (Signal e) {
                return "signal" + also;
            }
        } catch (IndexOutOfBoundsException e) {
            return "index " + e.getMessage();
        } catch (RuntimeException e) {
            return "runtime " + e.getMessage() + live + also;
        } catch (IOException e) {
            Vm.disturb();
            return "io " + e.getMessage();
        }
    }

    public static Object alwaysThrowsAtFirst(@Among({3, 7, 0}) int how) {
        try {
            return remote(how) + middle(how);
        } catch (ArithmeticException | IOException e) {
            return e;
        }
    }

    public static int localsAtEachThrow(int[] array, int index, @Among({1, 0}) int divisor) {
        int progress = 0;
        try {
            progress = 1;
            int value = array[index];
            progress = 2;
            value /= divisor;
            progress = 3;
            return array[value];
        } catch (RuntimeException e) {
            return -progress;
        }
    }

    public static String finallyBlocks(@Among({0, 3, 7, 9}) int how, boolean swallow) throws IOException {
        StringBuilder log = new StringBuilder();
        for (int i = 0; i < 3; i++) {
            try {
                try {
                    if (i == 0) continue;
                    log.append(remote(how));
                    if (i == 2) break;
                } finally {
                    log.append(" inner");
                    Vm.disturb();
                }
            } finally {
                log.append(" outer");
                if (swallow && i == 1) return log.toString();
            }
        }
        return log.toString();
    }

    public static String resources(@Among({0, 3, 7}) int how, boolean closeFails) throws IOException {
        StringBuilder log = new StringBuilder();
        try (Resource a = new Resource(log, closeFails); Resource b = new Resource(log, false)) {
            log.append(middle(how));
        }
        return log.toString();
    }

    public static int handlerThrows(@Among({0, 3, 7}) int how) {
        try {
            return wrapping(how);
        } catch (IllegalArgumentException e) {
            return -1;
        }
    }

    static int wrapping(int how) {
        try {
            return remote(how);
        } catch (IOException e) {
            throw new IllegalStateException("wrapped", e);
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(e);
        }
    }

    public static int throwAndCatchInALoop(@Among({5, 0, 1}) int every) {
        int caught = 0;
        for (int i = 0; i < 20; i++) {
            try {
                if (i % every == 0) throw SIGNAL;
                caught += 100;
            } catch (Signal e) {
                caught++;
            }
        }
        return caught;
    }

    public static int retryLoop(@Among({0, 3, 8}) int how) {
        while (true) {
            try {
                return remote(how);
            } catch (IOException | RuntimeException e) {
                how--;
            }
        }
    }

    public static int helpfulNullMessages(@Among({3, 0, 1, 2}) int length) {
        Link head = null;
        for (int i = 0; i < length; i++) {
            Link link = new Link();
            link.next = head;
            head = link;
        }
        head.next.value = 1;
        return head.next.next.value;
    }

    public static int unwindsManyFrames(@Among({20, 0, 100}) int depth) {
        try {
            return descend(depth);
        } catch (Signal e) {
            return depth;
        }
    }

    @NotInlined static int descend(int depth) {
        if (depth == 0) {
            Vm.disturb();
            throw SIGNAL;
        }
        return descend(depth - 1) + 1;
    }

    public static Object fromNativeCode(Object o) {
        try {
            return java.lang.reflect.Array.getLength(o);
        } catch (IllegalArgumentException e) {
            return e.getMessage();
        }
    }
}
