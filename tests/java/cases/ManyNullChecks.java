// jdk 25 -Xbatch
// compiles ManyNullChecks.walk
// On 25 an nmethod's dependencies and implicit exceptions must fit in 64 KiB. Inlining makes more than 8191 null checks, and HotSpot aborts.
public class ManyNullChecks {
    static final class N { N n; }

    static N t(N a) { return u(u(a)); }
    static N u(N a) { return a.n.n; }
    static N v(N a) { return t(t(a)); }

    static N walk(N a) {
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        a = v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(v(a)))))))))))))))))))))))));
        return a;
    }

    public static void main(String[] args) {
        N ring = new N();
        ring.n = ring;
        for (int i = 0; i < 20_000; i++) walk(ring);
        System.out.println("ok");
    }
}
