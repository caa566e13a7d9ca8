// jdk 17 -Xbatch
// compiles java/security/MessageDigest.update
// setting filter.skip=*::implCompressMultiBlock0
// The intrinsic asks for the skipped method's profile, which the shim takes for a malformed query, so its callers get no code.
public class SkippedIntrinsic {
    public static void main(String[] args) throws Exception {
        var digest = java.security.MessageDigest.getInstance("SHA-256");
        byte[] bytes = new byte[256];
        for (int i = 0; i < 40_000; i++) digest.update(bytes);
        System.out.println("ok");
    }
}
