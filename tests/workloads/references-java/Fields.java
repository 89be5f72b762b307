/** A loop in which C2 keeps the bytecode of only some accesses to fields. It runs until the input ends. */
public class Fields {
    interface Tax { int on(Item item); }
    static final class Flat implements Tax { int rate = 3; public int on(Item item) { return item.price * rate; } }
    static final class None implements Tax { public int on(Item item) { return 0; } }
    static final class Item { int price = 5; Object name; }
    static final class Cart { Item[] items = {new Item(), new Item()}; Tax tax = new Flat(); Item last; }

    static long hot(Cart cart) {
        long sum = 0;
        for (int i = 0; i < cart.items.length; i++) {
            Item item = cart.items[i];
            if (item.name == null) sum += cart.tax.on(item);
            cart.last = item;
        }
        return sum;
    }

    public static void main(String[] arguments) {
        new Thread(Words::awaitEndOfInput).start();
        Cart cart = new Cart();
        for (long sum = new None().on(null); !Words.done && sum >= 0;) sum += hot(cart);
    }
}
