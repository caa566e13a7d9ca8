package programs;

import harness.Among;
import harness.NotInlined;
import harness.Vm;
import java.util.List;

/** Objects and locks that a compiler may do without, until a deoptimisation or a rare path needs them. */
public final class Escapes {
    static class Base {
        byte small; long wide; Object item;
    }

    static final class Node extends Base {
        int number; double weight; char letter; Node next;

        Node(int number) { this.number = number; }
        synchronized int lockedNumber() { Vm.disturb(); return number; }
        @Override public String toString() { return small + " " + wide + " " + item + " " + number + " " + weight + " " + (int) letter; }
    }

    static Object escaped;

    @NotInlined static void mutate(Node node) { node.number += 100; }

    public static String fieldsOfEveryType(long a) {
        Node node = new Node((int) a);
        node.small = (byte) a; node.wide = a; node.item = "item"; node.weight = a; node.letter = (char) a;
        Vm.disturb();
        return node.small + " " + node.wide + node.item + node.number + " " + node.weight + (int) node.letter + node.next;
    }

    static final class Hiding extends Base {
        int small; byte wide; Object item;
    }

    public static String hiddenFields(long a) {
        Hiding both = new Hiding();
        Base base = both;
        base.small = (byte) a; base.wide = a; base.item = "base"; both.small = (int) a + 1; both.wide = 7; both.item = "own";
        Vm.disturb();
        return base.small + " " + base.wide + base.item + both.small + " " + both.wide + both.item;
    }

    /** HotSpot gives a String a field of its own. */
    public static int injectedFields(String text) {
        String copy = new String(text);
        Vm.disturb();
        return copy.length() + copy.hashCode();
    }

    public static Object escapesRarely(int a) {
        Node node = new Node(a);
        node.wide = a * 2L;
        if (a == 64) {
            escaped = node;
            mutate((Node) escaped);
        }
        return a == 31 ? node : (Object) node.number;
    }

    public static boolean cycleKeepsItsIdentity(int a) {
        Node first = new Node(a), second = new Node(a + 1);
        first.next = second;
        second.next = first;
        first.item = second;
        Vm.disturb();
        return first.next.next == first && first.item == second && first != second && second.next.number == a;
    }

    public static int merged(int a, boolean which) {
        Node first = new Node(a), second = new Node(-a);
        Node chosen = which ? first : second;
        chosen.number += 5;
        Vm.disturb();
        return first.number * 31 + second.number;
    }

    public static long carriedRoundALoop(@Among({4, 0, 1}) int count) {
        Node current = new Node(1), previous = null;
        for (int i = 0; i < count; i++) {
            previous = current;
            current = new Node(previous.number * 3);
            current.wide = previous.wide + i;
            Vm.disturb();
        }
        return current.number + current.wide + (previous == null ? 0 : previous.number * 1000L);
    }

    public static String arrays(long a, @Among({1, 0, 2, 3}) int index) {
        byte[] bytes = {(byte) a, 2, 3};
        long[] longs = {a, -a};
        Object[] objects = {bytes, longs, null};
        Vm.disturb();
        return bytes[0] + " " + longs[1] + (objects[1] == longs) + objects.length + bytes[index];
    }

    public static int eliminatedLocks(int a, @Among({1, 0}) int divisor) {
        Node node = new Node(a);
        synchronized (node) {
            synchronized (new Object()) {
                return node.lockedNumber() / divisor;
            }
        }
    }

    public static boolean escapesWhileLocked(int a) {
        Node node = new Node(a);
        boolean held = true;
        synchronized (node) {
            if (a == 64) held = Thread.holdsLock(node);
        }
        return held && (a != 64 || !Thread.holdsLock(node));
    }

    public static int seenByAHandler(int a) {
        Node node = new Node(1);
        try {
            node.number = 2;
            node.number = 100 / a;
            Vm.disturb();
        } catch (ArithmeticException e) {
            mutate(node);
        }
        return node.number;
    }

    public static boolean boxesComeFromTheirCache(int a) {
        Integer box = a;
        Long wide = (long) a;
        Vm.disturb();
        return box == Integer.valueOf(a) && wide == Long.valueOf(a);
    }

    public static int iterators(int a) {
        int sum = 0;
        for (int element : List.of(a, 2, 3)) {
            Vm.disturb();
            sum = sum * 31 + element;
        }
        return sum;
    }

    public static int varargs(int a) {
        return sum(a, 2, a * a) + sum();
    }

    static int sum(int... values) {
        int sum = 0;
        for (int value : values) {
            sum += value;
        }
        return sum;
    }
}
