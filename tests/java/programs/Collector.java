package programs;

import harness.Scenario;
import harness.Vm;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** What the garbage collector needs of code: barriers, polls and oop maps. */
public final class Collector {
    static final class Box {
        Box inner;
        final long value;

        Box(long value) { this.value = value; }
    }

    static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(Box[].class);
    static final int SLOTS = 4096;
    static Box root;
    static volatile Object sink;

    /** One way of storing for each slot, so that no barrier's card covers for another's. */
    static void store(Box[] array, Box[] holders, int way, int slot, long value) {
        Box fresh = new Box(value);
        switch (way) {
            case 0 -> array[slot] = fresh;
            case 1 -> holders[slot].inner = fresh;
            case 2 -> ELEMENT.setVolatile(array, slot, fresh);
            case 3 -> ELEMENT.compareAndSet(array, slot, array[slot], fresh);
            // With its result dropped, this would stay a call.
            case 4 -> sink = (Box) ELEMENT.getAndSet(array, slot, fresh);
            case 5 -> System.arraycopy(new Box[] {fresh}, 0, array, slot, 1);
            default -> root = fresh;
        }
    }

    @Scenario public static long oldObjectsKeepYoungOnes() throws Throwable {
        Box[] array = new Box[SLOTS], holders = new Box[SLOTS];
        java.util.Arrays.setAll(holders, Box::new);
        int[] turn = {0};
        Vm.optimise(Collector.class, "store", () -> store(array, holders, turn[0]++ % 7, 0, 0));
        System.gc();
        long sum = 0;
        for (int round = 0; round < 28; round++) {
            int way = round % 7, slot = 1 + round * 131;
            store(array, holders, way, slot, round + 1000);
            overwriteYoungGeneration();
            sum = sum * 31 + (way == 1 ? holders[slot].inner : way == 6 ? root : array[slot]).value;
        }
        return sum;
    }

    static void overwriteYoungGeneration() {
        Vm.collectYoung();
        for (int i = 0; i < 300; i++) {
            sink = new long[500];
        }
    }

    static Box[] largeArrayOfFreshObjects(int length) {
        Box first = new Box(1);
        Box[] array = new Box[length];
        array[0] = first;
        array[length - 1] = new Box(2);
        return array;
    }

    /** Such an array starts its life in the old generation. */
    @Scenario public static long storesIntoAFreshLargeArray() throws Throwable {
        Vm.optimise(Collector.class, "largeArrayOfFreshObjects", () -> largeArrayOfFreshObjects(5));
        long sum = 0;
        for (int round = 0; round < 3; round++) {
            Box[] array = largeArrayOfFreshObjects(3_000_000);
            overwriteYoungGeneration();
            sum += array[0].value + array[array.length - 1].value;
        }
        return sum;
    }

    static void unlink(Box[] from, Box[] to, WeakReference<?>[] weak) {
        for (int i = 0; i < from.length; i++) {
            Box moved = from[i].inner;
            from[i].inner = null;
            moved.inner = (Box) weak[i].get();
            to[i] = moved;
        }
    }

    static Box[] chains(int count) {
        Box[] heads = new Box[count];
        for (int i = 0; i < count; i++) {
            heads[i] = new Box(-1);
            heads[i].inner = new Box(i);
        }
        return heads;
    }

    static WeakReference<?>[] weakly(Box[] boxes) {
        return java.util.Arrays.stream(boxes).map(WeakReference::new).toArray(WeakReference[]::new);
    }

    /** While marking waits at its start, the only paths to some objects move to where it will not look. */
    @Scenario public static long objectsMovedDuringMarkingSurvive() throws Throwable {
        Box[] few = chains(3);
        Vm.optimise(Collector.class, "unlink", () -> unlink(chains(3), new Box[3], weakly(few)));
        Box[] from = chains(SLOTS);
        Box[][] strong = {chains(SLOTS)}, to = new Box[1][];
        WeakReference<?>[] weak = weakly(strong[0]);
        System.gc();
        strong[0] = null;
        Vm.duringMarking(() -> unlink(from, to[0] = new Box[SLOTS], weak));
        overwriteYoungGeneration();
        long sum = 0;
        for (int i = 0; i < SLOTS; i++) {
            sum += to[0][i].value + (to[0][i].inner == weak[i].get() ? 0 : 1_000_000);
        }
        return sum;
    }

    static void overwrite(Box[] from, Box[] to) {
        for (int i = 0; i < from.length; i++) {
            to[i] = from[i];
            from[i] = null;
        }
    }

    @Scenario public static long elementsMovedDuringMarkingSurvive() throws Throwable {
        Vm.optimise(Collector.class, "overwrite", () -> overwrite(chains(3), new Box[3]));
        Box[] from = chains(SLOTS);
        Box[][] to = new Box[1][];
        System.gc();
        Vm.duringMarking(() -> overwrite(from, to[0] = new Box[SLOTS]));
        overwriteYoungGeneration();
        return java.util.Arrays.stream(to[0]).mapToLong(box -> box.inner.value).sum();
    }

    record Wrapper(Box box) {}

    /** The first read serves for the second, so the box lives across the call though no local has it. */
    static long readTwice(Wrapper wrapper, Runnable collect) {
        boolean isThere = wrapper.box() != null;
        collect.run();
        return isThere ? wrapper.box().value : -1;
    }

    static Box storeAfterACall(Runnable collect) {
        Box holder = new Box(0);
        sink = holder;
        collect.run();
        holder.inner = root;
        return holder;
    }

    @Scenario public static long whatIsHeldAcrossACallMayMoveAndAge() throws Throwable {
        Later later = new Later();
        Vm.optimise(Collector.class, "readTwice", () -> readTwice(new Wrapper(new Box(1)), later));
        Vm.optimise(Collector.class, "storeAfterACall", () -> storeAfterACall(later));
        later.action = () -> { for (int i = 0; i < 3; i++) overwriteYoungGeneration(); };
        long moved = readTwice(new Wrapper(new Box(7)), later);
        later.action = () -> { System.gc(); root = new Box(8); };
        Box holder = storeAfterACall(later);
        root = null;
        for (int i = 0; i < 3; i++) overwriteYoungGeneration();
        return moved * 100 + holder.inner.value;
    }

    static long spin(AtomicBoolean stop, Box a, Box b, int[] array) {
        Box c = new Box(3), d = new Box(4);
        long rounds = 0;
        do {
            for (int i = 0; i < array.length; i++) {
                Box swapped = a;
                a = b; b = c; c = d; d = swapped;
                array[i] += a.value + b.value + c.value + d.value;
            }
            rounds++;
        } while (!stop.get());
        return array[array.length - 1] == (int) (10 * rounds) ? a.value * b.value * c.value * d.value : -1;
    }

    /** The loop makes no call, so only its poll lets the collector run, which moves what is in its registers. */
    @Scenario public static long loopsReachSafepoints() throws Throwable {
        AtomicBoolean stop = new AtomicBoolean(true);
        int[] calls = {0};
        Vm.optimise(Collector.class, "spin", () -> spin(stop, new Box(1), new Box(2), new int[1 + calls[0]++ % 9]));
        long[] result = {0};
        for (int round = 0; round < 4; round++) {
            stop.set(false);
            Threads.runTogether(2, id -> {
                if (id == 0) {
                    result[0] += spin(stop, new Box(1), new Box(2), new int[1000]);
                    return;
                }
                for (int i = 0; i < 4; i++) {
                    Thread.sleep(5);
                    overwriteYoungGeneration();
                }
                stop.set(true);
            });
        }
        return result[0];
    }

    static Box tree(int depth) {
        Box box = new Box(depth);
        if (depth > 0) {
            Box left = tree(depth - 1), right = tree(depth - 1);
            box.inner = new Box(left.inner == null ? 1 : left.inner.value + right.inner.value + left.value);
        }
        return box;
    }

    @Scenario public static long collectionsAtAllocations() throws Throwable {
        Vm.optimise(Collector.class, "tree", () -> tree(3));
        long[] sums = new long[3];
        Threads.runTogether(3, id -> sums[id] = tree(19).inner.value);
        return sums[0] + sums[1] + sums[2];
    }

    static boolean clearedBetweenLoads(WeakReference<Object> weak, Runnable collect) {
        boolean before = weak.get() != null;
        collect.run();
        return before && weak.get() == null && weak.refersTo(null);
    }

    @Scenario public static boolean referentIsLoadedAfresh() throws Throwable {
        Later later = new Later();
        Vm.optimise(Collector.class, "clearedBetweenLoads", () -> clearedBetweenLoads(new WeakReference<>("kept"), later));
        later.action = System::gc;
        return clearedBetweenLoads(new WeakReference<>(new Object()), later);
    }

    static boolean fenced(Runnable collect) {
        Object object = new Object();
        WeakReference<Object> weak = new WeakReference<>(object);
        collect.run();
        boolean alive = weak.get() != null;
        Reference.reachabilityFence(object);
        return alive;
    }

    @Scenario public static boolean reachabilityFenceKeepsAlive() throws Throwable {
        Later later = new Later();
        Vm.optimise(Collector.class, "fenced", () -> fenced(later));
        later.action = System::gc;
        return fenced(later);
    }

    static final class Finalised {
        final CountDownLatch latch;

        Finalised(CountDownLatch latch) { this.latch = latch; }
        @SuppressWarnings({"deprecation", "removal"}) @Override protected void finalize() { latch.countDown(); }
    }

    static void abandon(CountDownLatch latch) {
        new Finalised(latch);
    }

    @Scenario public static boolean finalisersRun() throws Throwable {
        Vm.optimise(Collector.class, "abandon", () -> abandon(new CountDownLatch(1)));
        CountDownLatch latch = new CountDownLatch(1);
        abandon(latch);
        System.gc();
        return latch.await(60, TimeUnit.SECONDS);
    }
}
