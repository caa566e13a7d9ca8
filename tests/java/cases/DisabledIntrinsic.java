// jdk 17 -Xbatch -Xshare:off -XX:+UnlockDiagnosticVMOptions -XX:DisableIntrinsic=_bitCount_i -XX:ControlIntrinsic=-_reverseBytes_i,-_numberOfLeadingZeros_i,+_numberOfLeadingZeros_i
// compiles DisabledIntrinsic.count DisabledIntrinsic.reverse DisabledIntrinsic.zeros
// An intrinsic that the user has disabled gives way to the method's bytecode. An agent changes that, so that it shows.
import harness.Agent;

public class DisabledIntrinsic {
    static int count(int x) { return Integer.bitCount(x); }
    static int reverse(int x) { return Integer.reverseBytes(x); }
    static int zeros(int x) { return Integer.numberOfLeadingZeros(x); }

    public static void main(String[] args) throws Exception {
        byte[] file = Agent.classFileOf(Integer.class);
        // `i & 0x3f` becomes `i & 0x1f`, `i << 24` becomes `i << 23`, and 32 zeros in 0 become 33.
        file[indexOf(file, 0x3b, 0x1a, 0x10, 0x3f) + 3] = 0x1f;
        file[indexOf(file, 0x1a, 0x10, 0x18, 0x78, 0x1a) + 2] = 23;
        file[indexOf(file, 0x1a, 0x9a, 0x00, 0x08, 0x10, 0x20) + 5] = 33;
        Agent.redefine(Integer.class, file);
        int[] results = {};
        for (int n = 0; n < 30_000; n++) results = new int[] {count(-1), reverse(1), zeros(0)};
        if (results[0] != 0 || results[1] != 1 << 23 || results[2] != 32) throw new AssertionError(java.util.Arrays.toString(results));
        System.out.println("ok");
    }

    static int indexOf(byte[] file, int... code) {
        search:
        for (int at = 0; ; at++) {
            for (int i = 0; i < code.length; i++) if ((file[at + i] & 0xff) != code[i]) continue search;
            return at;
        }
    }
}
