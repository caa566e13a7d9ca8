// jdk 25 -Xbatch --enable-native-access=ALL-UNNAMED
// compiles AllocEventOnCompiler.count
// The shim makes a field's array class with JVM_NewArray, which posts VMObjectAlloc on the compiler thread. An agent whose callback calls Java aborts the JVM.
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;

public class AllocEventOnCompiler {
    static final int VM_OBJECT_ALLOC = 84, FIRST_EVENT = 50;
    static int events;

    static class Item { }

    static Item[] all;

    static int count() { return all == null ? 0 : all.length; }

    static void allocated(long jvmti, long jni, long thread, long object, long type, long size) { events++; }

    static long word(long address) { return MemorySegment.ofAddress(address).reinterpret(8).get(JAVA_LONG, 0); }

    static void call(long function, long a, long b, long c, long d) throws Throwable {
        var type = FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
        int error = (int) Linker.nativeLinker().downcallHandle(MemorySegment.ofAddress(function), type).invokeExact(a, b, c, d);
        if (error != 0) throw new AssertionError("error " + error);
    }

    /** The functions of JVMTI are numbered from 1. */
    static long function(long env, int number) { return word(word(env) + 8L * (number - 1)); }

    public static void main(String[] args) throws Throwable {
        Arena arena = Arena.global();
        var jvm = SymbolLookup.libraryLookup(java.nio.file.Path.of(System.getProperty("java.home"), "lib/server/libjvm.so"), arena);
        long out = arena.allocate(16, 8).address();
        call(jvm.find("JNI_GetCreatedJavaVMs").get().address(), out, 1, out + 8, 0);
        long vm = word(out);
        call(function(vm, 7), vm, out, 0x30010000, 0); // GetEnv
        long env = word(out);
        MemorySegment capabilities = arena.allocate(16, 8), callbacks = arena.allocate(8 * 35, 8);
        capabilities.set(JAVA_LONG, 0, 1L << 29); // can_generate_vm_object_alloc_events
        call(function(env, 142), env, capabilities.address(), 0, 0); // AddCapabilities
        var type = FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
        var handler = MethodHandles.lookup().findStatic(AllocEventOnCompiler.class, "allocated", type.toMethodType());
        var stub = Linker.nativeLinker().upcallStub(handler, type, arena);
        // Links what the upcall needs, before an event can come.
        var warm = Linker.nativeLinker().downcallHandle(stub, type);
        for (int i = 0; i < 300; i++) warm.invokeExact(0L, 0L, 0L, 0L, 0L, 0L);
        callbacks.setAtIndex(ADDRESS, VM_OBJECT_ALLOC - FIRST_EVENT, stub);
        call(function(env, 122), env, callbacks.address(), callbacks.byteSize(), 0); // SetEventCallbacks
        call(function(env, 2), env, 1, VM_OBJECT_ALLOC, 0); // SetEventNotificationMode
        for (int i = 0; i < 1000; i++) count(); // C1 would make the array class, if Item were loaded by now
        new Item();
        for (int i = 0; i < 30_000; i++) count();
        System.out.println("ok");
    }
}
