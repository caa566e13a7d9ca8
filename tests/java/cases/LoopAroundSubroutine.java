// jdk 17 -Xbatch
// compiles Old.sum
// A running loop that calls a subroutine with a field access must get code. The method is called only once.
import java.io.*;
import java.lang.invoke.MethodHandles;

public class LoopAroundSubroutine {
    public static int total;

    // while (n > 0) { jsr add; n--; } return;  add: total += n; ret
    static final int[] CODE = {
        0x1a, 0x9e, 0, 12, 0xa8, 0, 10, 0x84, 0, 0xff, 0xa7, 0xff, 0xf6, 0xb1,
        0x4c, 0xb2, 0, 10, 0x1a, 0x60, 0xb3, 0, 10, 0xa9, 1,
    };

    static byte[] classFile() throws IOException {
        var bytes = new ByteArrayOutputStream();
        var out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe); out.writeInt(48); out.writeShort(14);
        int index = 1;
        for (String name : new String[] {"Old", "java/lang/Object", "LoopAroundSubroutine"}) {
            out.write(1); out.writeUTF(name); out.write(7); out.writeShort(index);
            index += 2;
        }
        out.write(1); out.writeUTF("total"); out.write(1); out.writeUTF("I");
        out.write(12); out.writeShort(7); out.writeShort(8);
        out.write(9); out.writeShort(6); out.writeShort(9);
        for (String text : new String[] {"sum", "(I)V", "Code"}) { out.write(1); out.writeUTF(text); }
        for (int word : new int[] {0x21, 2, 4, 0, 0, 1, 9, 11, 12, 1, 13}) out.writeShort(word);
        out.writeInt(12 + CODE.length); out.writeShort(2); out.writeShort(2); out.writeInt(CODE.length);
        for (int code : CODE) out.write(code);
        out.writeInt(0); out.writeShort(0);
        return bytes.toByteArray();
    }

    public static void main(String[] args) throws Exception {
        MethodHandles.lookup().defineClass(classFile()).getMethod("sum", int.class).invoke(null, 1_000_000);
        System.out.println(total == (int) 500_000_500_000L ? "ok" : "WRONG: " + total);
    }
}
