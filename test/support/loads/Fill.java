/** Fills 60% of the heap that the JVM chose, and says how large that is. */
public class Fill {
  public static void main(String[] arguments) {
    long heap = Runtime.getRuntime().maxMemory();
    byte[][] pieces = new byte[(int) (heap * 6 / 10 / 65536)][];
    for (int index = 0; index < pieces.length; index++) pieces[index] = new byte[65536];
    System.out.println("filled a heap of " + (heap >> 20) + " MiB");
  }
}
