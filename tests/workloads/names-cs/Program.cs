// Methods whose code refers to one thing each. EDITED changes one word in most of them.
// It runs them all in turn until its standard input ends.
using System;
using System.Runtime.CompilerServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

interface IShape { int Sides(); int Corners(); }
abstract class Shape { public int Id; public abstract int Area(); public abstract int Girth(); }

sealed class Circle : Shape, IShape
{
    public long Radius, Weight;
    public Point Centre;
    public Circle Next;
    public Holder Holder;
    public override int Area() => 3;
    public override int Girth() => 6;
    public int Sides() => 1;
    public int Corners() => 0;
}

sealed class Square { }
sealed class Holder { public long First, Second; }
struct Point { public int X, Y; }
struct Pair { public Holder Left, Right; }

static class Mine { [ThreadStatic] public static int Count; [ThreadStatic] public static object Last; }
static class Yours { [ThreadStatic] public static int Count; [ThreadStatic] public static object Last; }
static class Box<T> { }
static class Bag<T> { }

static class PerType<T> { public static int Count; }

static class Shelf<T>
{
    [MethodImpl(NoInlining)] public static Type Other() => typeof(Bag<T>);
    [MethodImpl(NoInlining)] public static Type Slot() => typeof(Box<T>);
}

static class Words
{
    const MethodImplOptions Apart = NoInlining;
    public static int Apples = 1, Pears = 2;
    public static object Last;
    static readonly Holder holder = new Holder();
    public static readonly string Secret = string.Intern(Environment.GetEnvironmentVariable("WORDS_SECRET") ?? "");

    [MethodImpl(Apart)] static int Use(object value) => value == null ? 0 : 1;
    [MethodImpl(Apart)] static void ThrowA() => throw new InvalidOperationException();
    [MethodImpl(Apart)] static void ThrowB() => throw new InvalidOperationException();

#if EDITED
    [MethodImpl(Apart)] public static bool Class(object o) => o is Square;
    [MethodImpl(Apart)] public static int String() => Use("farewell") + 1;
    [MethodImpl(Apart)] public static int Static() => Pears;
    [MethodImpl(Apart)] public static int GenericStatic() => PerType<double>.Count;
    [MethodImpl(Apart)] public static long Constant(long n) => n ^ 0x123456789100;
    [MethodImpl(Apart)] public static int Throw(int n) { if (n < 0) ThrowB(); return n; }
    [MethodImpl(Apart)] public static int Table(int n) => "abcdefgz"u8[n & 7];
    [MethodImpl(Apart)] public static int Interface(IShape shape) => shape.Corners() + 1;
    [MethodImpl(Apart)] public static int Virtual(Shape shape) => shape.Girth() + 1;
    [MethodImpl(Apart)] public static long Field(Circle circle) => circle.Next.Weight;
    [MethodImpl(Apart)] public static int ThreadNumber() => Yours.Count;
    [MethodImpl(Apart)] public static object ThreadObject() => Yours.Last;
    [MethodImpl(Apart)] public static Type Shared<T>() => typeof(Bag<T>);
#else
    [MethodImpl(Apart)] public static bool Class(object o) => o is Circle;
    [MethodImpl(Apart)] public static int String() => Use("greeting") + 1;
    [MethodImpl(Apart)] public static int Static() => Apples;
    [MethodImpl(Apart)] public static int GenericStatic() => PerType<long>.Count;
    [MethodImpl(Apart)] public static long Constant(long n) => n ^ 0x123456789000;
    [MethodImpl(Apart)] public static int Throw(int n) { if (n < 0) ThrowA(); return n; }
    [MethodImpl(Apart)] public static int Table(int n) => "abcdefgh"u8[n & 7];
    [MethodImpl(Apart)] public static int Interface(IShape shape) => shape.Sides() + 1;
    [MethodImpl(Apart)] public static int Virtual(Shape shape) => shape.Area() + 1;
    [MethodImpl(Apart)] public static long Field(Circle circle) => circle.Next.Radius;
    [MethodImpl(Apart)] public static int ThreadNumber() => Mine.Count;
    [MethodImpl(Apart)] public static object ThreadObject() => Mine.Last;
    [MethodImpl(Apart)] public static Type Shared<T>() => typeof(Box<T>);
#endif

    [MethodImpl(Apart)] public static int Folded() => Use(Secret) + 1;
    [MethodImpl(Apart)] public static int Delegate(Func<int, int> f) => f(1) + 1;
    [MethodImpl(Apart)] public static int Generic<T>(T value) => Use(typeof(T)) + 1;

    [MethodImpl(Apart)] public static int Checked(double scale, object o) => o.GetType() == typeof(Circle) ? Unsafe.As<Circle>(o).Centre.Y + Unsafe.As<Circle>(o).Id : 0;
    [MethodImpl(Apart)] static Pair MakePair(int a, int b, Circle c) => new Pair { Left = holder, Right = holder };
    // On x86-64 the pair's second half comes back in the register that held the circle.
    [MethodImpl(Apart)] public static long Returned(int a, int b, Circle c) => MakePair(a, b, c).Right.First;

    [MethodImpl(Apart)]
    public static object Helpers(object[] all, int n)
    {
        if (n == -1) Unsafe.CopyBlock(ref Unsafe.NullRef<byte>(), ref Unsafe.NullRef<byte>(), (uint)all.Length);
        if (n == -2) throw new Exception("never thrown");
        all[0] = new int[n & 1, 1];
        return new Circle[n & 1];
    }

    [MethodImpl(Apart)]
    public static int Checks(int[] numbers, int n)
    {
        if (n < 0) throw new ArgumentException("never made");
        Last = new Square();
        return checked(numbers[n & 7] + n);
    }
}

static class Program
{
    static volatile bool done;

    [ThreadStatic] static long detours;
    [ThreadStatic] static object lastDetour;

    [MethodImpl(NoInlining)]
    static void Detour() { detours++; lastDetour = Shelf<string>.Other(); }

    static void Main()
    {
        new Thread(() => { Console.In.ReadToEnd(); done = true; }).Start();
        RuntimeHelpers.RunClassConstructor(typeof(Words).TypeHandle);
        var circle = new Circle();
        circle.Next = circle;
        var objects = new object[1];
        var numbers = new int[8];
        var text = new System.Text.StringBuilder();
        Func<int, int> next = n => n + 1;
        Action<int>[] steps = {
            n => Words.Class(circle), n => Words.String(), n => Words.Static(), n => Words.GenericStatic(),
            n => Words.Constant(n), n => Words.Throw(n), n => Words.Table(n), n => Words.Interface(circle),
            n => Words.Virtual(circle), n => Words.Folded(), n => Words.Delegate(next), n => Words.Generic(n),
            n => Words.Generic(0.5), n => Words.Checks(numbers, n), n => text.Length = 0,
            n => Words.Field(circle), n => Words.ThreadNumber(), n => Words.ThreadObject(), n => Words.Shared<string>(),
            n => Words.Checked(1, circle), n => Words.Returned(n, n, circle), n => { if (n % 2 == 0) Words.Helpers(objects, n); },
            n => Shelf<string>.Slot(),
        };
        // The runtime numbers classes with thread statics, and slots of dictionaries, as it meets them.
        // And .NET 10 calls a helper directly once that has run.
        if (Environment.GetEnvironmentVariable("WORDS_DETOUR") != null) Detour();
        for (int round = 0; !done; round++) {
            foreach (var step in steps)
                for (int n = 0; n < 20000; n++) step(n);
            GC.Collect();
            if (round == 0) Console.WriteLine($"running as {Environment.ProcessId}");
        }
    }
}
