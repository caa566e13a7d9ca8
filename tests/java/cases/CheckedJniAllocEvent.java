// jdk 25 -Xbatch -Xcheck:jni --enable-native-access=ALL-UNNAMED -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,CheckedJniAllocEvent::count
// compiles CheckedJniAllocEvent.count
// With -Xcheck:jni each compiler thread makes its scratch array with JVM_NewArray, which posts VMObjectAlloc there. An agent whose callback calls Java aborts the JVM.
public class CheckedJniAllocEvent {
    static int events;

    static int count(int i) { return i * 31 + events; }

    static void allocated(long jvmti, long jni, long thread, long object, long type, long size) { events++; }

    public static void main(String[] args) throws Throwable {
        Jvmti.watchAllocations(CheckedJniAllocEvent.class, "allocated");
        for (int i = 0; i < 300_000; i++) count(i);
        System.out.println("ok");
    }
}
