import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.nio.file.Path;
import java.util.Collections;

/** A native agent whose callback is a Java method. On a compiler thread, which may run no Java code, it aborts the JVM. */
final class Jvmti {
    private static final int VM_OBJECT_ALLOC = 84, FIRST_EVENT = 50, VERSION_1 = 0x30010000;
    private static final long CAN_GENERATE_VM_OBJECT_ALLOC_EVENTS = 1L << 29;
    /** The functions are numbered from 1. */
    private static final int GET_ENV = 7, SET_EVENT_NOTIFICATION_MODE = 2, SET_EVENT_CALLBACKS = 122, ADD_CAPABILITIES = 142;

    /** The callback is a static method that takes the event's six arguments, as longs. */
    static void watchAllocations(Class<?> holder, String callback) throws Throwable {
        Arena arena = Arena.global();
        var jvm = SymbolLookup.libraryLookup(Path.of(System.getProperty("java.home"), "lib/server/libjvm.so"), arena);
        long out = arena.allocate(16, 8).address();
        call(jvm.find("JNI_GetCreatedJavaVMs").get().address(), out, 1, out + 8, 0);
        long vm = word(out);
        call(function(vm, GET_ENV), vm, out, VERSION_1, 0);
        long env = word(out);
        MemorySegment capabilities = arena.allocate(16, 8);
        capabilities.set(JAVA_LONG, 0, CAN_GENERATE_VM_OBJECT_ALLOC_EVENTS);
        call(function(env, ADD_CAPABILITIES), env, capabilities.address(), 0, 0);
        var type = FunctionDescriptor.ofVoid(Collections.nCopies(6, JAVA_LONG).toArray(MemoryLayout[]::new));
        var stub = Linker.nativeLinker().upcallStub(MethodHandles.lookup().findStatic(holder, callback, type.toMethodType()), type, arena);
        // Links what the upcall needs, before an event can come.
        var warm = Linker.nativeLinker().downcallHandle(stub, type);
        for (int i = 0; i < 300; i++) warm.invokeExact(0L, 0L, 0L, 0L, 0L, 0L);
        MemorySegment callbacks = arena.allocate(8 * (VM_OBJECT_ALLOC - FIRST_EVENT + 1), 8);
        callbacks.setAtIndex(ADDRESS, VM_OBJECT_ALLOC - FIRST_EVENT, stub);
        call(function(env, SET_EVENT_CALLBACKS), env, callbacks.address(), callbacks.byteSize(), 0);
        call(function(env, SET_EVENT_NOTIFICATION_MODE), env, 1, VM_OBJECT_ALLOC, 0);
    }

    private static long word(long address) { return MemorySegment.ofAddress(address).reinterpret(8).get(JAVA_LONG, 0); }

    private static long function(long env, int number) { return word(word(env) + 8L * (number - 1)); }

    private static void call(long function, long a, long b, long c, long d) throws Throwable {
        var type = FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
        int error = (int) Linker.nativeLinker().downcallHandle(MemorySegment.ofAddress(function), type).invokeExact(a, b, c, d);
        if (error != 0) throw new AssertionError("error " + error);
    }
}
