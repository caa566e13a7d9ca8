// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,TruncatedFile::access
// compiles TruncatedFile.access
// An access to a mapped file that has shrunk faults. HotSpot must be able to skip the instruction, and then throws.
import java.io.*;
import java.lang.invoke.*;
import java.nio.*;
import java.nio.channels.FileChannel;

public class TruncatedFile {
    static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
    static final int KINDS = 8;
    static byte[] bytes = new byte[300];
    static double sum;

    static void access(ByteBuffer buffer, int kind, int value) {
        switch (kind) {
            case 0 -> sum += buffer.get(8);
            case 1 -> sum += buffer.getLong(8);
            case 2 -> sum += buffer.getDouble(8);
            case 3 -> buffer.put(8, (byte) value);
            case 4 -> buffer.putShort(8, (short) 3);
            case 5 -> sum += (int) INTS.getAndAdd(buffer, 8, value);
            case 6 -> buffer.get(0, bytes);
            default -> buffer.put(0, bytes);
        }
    }

    public static void main(String[] args) throws Exception {
        var file = new RandomAccessFile("mapped", "rw");
        ByteBuffer buffer = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 8192);
        for (int i = 0; i < 100_000; i++) access(buffer, i % KINDS, i);
        file.setLength(0);
        for (int kind = 0; kind < KINDS; kind++) {
            try {
                access(buffer, kind, 1);
                // The error comes at one of the next calls into the VM.
                for (int i = 0; i < 3; i++) Thread.sleep(new int[1][1][1].length);
                throw new AssertionError("no error for kind " + kind);
            } catch (InternalError expected) {
                sum = 0;
            }
        }
        System.out.println("ok");
    }
}
