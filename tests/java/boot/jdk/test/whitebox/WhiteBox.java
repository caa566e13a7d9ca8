package jdk.test.whitebox;

import java.lang.reflect.Executable;

/**
 * The few natives of HotSpot's testing interface that the harness uses. HotSpot binds them by this class's name if
 * it is on the boot class path, and prints a warning for each of the others.
 */
public final class WhiteBox {
    static {
        registerNatives();
    }

    private static native void registerNatives();

    public native boolean enqueueMethodForCompilation0(Executable method, int level, int entryBci);

    public native int getMethodCompilationLevel0(Executable method, boolean osr);

    /** Null, or a record with the compilation's id at index 3. */
    public native Object[] getNMethod0(Executable method, boolean osr);

    public native int deoptimizeMethod0(Executable method, boolean osr);

    public native void clearMethodState0(Executable method);

    public native int deoptimizeFrames(boolean discardCode);

    public native boolean testSetDontInlineMethod0(Executable method, boolean value);

    /** The address, or 0 if there is no room. */
    public native long allocateCodeBlob(int size, int heap);

    public native void freeCodeBlob(long address);

    public native void youngGC();

    public native void fullGC();

    public native void concurrentGCAcquireControl0();

    public native boolean concurrentGCRunTo0(String breakpoint);

    public native void concurrentGCRunToIdle0();

    public native void concurrentGCReleaseControl0();

    public native Boolean getBooleanVMFlag(String name);
}
