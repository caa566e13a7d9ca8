// jdk 17 -Xbatch
// compiles EvictedValues.run
// setting cache.session_size=1KiB
// The server has dropped facts that the shim takes for told. Each static final then costs a callback, and after 64 the method is refused for good.
public class EvictedValues {
    static int n;
    static final int
        C0 = ++n, C1 = ++n, C2 = ++n, C3 = ++n, C4 = ++n, C5 = ++n, C6 = ++n, C7 = ++n, C8 = ++n, C9 = ++n, C10 = ++n, C11 = ++n,
        C12 = ++n, C13 = ++n, C14 = ++n, C15 = ++n, C16 = ++n, C17 = ++n, C18 = ++n, C19 = ++n, C20 = ++n, C21 = ++n, C22 = ++n, C23 = ++n,
        C24 = ++n, C25 = ++n, C26 = ++n, C27 = ++n, C28 = ++n, C29 = ++n, C30 = ++n, C31 = ++n, C32 = ++n, C33 = ++n, C34 = ++n, C35 = ++n,
        C36 = ++n, C37 = ++n, C38 = ++n, C39 = ++n, C40 = ++n, C41 = ++n, C42 = ++n, C43 = ++n, C44 = ++n, C45 = ++n, C46 = ++n, C47 = ++n,
        C48 = ++n, C49 = ++n, C50 = ++n, C51 = ++n, C52 = ++n, C53 = ++n, C54 = ++n, C55 = ++n, C56 = ++n, C57 = ++n, C58 = ++n, C59 = ++n,
        C60 = ++n, C61 = ++n, C62 = ++n, C63 = ++n, C64 = ++n, C65 = ++n, C66 = ++n, C67 = ++n, C68 = ++n, C69 = ++n;

    static int first(int x) {
        return x
            + C0 + C1 + C2 + C3 + C4 + C5 + C6 + C7 + C8 + C9 + C10 + C11
            + C12 + C13 + C14 + C15 + C16 + C17 + C18 + C19 + C20 + C21 + C22 + C23
            + C24 + C25 + C26 + C27 + C28 + C29 + C30 + C31 + C32 + C33 + C34 + C35
            + C36 + C37 + C38 + C39 + C40 + C41 + C42 + C43 + C44 + C45 + C46 + C47
            + C48 + C49 + C50 + C51 + C52 + C53 + C54 + C55 + C56 + C57 + C58 + C59
            + C60 + C61 + C62 + C63 + C64 + C65 + C66 + C67 + C68 + C69;
    }

    static int run(int x) {
        return x
            + C0 + C1 + C2 + C3 + C4 + C5 + C6 + C7 + C8 + C9 + C10 + C11
            + C12 + C13 + C14 + C15 + C16 + C17 + C18 + C19 + C20 + C21 + C22 + C23
            + C24 + C25 + C26 + C27 + C28 + C29 + C30 + C31 + C32 + C33 + C34 + C35
            + C36 + C37 + C38 + C39 + C40 + C41 + C42 + C43 + C44 + C45 + C46 + C47
            + C48 + C49 + C50 + C51 + C52 + C53 + C54 + C55 + C56 + C57 + C58 + C59
            + C60 + C61 + C62 + C63 + C64 + C65 + C66 + C67 + C68 + C69;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) first(i);
        for (int i = 0; i < 20_000; i++) run(i);
        System.out.println("ok");
    }
}
