// The host's classes: construction, members, inheritance, the collector and revocation.

#include "../suite.h"

typedef struct counter {
    rvm_vm *vm;
    int64_t total;
    rvm_value listener;
} counter;

static const rvm_class counter_class = {.struct_size = sizeof counter_class, .name = "tally.Counter", .doc = "Counts."};
static int destroyed;

#define TRY(call)                            \
    do {                                     \
        rvm_status status = call;            \
        if (status != RVM_OK) return status; \
    } while (0)

static counter *new_counter(rvm_vm *vm, int64_t total) {
    counter *made = malloc(sizeof *made);
    *made = (counter){vm, total, rvm_none()};
    return made;
}

// It makes a call that fails, which must disturb nothing.
static void destroy(void *data) {
    counter *self = data;
    rvm_release(self->vm, &self->listener);
    CHECK(rvm_raise(self->vm, "KeyError", "from the destructor") != RVM_OK);
    free(self);
    destroyed++;
}

static rvm_status get(rvm_vm *vm, const rvm_value *object, counter **out) {
    void *data;
    rvm_status status = rvm_object_data(vm, object, &counter_class, &data);
    return *out = data, status;
}

CALLBACK(construct) { return rvm_object_init(vm, &args[0], &counter_class, new_counter(vm, args[1].as.i), destroy); }
CALLBACK(first) { return *out = args[0], RVM_OK; }

CALLBACK(total) {
    counter *self;
    TRY(get(vm, &args[0], &self));
    return *out = rvm_int(self->total), RVM_OK;
}

CALLBACK(set_total) {
    counter *self;
    TRY(get(vm, &args[0], &self));
    return rvm_to_int(vm, &args[1], &self->total);
}

CALLBACK(add) {
    counter *self, *other;
    TRY(get(vm, &args[0], &self));
    if (get(vm, &args[1], &other) != RVM_OK) return rvm_get_global(vm, "NotImplemented", out);
    return rvm_object_new(vm, &counter_class, new_counter(vm, self->total + other->total), destroy, out);
}

CALLBACK(listen_with) {
    counter *self;
    TRY(get(vm, &args[0], &self));
    rvm_release(vm, &self->listener);
    return rvm_object_hold(vm, &args[0], &args[1], &self->listener);
}

CALLBACK(notify) {
    counter *self;
    TRY(get(vm, &args[0], &self));
    return rvm_call(vm, &self->listener, NULL, 0, out);
}

static rvm_value define_counter(rvm_vm *vm) {
    const struct {
        uint32_t kind;
        const char *signature;
        rvm_function function;
    } members[] = {
        {RVM_DEFINE_METHOD, "__init__(self, start=0)", construct},
        {RVM_DEFINE_METHOD, "__len__(self)", total},
        {RVM_DEFINE_METHOD, "__add__(self, other)", add},
        {RVM_DEFINE_METHOD, "listen(self, listener)", listen_with},
        {RVM_DEFINE_METHOD, "notify(self)", notify},
        {RVM_DEFINE_GETTER, "total(self)\n\nThe count.", total},
        {RVM_DEFINE_SETTER, "total(self, value)", set_total},
        {RVM_DEFINE_GETTER, "fixed(self)", total},
        {RVM_DEFINE_CLASS_METHOD, "kind(cls)", first},
        {RVM_DEFINE_FUNCTION, "echo(value)", first},
    };
    rvm_value class;
    CHECK_OK(vm, rvm_class_new(vm, &counter_class, &class));
    for (size_t at = 0; at < COUNT(members); at++) {
        CHECK_OK(vm, rvm_define(vm, &class, members[at].kind, members[at].signature, members[at].function, NULL, NULL));
    }
    CHECK_OK(vm, rvm_set_global(vm, "Counter", &class));
    return class;
}

CASE(members_work_as_a_class_statements_do) {
    rvm_value class = define_counter(vm);
    CHECK(has_repr(vm, class, "<class 'tally.Counter'>"));
    CHECK_PYTHON(vm, "c = Counter(start=2); c.total += 1\nc.total == len(c) == 3 and (c + c).total == 6");
    CHECK_PYTHON(vm, "c.kind() is Counter and c.echo(4) == Counter.echo(4) == 4");
    CHECK_PYTHON(vm, "(Counter.__doc__, Counter.total.__doc__) == ('Counts.', 'The count.')");
    CHECK_PYTHON(vm, "import inspect; str(inspect.signature(c.listen)) == '(listener)'");
    CHECK_PYTHON(vm, "import weakref; weakref.ref(c)() is c");
    CHECK_FAILS(vm, run(vm, "c + 1"), RVM_EXCEPTION, "unsupported operand");
    CHECK_FAILS(vm, run(vm, "c.listen()"), RVM_EXCEPTION, "Counter.listen() missing 1 required");
    CHECK_FAILS(vm, run(vm, "c.fixed = 1"), RVM_EXCEPTION, "property 'fixed' of 'Counter' object has no setter");
    CHECK_FAILS(vm, run(vm, "c.other = 1"), RVM_EXCEPTION, "AttributeError");
    CHECK_FAILS(vm, run(vm, "import copy; copy.copy(c)"), RVM_EXCEPTION, "cannot pickle");
    CHECK_FAILS(vm, rvm_define(vm, &class, RVM_DEFINE_SETTER, "x(a, b)", first, NULL, NULL), RVM_MISUSE, "no getter");
    CHECK_OK(vm, rvm_define(vm, &class, RVM_DEFINE_METHOD, "__eq__(self, other)", first, NULL, NULL));
    CHECK_FAILS(vm, run(vm, "hash(c)"), RVM_EXCEPTION, "unhashable");
}

CASE(scripts_derive_from_a_class) {
    define_counter(vm);
    CHECK_PYTHON(vm, "class Named(Counter):\n"
                     "    def __init__(self, name): super().__init__(7); self.name = name\n"
                     "n = Named('x')\n"
                     "(n.total, n.name, n.kind()) == (7, 'x', Named)");
}

CASE(a_method_never_gets_the_wrong_data) {
    static const rvm_class other_class = {.struct_size = sizeof other_class, .name = "Other"};
    rvm_value other;
    define_counter(vm);
    CHECK(rvm_class_new(vm, &other_class, NULL) == RVM_OK);
    CHECK(rvm_object_new(vm, &other_class, "other", NULL, &other) == RVM_OK);
    CHECK_OK(vm, rvm_set_global(vm, "other", &other));
    CHECK_FAILS(vm, run(vm, "Counter.notify(5)"), RVM_EXCEPTION, "expected tally.Counter, not int");
    CHECK_FAILS(vm, run(vm, "Counter.notify(other)"), RVM_EXCEPTION, "expected tally.Counter, not Other");
    CHECK_FAILS(vm, run(vm, "Counter.__new__(Counter).total"), RVM_EXCEPTION, "has not been initialized");
    CHECK_FAILS(vm, run(vm, "object.__new__(Counter)"), RVM_EXCEPTION, "not safe");
    CHECK_FAILS(vm, run(vm, "type(other)()"), RVM_EXCEPTION, "cannot create 'Other' instances");
    CHECK_FAILS(vm, run(vm, "Counter.__init__(other)"), RVM_EXCEPTION, "expected tally.Counter");
    CHECK_FAILS(vm, run(vm, "c = Counter(1); c.__init__(2)"), RVM_EXCEPTION, "initialized already");
    CHECK(destroyed == 2 && is_int(eval(vm, "c.total"), 1));
    CHECK_FAILS(vm, run(vm, "other.__class__ = Counter; other.total"), RVM_EXCEPTION, "expected tally.Counter");
}

typedef struct labelled {
    const char *label;
    counter counter;
} labelled;

static void *counter_of(void *data) { return &((labelled *)data)->counter; }

CASE(the_host_derives_from_a_class) {
    static const rvm_class derived = {.struct_size = sizeof derived,
                                      .name = "Labelled",
                                      .base = &counter_class,
                                      .to_base = counter_of,
                                      .flags = RVM_CLASS_FINAL | RVM_CLASS_DICT};
    static const rvm_class further = {.struct_size = sizeof further, .name = "Further", .base = &derived};
    static labelled own = {"label", {.total = 8}};
    rvm_value object;
    void *data;
    CHECK_FAILS(vm, rvm_class_new(vm, &derived, NULL), RVM_MISUSE, "base has not been given to rvm_class_new");
    define_counter(vm);
    CHECK_OK(vm, rvm_class_new(vm, &derived, NULL));
    CHECK_OK(vm, rvm_object_new(vm, &derived, &own, NULL, &object));
    CHECK(rvm_object_data(vm, &object, &derived, &data) == RVM_OK && data == &own);
    CHECK_OK(vm, rvm_set_global(vm, "it", &object));
    CHECK_PYTHON(vm, "it.extra = 1\nisinstance(it, Counter) and it.total == 8");
    CHECK_FAILS(vm, run(vm, "class Sub(type(it)): pass"), RVM_EXCEPTION, "not an acceptable base type");
    CHECK_FAILS(vm, rvm_class_new(vm, &further, NULL), RVM_EXCEPTION, "not an acceptable base type");
    object = eval(vm, "type(it)()");
    CHECK_FAILS(vm, rvm_object_data(vm, &object, &derived, &data), RVM_EXCEPTION, "TypeError");
}

BARE_CASE(each_object_is_destroyed_once) {
    rvm_vm *vm = start();
    define_counter(vm);
    CHECK(run(vm, "Counter()") == RVM_OK && destroyed == 1);
    CHECK_FAILS(vm, run(vm, "[Counter(), 1 / 0]"), RVM_EXCEPTION, "ZeroDivisionError");
    CHECK(destroyed == 2);
    rvm_value object = eval(vm, "import sys; kept = Counter(); sys.kept = Counter(); Counter()");
    CHECK(rvm_raise(vm, "OSError", "unread") == RVM_EXCEPTION);
    rvm_release(vm, &object);
    CHECK(destroyed == 3 && strstr(rvm_error_text(vm), "unread"));
    CHECK(rvm_free(vm) == RVM_OK && destroyed == 5);
}

CASE(cycles_through_held_values_are_collected) {
    define_counter(vm);
    CHECK_OK(vm, run(vm, "def make():\n"
                         "    c = Counter(4)\n"
                         "    for _ in range(100): c.listen(lambda: c.total)\n"
                         "    return c\n"
                         "c = make()"));
    CHECK(rvm_collect(vm) == RVM_OK && destroyed == 0 && is_int(eval(vm, "c.notify()"), 4));
    CHECK(run(vm, "del c") == RVM_OK && rvm_collect(vm) == RVM_OK && destroyed == 1);
    CHECK(run(vm, "c = Counter(); c.listen(c); del c") == RVM_OK && rvm_collect(vm) == RVM_OK && destroyed == 2);
}

CASE(a_held_value_lasts_as_long_as_its_holder) {
    define_counter(vm);
    rvm_value holder = eval(vm, "Counter()"), kept = eval(vm, "Counter()"), copy, list = eval(vm, "[]");
    CHECK_OK(vm, rvm_object_hold(vm, &holder, &kept, NULL));
    CHECK_OK(vm, rvm_object_hold(vm, &holder, &list, &copy));
    CHECK_FAILS(vm, rvm_object_hold(vm, &list, &kept, NULL), RVM_EXCEPTION, "TypeError");
    rvm_release(vm, &kept);
    CHECK(destroyed == 0);
    rvm_release(vm, &holder);
    CHECK(destroyed == 2);
    CHECK_FAILS(vm, rvm_length(vm, &copy, NULL), RVM_MISUSE, "released");
}

CASE(a_revoked_object_raises) {
    define_counter(vm);
    rvm_value object = eval(vm, "c = Counter(); c.listen(Counter()); c");
    CHECK(rvm_revoke(vm, &object) == RVM_OK && rvm_revoke(vm, &object) == RVM_OK && destroyed == 2);
    CHECK_FAILS(vm, run(vm, "c.total"), RVM_EXCEPTION, "ReferenceError: the host has revoked this 'Counter' object");
    CHECK_FAILS(vm, run(vm, "c.__init__()"), RVM_EXCEPTION, "initialized already");
    rvm_release(vm, &object);
    CHECK(run(vm, "del c") == RVM_OK && destroyed == 3);
}

CASE(descriptions_are_checked) {
    rvm_class class = {.struct_size = sizeof class};
    rvm_value none = rvm_none();
    int frees = 0;
    CHECK_FAILS(vm, rvm_class_new(vm, &class, NULL), RVM_MISUSE, "name is NULL");
    class.name = "module.";
    CHECK_FAILS(vm, rvm_class_new(vm, &class, NULL), RVM_MISUSE, "not the name of a class");
    class.name = "Thing", class.reserved = 1;
    CHECK_FAILS(vm, rvm_class_new(vm, &class, NULL), RVM_MISUSE, "reserved");
    class.reserved = 0, class.flags = 4;
    CHECK_FAILS(vm, rvm_class_new(vm, &class, NULL), RVM_MISUSE, "unknown flags");
    class.flags = 0;
    CHECK_FAILS(vm, rvm_object_new(vm, &class, &frees, count_call, NULL), RVM_MISUSE, "rvm_class_new");
    CHECK_FAILS(vm, rvm_object_init(vm, &none, NULL, &frees, count_call), RVM_MISUSE, "class is NULL");
    CHECK_FAILS(vm, rvm_object_data(vm, &none, &class, NULL), RVM_MISUSE, "rvm_class_new");
    CHECK(frees == 2 && rvm_class_new(vm, &class, NULL) == RVM_OK);
    CHECK_FAILS(vm, rvm_class_new(vm, &class, NULL), RVM_MISUSE, "that of Thing already");
}

CASE(another_address_can_name_a_class) {
    static const rvm_class key;
    rvm_class description = {.struct_size = sizeof description, .name = "Late", .identity = &key};
    rvm_value object;
    void *data;
    CHECK_OK(vm, rvm_class_new(vm, &description, NULL));
    CHECK_FAILS(vm, rvm_class_new(vm, &description, NULL), RVM_MISUSE, "Late already");
    CHECK_FAILS(vm, rvm_object_new(vm, &description, NULL, NULL, NULL), RVM_MISUSE, "rvm_class_new");
    CHECK_OK(vm, rvm_object_new(vm, &key, &object, NULL, &object));
    CHECK(rvm_object_data(vm, &object, &key, &data) == RVM_OK && data == &object);
}

CASE(one_description_serves_many_instances) {
    rvm_vm *other = start();
    define_counter(vm);
    define_counter(other);
    CHECK_OK(other, run(other, "Counter.mark = Counter(1)"));
    CHECK(rvm_free(other) == RVM_OK && destroyed == 1);
    CHECK_PYTHON(vm, "Counter(2).total == 2 and not hasattr(Counter, 'mark')");
}
