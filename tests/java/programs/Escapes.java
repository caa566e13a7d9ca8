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

    public static int escapesOnOnePath(@Among({1, 2, 3, 4, 0}) int how, @Among({5, 300}) int number) {
        Node node = new Node(number);
        node.small = (byte) number;
        Vm.disturb();
        node.number += 100 / (how + 1);
        if (how == 0) {
            escaped = node;
            node.wide = 9;
            Vm.disturb();
            mutate((Node) escaped);
            return node.number + node.small + (int) ((Node) escaped).wide;
        }
        if (how == 4) {
            mutate(node);
            return node.number;
        }
        return node.number - node.small;
    }

    public static int escapesAndIsUsedAfterTheMerge(@Among({1, 2, 3, 0}) int how) {
        Node node = new Node(how);
        if (how == 0) mutate(node);
        return node.number;
    }

    public static int escapesInSomeTurns(@Among({40, 1}) int turns) {
        Node node = new Node(0);
        for (int i = 0; i < turns; i++) {
            if (i % 32 == 0) mutate(node);
        }
        return node.number;
    }

    public static int mergedObjectsKeepTheirAliases(boolean first, boolean keep) {
        Node a = new Node(1), b = new Node(2), either = first ? a : b, same = first ? a : b;
        either.number += 10;
        Vm.disturb();
        return keep ? a.number * 100 + b.number : same.number;
    }

    public static int swappedRoundALoop(@Among({5, 0, 2}) int turns) {
        Node a = new Node(1), b = new Node(2);
        for (int i = 0; i < turns; i++) {
            Node old = a;
            a = i % 3 == 0 ? new Node(a.number + b.number) : b;
            b = old;
            b.small += 100;
            Vm.disturb();
        }
        return a.number * 1000 + b.number + a.small + b.small;
    }

    public static String boxesRoundALoop(@Among({5, 0, 200}) int turns, @Among({1, 0}) int divisor) {
        Integer sum = 0;
        Long wide = -3L;
        Character letter = 'a';
        for (int i = 0; i < turns; i++) {
            sum += i;
            wide = wide * 3;
            letter++;
            Vm.disturb();
        }
        int quotient = turns / divisor;
        return (int) sum + " " + (long) wide + (int) letter + quotient;
    }

    public static boolean aLargeBoxKeepsItsIdentity(boolean other, @Among({1, 0}) int rare) {
        Integer box = 1000 + rare;
        escaped = box;
        Integer either = other ? Integer.valueOf(2000) : box;
        Vm.disturb();
        return rare == 0 && escaped == either;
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

    public static int cutOnEachPath(boolean first, @Among({300, -200}) int number) {
        Node node = new Node(0);
        if (first) node.small = (byte) number; else node.small = (byte) (number + 1);
        return node.small;
    }

    public static int loadedObjectsMayBeOne(boolean same) {
        Node a = pass(new Node(1)), b = pass(same ? a : new Node(2));
        int before = a.number;
        b.number = 7;
        return before * 10 + a.number;
    }

    @NotInlined static Node pass(Node node) { return node; }

    static final class Halves {
        char low, high;

        Halves(char low) { this.low = low; }
    }

    /** The buffer has been used before, once the garbage has filled the young generation. */
    @harness.Scenario public static int aNeighbourOfAStoredFieldIsZero() throws Throwable {
        Vm.optimise(Escapes.class, "halves", () -> halves('a'));
        int all = 0;
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < 2000; i++) java.util.Arrays.fill((long[]) (escaped = new long[100]), -1);
            Vm.collectYoung();
            for (int i = 0; i < 50_000; i++) all |= halves('a').high;
        }
        return all;
    }

    static Halves halves(char low) { return new Halves(low); }
}
