// jdk 17 -Xbatch
// compiles Top.spin
// A stack map may give a loop's header `top` on the operand stack. The phi takes the type of the first value, here a reference, and gets an int on the back edge.
import java.io.*;
import java.lang.invoke.MethodHandles;

public class TopOnStack {
    static byte[] classFile() throws IOException {
        var bytes = new ByteArrayOutputStream();
        var out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe);
        out.writeInt(52);
        String[] texts = {"Top", "java/lang/Object", "java/lang/Throwable", "spin", "(ILjava/lang/Throwable;)I", "Code", "StackMapTable"};
        out.writeShort(11);
        for (String text : texts) { out.write(1); out.writeUTF(text); }
        for (int i = 1; i <= 3; i++) { out.write(7); out.writeShort(i); }
        // 0: aload_1; 1: iinc 0 -1; iload_0; ifle 15; 8: aload_1; athrow; 10 (handler): pop; iload_0; goto 1; 15: iload_0; ireturn
        int[] code = {43, 132, 0, -1, 26, 158, 0, 10, 43, 191, 87, 26, 167, -1, -11, 26, 172};
        // The stack is [top] at 1, [Throwable] at 10 and [top] at 15.
        int[] frames = {0, 3, 64 + 1, 0, 64 + 8, 7, 0, 10, 64 + 4, 0};
        for (int word : new int[] {1, 8, 9, 0, 0, 1, 9, 4, 5, 1, 6, 0, 26 + code.length + frames.length, 2, 2, 0, code.length}) out.writeShort(word);
        for (int b : code) out.write(b);
        for (int word : new int[] {1, 8, 10, 10, 0, 1, 7, 0, frames.length}) out.writeShort(word);
        for (int b : frames) out.write(b);
        out.writeShort(0);
        return bytes.toByteArray();
    }

    public static void main(String[] args) throws Exception {
        var spin = MethodHandles.lookup().defineClass(classFile()).getMethod("spin", int.class, Throwable.class);
        Throwable thrown = new Throwable();
        for (int i = 0; i < 30_000; i++) {
            if ((int) spin.invoke(null, 3, thrown) != 0) throw new AssertionError("turn " + i);
        }
        System.out.println("ok");
    }
}
