package trusted;

import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.ForceInline;

/** On the boot class path, where HotSpot honours these annotations. */
public class Annotated {
    public int tiny() { return 1; }

    @DontInline public int tinyButForbidden() { return 1; }

    public long large(long a) {
        a = a * a + (a >> 1); a = a * a + (a >> 2); a = a * a + (a >> 3); a = a * a + (a >> 4);
        a = a * a + (a >> 5); a = a * a + (a >> 6); a = a * a + (a >> 7); a = a * a + (a >> 8);
        a = a * a + (a >> 9); a = a * a + (a >> 10); a = a * a + (a >> 11); a = a * a + (a >> 12);
        a = a * a + (a >> 13); a = a * a + (a >> 14); a = a * a + (a >> 15); a = a * a + (a >> 16);
        a = a * a + (a >> 17); a = a * a + (a >> 18); a = a * a + (a >> 19); a = a * a + (a >> 20);
        a = a * a + (a >> 21); a = a * a + (a >> 22); a = a * a + (a >> 23); a = a * a + (a >> 24);
        a = a * a + (a >> 25); a = a * a + (a >> 26); a = a * a + (a >> 27); a = a * a + (a >> 28);
        a = a * a + (a >> 29); a = a * a + (a >> 30); a = a * a + (a >> 31); a = a * a + (a >> 32);
        a = a * a + (a >> 33); a = a * a + (a >> 34); a = a * a + (a >> 35); a = a * a + (a >> 36);
        a = a * a + (a >> 37); a = a * a + (a >> 38); a = a * a + (a >> 39); a = a * a + (a >> 40);
        a = a * a + (a >> 41); a = a * a + (a >> 42); a = a * a + (a >> 43); a = a * a + (a >> 44);
        a = a * a + (a >> 45); a = a * a + (a >> 46); a = a * a + (a >> 47); a = a * a + (a >> 48);
        a = a * a + (a >> 49); a = a * a + (a >> 50); a = a * a + (a >> 51); a = a * a + (a >> 52);
        a = a * a + (a >> 53); a = a * a + (a >> 54); a = a * a + (a >> 55); a = a * a + (a >> 56);
        return a;
    }

    @ForceInline public long largeButForced(long a) {
        a = a * a + (a >> 1); a = a * a + (a >> 2); a = a * a + (a >> 3); a = a * a + (a >> 4);
        a = a * a + (a >> 5); a = a * a + (a >> 6); a = a * a + (a >> 7); a = a * a + (a >> 8);
        a = a * a + (a >> 9); a = a * a + (a >> 10); a = a * a + (a >> 11); a = a * a + (a >> 12);
        a = a * a + (a >> 13); a = a * a + (a >> 14); a = a * a + (a >> 15); a = a * a + (a >> 16);
        a = a * a + (a >> 17); a = a * a + (a >> 18); a = a * a + (a >> 19); a = a * a + (a >> 20);
        a = a * a + (a >> 21); a = a * a + (a >> 22); a = a * a + (a >> 23); a = a * a + (a >> 24);
        a = a * a + (a >> 25); a = a * a + (a >> 26); a = a * a + (a >> 27); a = a * a + (a >> 28);
        a = a * a + (a >> 29); a = a * a + (a >> 30); a = a * a + (a >> 31); a = a * a + (a >> 32);
        a = a * a + (a >> 33); a = a * a + (a >> 34); a = a * a + (a >> 35); a = a * a + (a >> 36);
        a = a * a + (a >> 37); a = a * a + (a >> 38); a = a * a + (a >> 39); a = a * a + (a >> 40);
        a = a * a + (a >> 41); a = a * a + (a >> 42); a = a * a + (a >> 43); a = a * a + (a >> 44);
        a = a * a + (a >> 45); a = a * a + (a >> 46); a = a * a + (a >> 47); a = a * a + (a >> 48);
        a = a * a + (a >> 49); a = a * a + (a >> 50); a = a * a + (a >> 51); a = a * a + (a >> 52);
        a = a * a + (a >> 53); a = a * a + (a >> 54); a = a * a + (a >> 55); a = a * a + (a >> 56);
        return a;
    }
}
