package programs;

import harness.Scenario;
import harness.Vm;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.concurrent.Phaser;
import java.util.function.Predicate;

/**
 * The memory model. Two threads race through one array of fresh cells, and no cell may end in a forbidden state.
 * {@code -Dlitmus.rounds} makes the races longer.
 */
public final class Litmus {
    static final int ROUNDS = Integer.getInteger("litmus.rounds", 150);
    static final int CELLS = 4096;
    static final VarHandle X = handle("x"), Y = handle("y");

    static final class Cell {
        volatile int first, second;
        int x, y, left, right;
        Frozen frozen;
        int[] array;
    }

    static final class Frozen {
        final int number;
        final int[] numbers;

        Frozen(int number) {
            this.number = number;
            numbers = new int[] {number};
        }
    }

    interface Actor {
        void act(Cell[] cells) throws InterruptedException;
    }

    static VarHandle handle(String field) {
        try {
            return MethodHandles.lookup().findVarHandle(Cell.class, field, int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Cell[] fresh(int count) {
        Cell[] cells = new Cell[count];
        Arrays.setAll(cells, i -> new Cell());
        return cells;
    }

    /** The actors are the methods {@code name + "Left"} and {@code name + "Right"}. */
    static long race(String name, Actor left, Actor right, Predicate<Cell> isForbidden) throws Throwable {
        // The profiles see both orders, so that the race does not throw the code away.
        Vm.Action bothOrders = () -> {
            Cell[] one = fresh(2), other = fresh(2);
            left.act(one);
            right.act(one);
            right.act(other);
            left.act(other);
        };
        Vm.optimise(Litmus.class, name + "Left", bothOrders);
        Vm.optimise(Litmus.class, name + "Right", bothOrders);
        Cell[][] cells = new Cell[1][];
        long[] forbidden = {0};
        Phaser phaser = new Phaser(2);
        Threads.runTogether(2, id -> {
            for (int round = 0; round < Vm.whenCompiled(ROUNDS, 1); round++) {
                if (id == 0) {
                    cells[0] = fresh(CELLS);
                    Vm.requireCode(Litmus.class, name + "Left");
                    Vm.requireCode(Litmus.class, name + "Right");
                }
                meet(phaser);
                (id == 0 ? left : right).act(cells[0]);
                meet(phaser);
                if (id == 0) {
                    forbidden[0] += Arrays.stream(cells[0]).filter(isForbidden).count();
                }
            }
        });
        return forbidden[0];
    }

    /** Spins for a while, since a thread that was parked would start too late for the race. */
    static void meet(Phaser phaser) {
        int phase = phaser.arrive();
        for (long end = System.nanoTime() + 2_000_000; phaser.getPhase() == phase && System.nanoTime() < end; ) {
            Thread.onSpinWait();
        }
        phaser.awaitAdvance(phase);
    }

    static boolean neitherSawTheOther(Cell cell) { return cell.left == 0 && cell.right == 0; }

    static void volatileLeft(Cell[] cells) { for (Cell c : cells) { c.first = 1; c.left = c.second; } }
    static void volatileRight(Cell[] cells) { for (Cell c : cells) { c.second = 1; c.right = c.first; } }

    @Scenario public static long volatileStoresPrecedeLaterLoads() throws Throwable {
        return race("volatile", Litmus::volatileLeft, Litmus::volatileRight, Litmus::neitherSawTheOther);
    }

    static void handleLeft(Cell[] cells) { for (Cell c : cells) { X.setVolatile(c, 1); c.left = (int) Y.getVolatile(c); } }
    static void handleRight(Cell[] cells) { for (Cell c : cells) { c.y = 1; VarHandle.fullFence(); c.right = c.x; } }

    @Scenario public static long handlesAndFencesOrderStoresToo() throws Throwable {
        return race("handle", Litmus::handleLeft, Litmus::handleRight, Litmus::neitherSawTheOther);
    }

    static void messageLeft(Cell[] cells) { for (Cell c : cells) { c.x = 1; c.first = 1; } }
    static void messageRight(Cell[] cells) { for (Cell c : cells) { c.y = c.x; c.left = c.first; c.right = c.x; } }

    static boolean sawFlagWithoutData(Cell cell) { return cell.left == 1 && cell.right == 0; }

    @Scenario public static long aVolatileFlagPublishesEarlierStores() throws Throwable {
        return race("message", Litmus::messageLeft, Litmus::messageRight, Litmus::sawFlagWithoutData);
    }

    static void releaseLeft(Cell[] cells) { for (Cell c : cells) { c.x = 1; Y.setRelease(c, 1); } }

    static void releaseRight(Cell[] cells) {
        for (Cell c : cells) {
            int early = c.x, flag = (int) Y.getAcquire(c);
            c.right = c.x | early;
            c.left = flag;
        }
    }

    @Scenario public static long releaseAndAcquirePublishToo() throws Throwable {
        return race("release", Litmus::releaseLeft, Litmus::releaseRight, Litmus::sawFlagWithoutData);
    }

    static void finalLeft(Cell[] cells) { for (Cell c : cells) { c.frozen = new Frozen(7); c.array = new int[5]; } }

    static void finalRight(Cell[] cells) {
        for (Cell c : cells) {
            Frozen frozen = c.frozen;
            int[] array = c.array;
            c.left = frozen == null ? 14 : frozen.number + frozen.numbers[0];
            c.right = array == null ? 5 : array.length + array[4];
        }
    }

    @Scenario public static long aRaceShowsFinalFieldsAndZeros() throws Throwable {
        return race("final", Litmus::finalLeft, Litmus::finalRight, cell -> cell.left != 14 || cell.right != 5);
    }

    static void atomicLeft(Cell[] cells) { for (Cell c : cells) { c.left = X.compareAndSet(c, 0, 1) ? 1 : 0; Y.getAndAdd(c, 1); } }
    static void atomicRight(Cell[] cells) { for (Cell c : cells) { c.right = 1 - (int) X.getAndSet(c, 1); Y.getAndAdd(c, 1); } }

    @Scenario public static long atomicUpdatesHaveOneWinner() throws Throwable {
        return race("atomic", Litmus::atomicLeft, Litmus::atomicRight, cell -> cell.left + cell.right != 1 || cell.y != 2);
    }

    static void lockLeft(Cell[] cells) { for (Cell c : cells) synchronized (c) { c.x++; c.y++; } }

    static void lockRight(Cell[] cells) {
        for (Cell c : cells) {
            c.left = c.x;
            synchronized (c) { c.right = c.x++ - c.y++; }
        }
    }

    @Scenario public static long locksExcludeAndPublish() throws Throwable {
        return race("lock", Litmus::lockLeft, Litmus::lockRight, cell -> cell.x != 2 || cell.y != 2 || cell.right != 0);
    }

    static void takeTurns(Cell cell, int parity, int turns) throws InterruptedException {
        for (int turn = 0; turn < turns; turn++) {
            synchronized (cell) {
                while (cell.x % 2 != parity) cell.wait();
                cell.y += cell.x++ % 2 == 0 ? 3 : -3;
                cell.notifyAll();
            }
        }
    }

    @Scenario public static boolean waitingThreadsTakeTurns() throws Throwable {
        Vm.optimise(Litmus.class, "takeTurns", 3, () -> {
            Cell cell = new Cell();
            Threads.runTogether(2, id -> takeTurns(cell, id, 100));
        });
        Cell cell = new Cell();
        Threads.runTogether(4, id -> takeTurns(cell, id % 2, 5 * ROUNDS));
        return cell.x == 20 * ROUNDS && cell.y == 0;
    }
}
